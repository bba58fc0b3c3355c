/* Calls that the kernel refused. */
#ifndef AFFSHIM_FINDINGS_FAILURES_H
#define AFFSHIM_FINDINGS_FAILURES_H

#include "tools/findings/survey.h"

struct refusal {
    const struct process *process;
    const struct failure *failure;
    uint64_t calls; /* on the whole host */
    bool was_fatal; /* the process failed soon after */
};

/* Raises a note on the failures that `matches` picks, or a problem where one was fatal, and gives
 * the first of the worst. Returns NULL where there is none. */
struct finding *failures_report(struct survey *survey,
                                bool (*matches)(const struct process *, const struct failure *),
                                struct refusal *refusal);

/* A new thread is refused with EINVAL where its attribute holds a mask that the kernel refuses. */
bool failure_is_a_pin(const struct process *process, const struct failure *failure);

#endif
