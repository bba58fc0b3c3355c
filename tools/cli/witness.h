/* Telling a signal for afftrace alone from one for its whole process group.
 *
 * The first must be forwarded. The second has reached the command already, and many programs take a
 * repeated SIGINT or SIGTERM to mean "quit without saving". The kernel does not say which it was,
 * so an idle process in the same group is asked whether it got the signal too. */
#ifndef AFFSHIM_CLI_WITNESS_H
#define AFFSHIM_CLI_WITNESS_H

#include <stdbool.h>

/* Call it with the signals blocked. `words` are the last of main's arguments. Returns a descriptor,
 * whose closing ends the witness, or -1. */
int witness_start(char *const *words);
bool witness_saw(int witness, int signal_number);

#endif
