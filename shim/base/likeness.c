#include "shim/base/likeness.h"

#include "shim/base/runtime.h"

#define SHELLS "sh bash dash ash zsh ksh* mksh fish tcsh csh busybox"
#define INTERPRETERS SHELLS " python* pypy* perl* ruby* node julia Rscript"

bool program_runs_commands(const char *path)
{
    return file_matches_any(path, SHELLS " make gmake ninja");
}

static bool is_digit(char c)
{
    return c >= '0' && c <= '9';
}

/* Workers' scripts differ in numbers, such as an index or a descriptor. */
static uint32_t hash_without_digits(uint32_t hash, struct span text)
{
    for (size_t at = 0; at < text.length; at++)
        if (!is_digit(text.start[at]))
            hash = (hash ^ (unsigned char)text.start[at]) * 16777619U;
    return hash;
}

static bool names_kernel(struct span argument)
{
    return span_matches(argument, span_of("ipykernel*")) ||
           span_matches(argument, span_of("*kernel-*.json"));
}

uint32_t command_likeness(struct span command, char separator)
{
    char program[256];
    struct text name = text_over(program, sizeof program);
    text_add_span(&name, span_take(&command, separator));
    uint32_t hash = hash_without_digits(2166136261U, span_of(path_base(program)));
    bool wants_script = file_matches_any(program, INTERPRETERS);
    while (command.length) {
        struct span argument = span_take(&command, separator);
        if (names_kernel(argument))
            return 0;
        if (span_equals(argument, "-W") || span_equals(argument, "-X")) {
            span_take(&command, separator);
        } else if (wants_script && argument.length && argument.start[0] != '-') {
            hash = hash_without_digits(hash, argument);
            wants_script = false;
        }
    }
    return hash | 1;
}
