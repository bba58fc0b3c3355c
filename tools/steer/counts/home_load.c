/* The load on a set of CPUs, from all the threads and processes that have it as their home. */
#include <math.h>

#include "shim/common/counts/budget.h"
#include "tools/steer/counts/thread_load.h"
#include "tools/steer/state.h"

static double home_busy(const struct steer *steer, const struct cpuset *home)
{
    double busy = 0;
    cpuset_each (cpu, home)
        busy += cpu < steer->usage.cpu_limit ? steer->usage.cpus[cpu].recent_busy : 0;
    return busy;
}

/* Returns the CPU time that it had. */
static double home_add_thread(struct shared_load *shared, struct steer *steer,
                              const struct cpuset *home, const struct steered_thread *thread)
{
    bool is_in_use =
        thread->recent_run + thread->recent_wait + thread->recent_queued >= THREAD_IN_USE;
    const struct mask_state *state = is_in_use ? steer_nearest_state(steer, thread) : NULL;
    if (!state || steer_home(steer, state) != home)
        return 0;
    struct steered_process *process = map_get(&steer->pools.by_pid, (uint64_t)thread->reading.pid);
    const struct steered_lever *lever = thread_lever(process, thread);
    double demand = thread_demand(thread, thread_leads_team(process, thread));
    if (lever)
        shared->contenders += lever->used_ns && !thread->is_background;
    else
        shared->contenders += demand;
    shared->fixed += process ? 0 : demand;
    return thread->recent_run;
}

struct shared_load pools_measure_home(struct steer *steer, const struct cpuset *home,
                                      const struct steer_tick *tick)
{
    struct shared_load shared = {.cpus = cpuset_count(home)};
    int budget = budget_decide(shared.cpus, tick->quota, 0, steer->options->budget).threads;
    shared.capacity = budget < shared.cpus ? budget : shared.cpus;
    shared.is_capped = steer->options->budget && budget < shared.cpus;
    double run = 0;
    list_each (item, &steer->threads)
        run += home_add_thread(&shared, steer, home, *item);
    list_each (item, &steer->pools) {
        const struct process_load *load = &(*item)->load;
        if ((*item)->home != home)
            continue;
        /* A thread that sleeps while its team works still has a CPU to come back to. */
        double sleeping = fmax(0, fmax(load->teams, load->spins && load->run > 0.5) - load->fixed);
        shared.fixed += load->fixed + sleeping;
        shared.contenders += sleeping + (*item)->queued;
        shared.callers += load->callers;
        shared.teams += load->teams;
        shared.blas_run += (*item)->blas_run;
    }
    shared.foreign = fmax(0, home_busy(steer, home) - run);
    return shared;
}
