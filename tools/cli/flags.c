#include "tools/cli/flags.h"

#include <string.h>

#include "tools/util/phrases.h"

static const struct flag filter_flags[] = {
    {.name = "pid", .value = "PID", .help = "Only this process and its descendants"},
    {.name = "from",
     .value = "TIME",
     .help = "Start this long after the job began: 2.5, 10s, 5m, 1h30m"},
    {.name = "to", .value = "TIME", .help = "Stop this long after the job began"},
    {.name = "last", .value = "TIME", .help = "Only this much of the end"},
    {0},
};
static const struct flag json_flags[] = {{.name = "json", .help = "Print JSON"}, {0}};
static const struct flag color_flags[] = {
    {.name = "color",
     .value = "auto|always|never",
     .help = "By default, colour is for a terminal without NO_COLOR"},
    {0},
};
static const struct flag help_flags[] = {
    {.name = "help", .letter = 'h', .help = "Show help with examples"}, {0}};

const struct flag *command_flag_at(const struct command *command, size_t index)
{
    const struct flag *groups[] = {
        command->flags,
        command->takes & TAKES_FILTERS ? filter_flags : NULL,
        command->takes & TAKES_JSON ? json_flags : NULL,
        command->takes & TAKES_COLOR ? color_flags : NULL,
        help_flags,
    };
    for (size_t group = 0; group < ARRAY_LENGTH(groups); group++)
        for (const struct flag *flag = groups[group]; flag && flag->name; flag++)
            if (!index--)
                return flag;
    return NULL;
}

int flag_choice(const struct flag *flag, const char *word)
{
    struct span choices = span_of(flag->value);
    for (int place = 0; choices.length; place++)
        if (span_equals_any_case(span_take(&choices, '|'), word))
            return place;
    return -1;
}

const char *flag_choices(struct arena *arena, const struct flag *flag, const char *separator)
{
    const char *list = NULL;
    struct span words = span_of(flag->value && strchr(flag->value, '|') ? flag->value : NULL);
    while (words.length)
        list = phrase_join(arena, list, separator, arena_string(arena, span_take(&words, '|')));
    for (size_t at = 0; flag->choice_at && flag->choice_at(at); at++)
        list = phrase_join(arena, list, separator, flag->choice_at(at));
    return list;
}

const char *flag_help(struct arena *arena, const struct flag *flag)
{
    if (!flag->choice_at)
        return flag->help;
    return arena_format(arena, "%s. %s is one of: %s", flag->help, flag->value,
                        flag_choices(arena, flag, ", "));
}

const char *flag_synopsis(struct arena *arena, const struct flag *flag)
{
    return arena_format(arena, "%s--%s%s%s",
                        flag->letter ? arena_format(arena, "-%c, ", flag->letter) : "", flag->name,
                        flag->value ? " " : "", flag->value ? flag->value : "");
}
