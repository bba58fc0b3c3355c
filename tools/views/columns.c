#include "tools/views/columns.h"

#include <sys/wait.h>

#include "tools/util/phrases.h"

struct value value_of(enum value_type type, double number)
{
    return (struct value){.type = number >= 0 ? type : VALUE_UNKNOWN, .number = number};
}

struct value value_text(const char *text)
{
    return (struct value){.type = text ? VALUE_TEXT : VALUE_UNKNOWN, .subject = text};
}

struct value value_cpus(const struct cpuset *cpus)
{
    return (struct value){.type = cpus ? VALUE_CPUS : VALUE_UNKNOWN, .subject = cpus};
}

struct value value_nested(nested_writer *write, const void *subject)
{
    return (struct value){.type = VALUE_NESTED, .subject = subject, .write = write};
}

struct value value_if(bool applies, struct value value)
{
    return applies ? value : (struct value){.type = VALUE_ABSENT};
}

struct value value_exit_status(int wait_status)
{
    bool exited = wait_status >= 0 && WIFEXITED(wait_status);
    return value_of(VALUE_INTEGER, exited ? WEXITSTATUS(wait_status) : -1);
}

struct value value_exit_signal(int wait_status)
{
    bool killed = wait_status >= 0 && WIFSIGNALED(wait_status);
    return value_of(VALUE_INTEGER, killed ? WTERMSIG(wait_status) : -1);
}

const char *value_words(struct arena *arena, struct value value)
{
    switch (value.type) {
    case VALUE_UNKNOWN:
        return "-";
    case VALUE_TEXT:
        return value.subject;
    case VALUE_CPUS:
        return arena_cpu_list(arena, value.subject);
    case VALUE_BOOL:
        return value.number > 0 ? "yes" : "no";
    case VALUE_DATE:
        return phrase_date(arena, value.number);
    case VALUE_INTEGER:
        return arena_format(arena, "%.0f", value.number);
    case VALUE_SIZE:
        return phrase_size(arena, (uint64_t)value.number);
    case VALUE_NUMBER:
        return arena_format(arena, "%.1f", value.number);
    case VALUE_SECONDS:
        return phrase_duration(arena, value.number);
    case VALUE_TIME:
        return arena_format(arena, "%.3f", value.number);
    default:
        return "";
    }
}

static void value_write(struct json *json, const char *key, struct value value)
{
    switch (value.type) {
    case VALUE_ABSENT:
        break;
    case VALUE_UNKNOWN:
    case VALUE_TEXT:
        json_string(json, key, value.subject);
        break;
    case VALUE_CPUS:
        json_cpus(json, key, value.subject);
        break;
    case VALUE_BOOL:
        json_bool(json, key, value.number > 0);
        break;
    case VALUE_NESTED:
        value.write(json, key, value.subject);
        break;
    case VALUE_INTEGER:
    case VALUE_SIZE:
        json_number(json, key, value.number, 0);
        break;
    default:
        json_number(json, key, value.number, value.type == VALUE_NUMBER ? 2 : 6);
    }
}

void columns_write(struct json *json, const char *key, const struct columns *columns,
                   const void *row)
{
    struct arena arena = {0};
    struct value values[COLUMNS_MAX];
    columns->fill(&arena, row, values);
    json_object_begin(json, key);
    for (size_t at = 0; at < columns->count; at++)
        if (columns->items[at].key)
            value_write(json, columns->items[at].key, values[at]);
    json_object_end(json);
    arena_free(&arena);
}

void columns_write_line(FILE *file, const struct columns *columns, const void *row)
{
    struct json json = {.file = file};
    columns_write(&json, NULL, columns, row);
    json_line_end(&json);
}
