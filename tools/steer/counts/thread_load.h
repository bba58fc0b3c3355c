/* What one thread is to its process's pools, and how much of a CPU it asks for. */
#ifndef AFFSHIM_STEER_COUNTS_THREAD_LOAD_H
#define AFFSHIM_STEER_COUNTS_THREAD_LOAD_H

#include "tools/steer/counts/pools.h"

#define THREAD_IN_USE 0.02

/* As MKL does from OpenMP: a team for each caller. OpenBLAS has one pool for all its callers. */
bool lever_borrows_threads(const struct steered_lever *lever);
/* The lever of the library that started the thread, or NULL for a fixed thread. Here and below,
 * `process` is NULL where it offers no lever. */
struct steered_lever *thread_lever(struct steered_process *process,
                                   const struct steered_thread *thread);
bool thread_calls_blas(const struct steered_process *process, const struct steered_thread *thread);
bool thread_leads_team(const struct steered_process *process, const struct steered_thread *thread);
double thread_demand(const struct steered_thread *thread, bool is_in_team);

#endif
