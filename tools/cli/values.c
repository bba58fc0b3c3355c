/* The values of parsed flags. */
#include <limits.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "tools/cli/flags.h"
#include "tools/cli/nearest.h"

static const struct given_flag *find_given(const struct arguments *arguments, const char *name)
{
    const struct given_flag *last = NULL;
    list_each (given, &arguments->flags)
        if (strcmp(given->flag->name, name) == 0)
            last = given;
    return last;
}

const char *argument_text(const struct arguments *arguments, const char *flag)
{
    const struct given_flag *given = find_given(arguments, flag);
    return given ? given->value : NULL;
}

bool argument_given(const struct arguments *arguments, const char *flag)
{
    return find_given(arguments, flag) != NULL;
}

int argument_choice(const struct arguments *arguments, const char *flag, int otherwise)
{
    const struct given_flag *given = find_given(arguments, flag);
    return given ? flag_choice(given->flag, given->value) : otherwise;
}

static uint64_t choice_bit(struct arguments *arguments, const struct flag *flag, struct span word)
{
    struct arena *arena = &arguments->arena;
    struct nearest nearest = {.word = arena_string(arena, word)};
    for (size_t at = 0; flag->choice_at(at); at++) {
        if (span_equals_any_case(word, flag->choice_at(at)))
            return UINT64_C(1) << at;
        nearest_offer(&nearest, flag->choice_at(at));
    }
    if (nearest.best)
        usage_fail(arguments, "--%s does not know '%s'%s", flag->name, nearest.word,
                   nearest_hint(arena, &nearest, ""));
    usage_fail(arguments, "--%s does not know '%s'; it takes %s", flag->name, nearest.word,
               flag_choices(arena, flag, ", "));
}

uint64_t argument_choices(struct arguments *arguments, const char *flag)
{
    uint64_t chosen = 0;
    list_each (given, &arguments->flags) {
        if (strcmp(given->flag->name, flag) != 0)
            continue;
        struct span words = span_of(given->value);
        do
            chosen |= choice_bit(arguments, given->flag, span_trim(span_take(&words, ',')));
        while (words.length);
    }
    return chosen;
}

static double take_unit(struct span *rest)
{
    static const struct {
        const char *name;
        double seconds;
    } units[] = {{"ms", 0.001}, {"min", 60}, {"m", 60}, {"s", 1}, {"h", 3600}, {"d", 86400}};
    for (size_t at = 0; at < ARRAY_LENGTH(units); at++)
        if (span_skip(rest, units[at].name))
            return units[at].seconds;
    return rest->length ? NAN : 1;
}

/* NAN if it is no time. */
static double parse_seconds(const char *word)
{
    struct span rest = span_trim(span_of(word));
    double seconds = rest.length ? 0 : NAN;
    while (rest.length && !isnan(seconds)) {
        char *end;
        double number = strtod(rest.start, &end);
        size_t digits = strspn(rest.start, "0123456789.");
        if (!digits || end != rest.start + digits)
            return NAN;
        rest = span_trim(span_of(end));
        seconds += number * take_unit(&rest);
        rest = span_trim(rest);
    }
    return seconds;
}

double argument_seconds(const struct arguments *arguments, const char *flag, double otherwise)
{
    const char *word = argument_text(arguments, flag);
    double seconds = word ? parse_seconds(word) : otherwise;
    if (word && !(seconds < 1e9))
        usage_fail(arguments, "--%s takes a time such as 2.5, 20ms, 10s, 5m or 1h30m, not '%s'",
                   flag, word);
    return seconds;
}

int argument_pid(const struct arguments *arguments, const char *word)
{
    struct span rest = span_trim(span_of(word));
    uint64_t pid;
    if (!span_take_number(&rest, &pid) || rest.length || !pid || pid > INT_MAX)
        usage_fail(arguments, "'%s' is not a process id", word);
    return (int)pid;
}

struct screen argument_screen(const struct arguments *arguments, FILE *file)
{
    return screen_open(file, (enum color_choice)argument_choice(arguments, "color", COLOR_AUTO));
}
