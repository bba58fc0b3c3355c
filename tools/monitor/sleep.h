/* What a thread that is not runnable waits for. */
#ifndef AFFSHIM_MONITOR_SLEEP_H
#define AFFSHIM_MONITOR_SLEEP_H

#include "affshim/trace.h"
#include "tools/machine/proc.h"

/* `state` is the letter from its stat file. */
enum sleep_kind sleep_read(int pid, int tid, char state);
/* It waits, with no time limit, on a futex that only a thread of its own process could wake. */
bool sleep_needs_own_thread(int pid, int tid);

#endif
