#include "tools/monitor/steering.h"

#include <signal.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/syscall.h>

#include "shim/common/base/policy.h"
#include "shim/common/trace/record.h"
#include "tools/monitor/access.h"
#include "tools/monitor/contention.h"
#include "tools/monitor/stacks/subjects.h"
#include "tools/util/memory.h"

static _Atomic uint64_t continued_ns;

static void on_continue(int number)
{
    (void)number;
    continued_ns = record_now();
}

/* A scheduler suspends a job by stopping all its processes, the monitor among them. */
void steering_begin(struct steering *steering, const struct options *options,
                    const struct context *context)
{
    steering->steer = steer_begin(options, &context->topology);
    /* Niced programs make way by themselves, and are no harm to wait for. */
    steering->load.ignores_nice =
        policy_has(options->policy, WAITS_FOR_HARM) && getpriority(PRIO_PROCESS, 0) <= 0;
    if (steering->steer)
        sigaction(SIGCONT, &(struct sigaction){.sa_handler = on_continue, .sa_flags = SA_RESTART},
                  NULL);
}

static size_t threads_gather(struct steering *steering, const struct tree *tree)
{
    if (tree->thread_count > steering->room) {
        free(steering->threads);
        steering->room = tree->thread_count + tree->thread_count / 4;
        steering->threads = memory_allocate(steering->room, sizeof *steering->threads);
    }
    size_t count = 0;
    tree_each_process (process, tree) {
        if (!process_is_sampled(process))
            continue;
        process_each_thread (thread, process)
            steering->threads[count++] = (struct thread_reading){
                .pid = process->pid,
                .tid = thread->tid,
                .parent_pid = process->parent_pid,
                .cpu = thread->stat.cpu,
                .nice = thread->stat.nice,
                .has_snapshots = thread->stacks && thread->stacks->snapshots,
                .keeps_yielding = thread_keeps_yielding(thread),
                .run_ns = thread->counters.run_ns,
                .wait_ns = thread->counters.wait_ns,
                .system_ns = thread->counters.system_ns,
                .turns = thread->counters.turns,
            };
    }
    return count;
}

static enum line_use contend(const void *observer, int tid, int other_tid)
{
    const struct tree *tree = observer;
    return threads_contend(map_get(&tree->by_tid, (uint64_t)tid),
                           map_get(&tree->by_tid, (uint64_t)other_tid));
}

static uint64_t futex_of(const void *observer, int tid)
{
    const struct tree *tree = observer;
    struct system_call call = system_call_read(map_get(&tree->by_tid, (uint64_t)tid));
    return call.number == SYS_futex ? call.arguments[0] : 0;
}

uint64_t steering_tick(struct steering *steering, const struct tree *tree,
                       const struct context *context)
{
    cpu_load_read(&steering->load, CPU_LOAD_FILE);
    size_t count = threads_gather(steering, tree);
    const struct record_limits *limits = &context->limits.numbers;
    struct steer_tick tick = {
        .time_ns = tree->time_ns,
        .threads = steering->threads,
        .thread_count = count,
        .cpu_busy = steering->load.busy,
        .cpuset = &context->limits.cpuset,
        .quota = limits->period_us ? (double)limits->quota_us / (double)limits->period_us : 0,
        .contend = contend,
        .futex_of = futex_of,
        .observer = tree,
        /* A stop in the middle of a look spoils that tick and the next. */
        .was_suspended = continued_ns > steering->looked_ns,
    };
    steering->looked_ns = tree->time_ns;
    return steer_tick(steering->steer, &tick);
}

void steering_end(struct steering *steering)
{
    steer_end(steering->steer);
    cpu_load_free(&steering->load);
    free(steering->threads);
}
