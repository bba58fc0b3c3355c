#include "tools/steer/masks/design.h"

#include <sched.h>

#include "shim/common/base/exports.h"
#include "tools/machine/proc.h"

#define KEPT_CPU_RUN 0.1
#define KEPT_CPU_TURNS 300

/* Such a program may keep data for each CPU of its mask, and for no other. */
static bool asks_for_its_cpu(int pid)
{
    return file_has_import(proc_path(pid, 0, "exe").text, "sched_getcpu getcpu");
}

/* Threads share memory, so a program may rely on their never running at once, or on a CPU that it
 * keeps for one of them. No measurement would show the damage. An inherited pin is no such plan. */
static bool relies_on_mask(const struct steered_threads *threads,
                           const struct steered_thread *thread, bool queues_by_job)
{
    const struct mask_state *own = thread->state;
    int class = sched_getscheduler(thread->reading.tid) & ~SCHED_RESET_ON_FORK;
    if (class != SCHED_OTHER && class != SCHED_BATCH && class != SCHED_IDLE)
        return true;
    bool has_partner = false;
    list_each (item, threads) {
        const struct mask_state *other = (*item)->state;
        if (!own->deliberate || !other || other == own || !other->deliberate || !other->request)
            continue;
        if (other->pid != own->pid) {
            has_partner |= other->request == own->request && own->requester && other->requester;
            continue;
        }
        if (other->request == own->request ? own->requester && other->requester : queues_by_job)
            return true;
        has_partner |= other->request == own->request;
    }
    return has_partner && asks_for_its_cpu(own->pid);
}

/* A program may keep CPUs for some threads or processes: by pinning them there, or by pinning only
 * the rest. The CPUs left are then no more than those threads, which wake often or do some work. */
static bool leaves_cpus_to_others(const struct steered_threads *threads,
                                  const struct steered_thread *thread)
{
    const struct mask_state *own = thread->state;
    if (!own->deliberate || !own->requester)
        return false;
    struct cpuset requested, left;
    mask_load(own->request, &requested);
    home_cpus(own->allowed, own->node, &left);
    cpuset_subtract(&left, &requested);
    list_each (item, threads) {
        const struct mask_state *other = (*item)->state;
        if (other && other->deliberate && other->requester && other->request &&
            other->request != own->request) {
            mask_load(other->request, &requested);
            cpuset_subtract(&left, &requested);
        }
    }
    int users = 0;
    list_each (item, threads) {
        const struct steered_thread *other = *item;
        users += other->state && !other->state->request && cpuset_has(&left, other->reading.cpu) &&
                 (other->run_share >= KEPT_CPU_RUN || other->turns_per_s >= KEPT_CPU_TURNS);
    }
    return users >= cpuset_count(&left);
}

bool pin_is_by_design(const struct steered_threads *threads, const struct steered_thread *thread,
                      bool queues_by_job)
{
    return leaves_cpus_to_others(threads, thread) || relies_on_mask(threads, thread, queues_by_job);
}
