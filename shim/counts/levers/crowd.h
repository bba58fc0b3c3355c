/* Whether the job's own threads leave no room for the team of a BLAS call that is about to begin.
 *
 * A call keeps the count that it began with, and its threads spin until each has had a CPU, many
 * times over. Among 16 such teams on 16 CPUs, a call of 3 ms lasts for seconds, whatever the
 * monitor does meanwhile. So a crowd that is there already must be seen before the call. */
#ifndef AFFSHIM_COUNTS_LEVERS_CROWD_H
#define AFFSHIM_COUNTS_LEVERS_CROWD_H

#include "shim/common/base/text.h"
#include "shim/common/counts/levers.h"

#define CROWD_CALLERS 8

/* Of one library's large calls in this process. A zeroed one is ready. */
struct crowd_memory {
    _Atomic uint64_t began_ns;
    _Atomic uint64_t found_ns, looked_ns; /* the last search for a crowd, and look at it since */
    _Atomic bool was_alone;               /* at that look */
    _Atomic unsigned next;
    _Atomic int callers[CROWD_CALLERS];
};

struct crowd {
    int callers; /* other threads of this process that are at work in the library */
    int threads; /* or those that the job's other processes have at work on its CPUs */
    int cpus;
};

/* Notes that this thread begins a large call, and returns whether it would meet a crowd. */
bool crowd_find(struct crowd *crowd, struct crowd_memory *memory, struct lever *lever,
                uint64_t size, uint64_t now_ns);
/* Whether the crowd that was found a moment ago is gone. */
bool crowd_has_left(struct crowd_memory *memory, const struct lever_facts *facts, uint64_t now_ns);
void crowd_describe(struct text *text, const struct crowd *crowd);

#endif
