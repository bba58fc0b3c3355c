/* --help, from the command table. */
#ifndef AFFSHIM_CLI_HELP_H
#define AFFSHIM_CLI_HELP_H

#include "tools/cli/command.h"

#define PROGRAM_SYNOPSIS "afftrace [COMMAND] [OPTIONS] [TRACE]"

/* afftrace as a whole: its summary, description and examples. */
extern const struct command program_overview;

/* "afftrace timeline [OPTIONS] [TRACE]" */
const char *command_synopsis(struct arena *arena, const struct command *command);

void help_print_overview(const struct command *const *commands);
void help_print_command(const struct command *command);

#endif
