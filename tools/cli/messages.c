/* What afftrace says on stderr. */
#include <stdlib.h>

#include "tools/cli/command.h"

__attribute__((format(printf, 1, 0))) static void say(const char *format, va_list arguments)
{
    char message[4096];
    struct screen screen = screen_open(stderr, COLOR_NEVER);
    vsnprintf(message, sizeof message, format, arguments);
    fflush(stdout);
    screen_print(&screen, STYLE_PLAIN, "afftrace: %s", message);
    screen_line_end(&screen);
    screen_close(&screen);
}

void command_warn(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    say(format, arguments);
    va_end(arguments);
}

void command_fail(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    say(format, arguments);
    va_end(arguments);
    exit(STATUS_ERROR);
}

void usage_fail(const struct arguments *arguments, const char *format, ...)
{
    va_list values;
    va_start(values, format);
    say(format, values);
    va_end(values);
    const struct command *command = arguments->command;
    fprintf(stderr, "Try 'afftrace %s%s--help'.\n", command ? command->name : "",
            command ? " " : "");
    exit(STATUS_ERROR);
}
