/* Whether threads queue, and what count would fit: by one tick's loads, as decide.h defines them.
 * `foreign` is what other programs are taken to run. */
#ifndef AFFSHIM_STEER_COUNTS_ROOM_H
#define AFFSHIM_STEER_COUNTS_ROOM_H

#include "tools/steer/counts/decide.h"

/* Threads queue where they outnumber the CPUs by the first, and have room up to the second. */
#define QUEUE_EXCESS 0.45
#define ROOM_EXCESS 0.25

double excess_of(const struct shared_load *shared, double foreign);
bool is_queueing(const struct process_load *process, const struct shared_load *shared);
/* On many CPUs, a thread or two too many is common and passes, and an odd count can cost a BLAS a
 * quarter of its speed. */
bool excess_is_slight(const struct process_load *process, const struct shared_load *shared);

int count_that_fits(const struct process_load *process, const struct shared_load *shared,
                    double foreign, double slack);
int count_when_queueing(const struct process_load *process, const struct shared_load *shared);

#endif
