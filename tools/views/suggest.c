#include "tools/views/suggest.h"

#include <string.h>

#include "tools/views/escape.h"

static bool is_variable_name(const char *name)
{
    static const char letters[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz_0123456789";
    return *name > '9' && !name[strspn(name, letters)];
}

static const char *variable_line(struct arena *arena, const char *name, const char *value)
{
    if (!value)
        return arena_format(arena, "unset %s", name);
    return arena_format(arena, "export %s=%s", name, escape_shell(arena, value));
}

void suggestion_add_comment(struct arena *arena, struct suggestion *suggestion, const char *text)
{
    *list_add(arena, &suggestion->lines) =
        arena_format(arena, "# %s", escape_text(arena, text, false));
}

void suggestion_add_variable(struct arena *arena, struct suggestion *suggestion, const char *name,
                             const char *value)
{
    if (!is_variable_name(name))
        return;
    list_each (earlier, &suggestion->variables)
        if (strcmp(earlier->name, name) == 0)
            return;
    *list_add(arena, &suggestion->variables) = (struct fix_variable){name, value};
    *list_add(arena, &suggestion->lines) = variable_line(arena, name, value);
    suggestion->needs_shim |= value && span_matches(span_of(name), span_of("AFFSHIM_*"));
}

void suggestion_add_finding(struct arena *arena, struct suggestion *suggestion,
                            const struct finding *finding)
{
    bool problem = finding->severity == SEVERITY_PROBLEM;
    const char *by_hand =
        finding->fix.manual || finding->fix.env.count ? finding->fix.manual : finding->fix.text;
    if (!problem && !by_hand && !finding->fix.env.count)
        return;
    suggestion_add_comment(arena, suggestion,
                           arena_format(arena, "%s%s: %s", finding->id,
                                        problem ? "" : " (only a note)", finding->summary));
    list_each (variable, &finding->fix.env) {
        if (problem)
            suggestion_add_variable(arena, suggestion, variable->name, variable->value);
        else
            suggestion_add_comment(
                arena, suggestion,
                arena_format(arena, "  %s", variable_line(arena, variable->name, variable->value)));
    }
    if (by_hand) {
        suggestion_add_comment(arena, suggestion, arena_format(arena, "  %s", by_hand));
        *list_add(arena, &suggestion->manual) = by_hand;
    }
}

void suggestion_print(FILE *file, const struct suggestion *suggestion, bool json)
{
    if (json)
        columns_write_line(file, &suggestion_columns, suggestion);
    else
        list_each (line, &suggestion->lines)
            fprintf(file, "%s\n", *line);
}

static void write_variables(struct json *json, const char *key, const void *subject)
{
    const struct suggestion *suggestion = subject;
    json_object_begin(json, key);
    list_each (variable, &suggestion->variables)
        json_string(json, variable->name, variable->value);
    json_object_end(json);
}

static void write_manual(struct json *json, const char *key, const void *subject)
{
    const struct suggestion *suggestion = subject;
    json_strings(json, key, suggestion->manual.items, suggestion->manual.count);
}

#define COLUMNS_NAME suggestion_columns
#define COLUMNS_TITLE "The result"
#define COLUMNS_FILE "tools/views/columns/suggestion.def"
#define COLUMNS_ROW const struct suggestion *suggestion
#include "tools/views/columns_define.h"
