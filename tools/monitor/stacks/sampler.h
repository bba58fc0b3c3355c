/* Sampling the stack of every thread of the job, running or asleep, without stopping any. */
#ifndef AFFSHIM_MONITOR_STACKS_SAMPLER_H
#define AFFSHIM_MONITOR_STACKS_SAMPLER_H

#include "tools/monitor/stacks/newcomers.h"
#include "tools/monitor/stacks/rate.h"
#include "tools/monitor/tree.h"

struct stack_sampler {
    uint64_t due_ns; /* UINT64_MAX where stacks are off */
    struct stack_rate rate;
    uint64_t period_ns;
    uint64_t weight_ns;          /* the time that the newest samples stand for */
    uint64_t from_ns, time_ns;   /* the samples that are not yet recorded span this */
    uint64_t bytes, other_bytes; /* what has been accounted for */
    uint64_t unsampled_ns; /* how much of the job's start was skipped, until that is recorded */
    struct newcomers newcomers;
    struct running_reading *running;
    size_t running_count, running_room;
};

/* It samples from that time on, or never for UINT64_MAX. */
void sampler_begin(struct stack_sampler *sampler, uint64_t from_ns);
/* Takes one sample of each thread, and sets `due_ns`. Returns the CPU time that it took. */
uint64_t sampler_sample(struct stack_sampler *sampler, struct tree *tree);
/* Records the samples so far. Call it at the end of a window. */
void sampler_record(struct stack_sampler *sampler, const struct tree *tree);
/* For a new trace file, which must be told everything again. */
void sampler_forget(const struct tree *tree);
void sampler_thread_end(const struct stack_sampler *sampler, struct watched_thread *thread);
/* After the tree has been freed. */
void sampler_end(struct stack_sampler *sampler);

#endif
