/* The variables that put a command under the shim. */
#ifndef AFFSHIM_CLI_PRELOAD_H
#define AFFSHIM_CLI_PRELOAD_H

#include "tools/cli/command.h"
#include "tools/views/suggest.h"

/* Adds LD_PRELOAD, with the preloads already there, for the library that was installed with this
 * program. Returns NULL, or why it cannot. */
const char *preload_add_library(struct arena *arena, struct suggestion *environment);

/* The same, and a variable for each setting on the command line. Exits on a bad one. */
struct suggestion preload_environment(struct arguments *arguments);

#endif
