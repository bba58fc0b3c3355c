#ifndef AFFSHIM_MACHINE_ENVIRONMENT_H
#define AFFSHIM_MACHINE_ENVIRONMENT_H

#include "tools/util/memory.h"

/* The variables that a process's image began with, ended by NULL; none where they are another
 * user's. What the program has set since then does not show. */
char *const *environment_read(struct arena *arena, int pid);

#endif
