#include "tools/steer/counts/thread_load.h"

#include <math.h>

/* A thread that the scheduler gives far less than it wants is in nobody's way. */
#define DEMAND_PER_RUN 4

bool lever_borrows_threads(const struct steered_lever *lever)
{
    return lever->facts.kind == LEVER_COUNT && !lever->facts.address;
}

struct steered_lever *thread_lever(struct steered_process *process,
                                   const struct steered_thread *thread)
{
    if (!process || !thread->state || thread->reading.tid == process->pid)
        return NULL;
    for (size_t index = 0; index < process->lever_count; index++) {
        struct steered_lever *lever = &process->levers[index];
        if (lever->facts.library == thread->state->creator && !lever_borrows_threads(lever))
            return lever;
    }
    return NULL;
}

bool thread_calls_blas(const struct steered_process *process, const struct steered_thread *thread)
{
    if (!process)
        return false;
    /* The call that starts a pool is not seen, nor is a routine that is not watched. */
    if (!process->caller_bits)
        return process->has_blas && thread->reading.tid == process->pid;
    return process->caller_bits & lever_caller_bit(thread->reading.tid);
}

/* A BLAS may itself yield as it waits for its team. */
bool thread_leads_team(const struct steered_process *process, const struct steered_thread *thread)
{
    return thread_calls_blas(process, thread) &&
           (thread->seen_ns >= thread->polls_until_ns || process->has_blas_in_use);
}

/* One that polls and yields takes only what the others leave. */
double thread_demand(const struct steered_thread *thread, bool is_in_team)
{
    double demand = thread->is_background ? 0 : fmin(1, thread->recent_run + thread->recent_wait);
    if (!is_in_team && thread->seen_ns < thread->polls_until_ns)
        return 0;
    return is_in_team ? demand : fmin(demand, DEMAND_PER_RUN * thread->usual_run);
}
