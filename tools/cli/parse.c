/* From the words of a command line to flags and operands. */
#include <limits.h>
#include <string.h>

#include "tools/cli/flags.h"
#include "tools/cli/nearest.h"

static const struct flag *find_flag(struct arguments *arguments, const char *word,
                                    const char **value)
{
    bool is_long = word[1] == '-';
    const char *equals = strchrnul(word, '=');
    struct span name = {word + 2, is_long ? (size_t)(equals - word - 2) : 0};
    struct nearest nearest = {.word = is_long ? arena_string(&arguments->arena, name) : word + 1};
    if (is_long)
        *value = *equals ? equals + 1 : NULL;
    else
        *value = word[2] ? word + 2 : NULL;

    const struct flag *flag;
    command_each_flag (flag, arguments->command) {
        if (is_long ? span_equals(name, flag->name)
                    : flag->letter == word[1] && (flag->value || !*value))
            return flag;
        nearest_offer(&nearest, flag->name);
    }
    usage_fail(arguments, "%s has no option '%.*s'%s", arguments->command->name,
               (int)(equals - word), word, nearest_hint(&arguments->arena, &nearest, "--"));
}

/* Returns the word after the flag and its value. */
static char **take_flag(struct arguments *arguments, char **words)
{
    const char *value;
    const struct flag *flag = find_flag(arguments, *words++, &value);
    if (value && !flag->value)
        usage_fail(arguments, "--%s takes no value", flag->name);
    if (!value && flag->value) {
        if (!*words || strcmp(*words, "--") == 0)
            usage_fail(arguments, "--%s needs a value: %s", flag->name, flag->value);
        value = *words++;
    }
    if (value && strchr(flag->value, '|') && flag_choice(flag, value) < 0)
        usage_fail(arguments, "--%s takes %s, not '%s'", flag->name, flag->value, value);
    *list_add(&arguments->arena, &arguments->flags) = (struct given_flag){flag, value ? value : ""};
    return words;
}

static void check_operands(const struct arguments *arguments)
{
    const struct command *command = arguments->command;
    struct span usage = span_of(command->operands);
    int most = 0;
    while (usage.length) {
        struct span word = span_take(&usage, ' ');
        if (span_equals(word, "--"))
            continue;
        if (word.start[0] != '[' && most >= arguments->operand_count)
            usage_fail(arguments, "%s needs %s", command->name, command->operands);
        most = span_matches(word, span_of("*...*")) ? INT_MAX : most + 1;
    }
    if (arguments->operand_count > most)
        usage_fail(arguments, "%s takes %s, so '%s' is one word too many", command->name,
                   command->operands ? command->operands : "only options",
                   arguments->operands[most]);
}

void arguments_parse(struct arguments *arguments, char **words)
{
    bool flags_ended = false;
    size_t count = 0;
    while (words[count])
        count++;
    arguments->operands = arena_allocate(&arguments->arena, count + 1, sizeof(char *));
    while (*words && !argument_given(arguments, "help")) {
        if (flags_ended || (*words)[0] != '-' || !(*words)[1]) {
            arguments->operands[arguments->operand_count++] = *words++;
            flags_ended |= command_runs_another(arguments->command);
        } else if (strcmp(*words, "--") == 0) {
            flags_ended = true;
            words++;
        } else {
            words = take_flag(arguments, words);
        }
    }
    if (!argument_given(arguments, "help"))
        check_operands(arguments);
}
