/* afftrace(1), which is also docs/commands.md. */
#include "tools/cli/flags.h"
#include "tools/cli/help.h"
#include "tools/cli/manual/manual.h"
#include "tools/cli/manual/markup.h"
#include "tools/util/map.h"
#include "tools/util/phrases.h"

#define OUTPUT_TEXT                                                                                \
    "On a terminal, views fit the window and use colour and block characters. In a pipe they are " \
    "plain ASCII drawings 100 columns wide, or as wide as COLUMNS says, and tables are not cut. "  \
    "NO_COLOR turns colour off, and a locale that is not UTF-8 turns block characters off. "       \
    "Controls and stray bytes in a name are shown as \\xNN."
#define JSON_TEXT                                                                                \
    "In JSON, CPU sets are list strings such as \"0-3,8\", times are seconds since the job "     \
    "began, and what is unknown is null. A stray byte in a name becomes U+FFFD. Later versions " \
    "may add keys, and rename none."

static const struct {
    unsigned takes;
    const char *title;
} shared_groups[] = {
    {TAKES_FILTERS, "Filters"},
    {TAKES_JSON, "JSON"},
    {TAKES_COLOR, "Colour"},
    {TAKES_SETTINGS, "Settings"},
};

static void write_paragraphs(const struct markup *markup, const char *text)
{
    for (struct span rest = span_of(text); rest.length;)
        markup->paragraph(span_take(&rest, '\n'));
}

/* --help, which comes last, is said once for all. */
static void write_flags(struct arena *arena, const struct markup *markup,
                        const struct command *command)
{
    for (size_t at = 0; command_flag_at(command, at + 1); at++) {
        const struct flag *flag = command_flag_at(command, at);
        if (!at)
            markup->terms_begin("Options");
        markup->term(flag_synopsis(arena, flag), flag_help(arena, flag));
    }
}

static void write_command(struct arena *arena, const struct markup *markup,
                          const struct command *command)
{
    markup->subheading(command->name);
    markup->synopsis(command_synopsis(arena, command));
    write_paragraphs(markup, arena_format(arena, "%s. %s", command->summary,
                                          command->description ? command->description : ""));
    write_flags(arena, markup, &(struct command){.flags = command->flags});
    if (command->examples)
        markup->examples(command->examples);
}

static void write_shared_flags(struct arena *arena, const struct markup *markup,
                               const struct command *const *commands)
{
    markup->heading("Shared options");
    write_paragraphs(markup,
                     "Every command takes --help, and afftrace --version prints the version.");
    for (size_t group = 0; group < ARRAY_LENGTH(shared_groups); group++) {
        const char *takers = NULL;
        for (const struct command *const *command = commands; *command; command++)
            if ((*command)->takes & shared_groups[group].takes)
                takers = phrase_join(arena, takers, ", ", (*command)->name);
        markup->subheading(shared_groups[group].title);
        write_paragraphs(markup, arena_format(arena, "For %s.", takers));
        write_flags(arena, markup, &(struct command){.takes = shared_groups[group].takes});
    }
}

static void write_columns(const struct markup *markup, const struct columns *columns)
{
    markup->terms_begin(columns->title);
    for (const struct column *column = columns->items; column < columns->items + columns->count;
         column++)
        if (column->key)
            markup->term(column->key, column->help);
}

static void write_results(struct arena *arena, const struct markup *markup,
                          const struct command *const *commands)
{
    struct map first_user = {0};
    markup->heading("JSON results");
    write_paragraphs(markup, JSON_TEXT);
    for (; *commands; commands++) {
        const struct columns *const *results = (*commands)->results;
        if (results)
            markup->subheading(arena_format(arena, "%s --json", (*commands)->name));
        for (; results && *results; results++) {
            const char *earlier = map_get(&first_user, (uintptr_t)*results);
            if (earlier) {
                write_paragraphs(
                    markup, arena_format(arena, "%s is as for %s.", (*results)->title, earlier));
                continue;
            }
            map_set(&first_user, (uintptr_t)*results, (void *)(*commands)->name);
            write_columns(markup, *results);
        }
    }
    map_free(&first_user);
}

static void write_page(struct arena *arena, const struct markup *markup,
                       const struct command *const *commands)
{
    markup->title(program_overview.name, 1, program_overview.summary);
    markup->heading("Synopsis");
    markup->synopsis(PROGRAM_SYNOPSIS);
    markup->examples(program_overview.examples);
    markup->heading("Description");
    write_paragraphs(markup, program_overview.description);
    write_paragraphs(markup, OUTPUT_TEXT);
    markup->heading("Commands");
    for (const struct command *const *command = commands; *command; command++)
        if (!(*command)->hidden)
            write_command(arena, markup, *command);
    write_shared_flags(arena, markup, commands);
    write_results(arena, markup, commands);
    markup->heading("See also");
    write_paragraphs(markup, "libaffshim(7) describes the library and its variables.");
}

void manual_write_man(struct arena *arena, const struct command *const *commands)
{
    write_page(arena, &roff_markup, commands);
}

void manual_write_markdown(struct arena *arena, const struct command *const *commands)
{
    write_page(arena, &markdown_markup, commands);
}
