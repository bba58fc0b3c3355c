/* Records of the processes, images and threads that no hook announces, and of ends that none saw.
 */
#ifndef AFFSHIM_MONITOR_OBSERVED_H
#define AFFSHIM_MONITOR_OBSERVED_H

#include "tools/monitor/tree.h"

/* Decides the process's standing, and records its start and its image where that is the monitor's
 * to do. */
void observed_process_update(struct tree *tree, struct watched_process *process);
void observed_process_end(const struct tree *tree, const struct watched_process *process);

void observed_thread_start(const struct tree *tree, const struct watched_thread *thread);
void observed_thread_end(const struct tree *tree, const struct watched_thread *thread);

#endif
