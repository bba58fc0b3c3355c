#include "tools/monitor/monitor.h"

#include <stdlib.h>

#include "shim/common/base/atomic.h"
#include "shim/common/base/sys.h"
#include "shim/common/helpers/helpers.h"
#include "shim/common/job/registry.h"
#include "shim/common/job/watch.h"
#include "tools/monitor/emit.h"
#include "tools/monitor/idle.h"
#include "tools/monitor/launch_mask.h"
#include "tools/monitor/pace.h"
#include "tools/monitor/pause.h"
#include "tools/monitor/samples.h"
#include "tools/monitor/stacks/sampler.h"
#include "tools/monitor/stacks/subjects.h"
#include "tools/monitor/steering.h"
#include "tools/monitor/window.h"

#define NEVER UINT64_MAX
/* Without pidfds, this is how late the job's end is noticed. */
#define PAUSE_MOST (500 * MILLISECOND)
#define CONTEXT_YOUNG (250 * MILLISECOND)
#define CONTEXT_OLD SECOND
#define FLUSH_LEAST (20 * MILLISECOND)
/* A policy's ticks come later than it asks only where many threads would make them cost 2%. */
#define STEERING_REST_PER_COST 50
#define STEERING_REST_PER_THREAD (MILLISECOND / 2)

struct monitor {
    struct tree tree; /* first, so that its callbacks can find the rest */
    struct context context;
    struct window window;
    struct stack_sampler stacks;
    struct steering steering;
    struct pace pace;
    struct pause pause;
    struct idle idle;
    uint64_t steering_due_ns, context_due_ns, upkeep_due_ns;
    uint64_t cpu_ns, bytes; /* what has been accounted for */
    uint32_t generation;
};

/* Some process of the job's that is probably alive, or 0. */
static int live_pid(const struct monitor *monitor)
{
    int finishing = shared_load(&job.control->helpers.finishing_pid);
    tree_each_process (process, &monitor->tree)
        if (process->standing != STANDING_APART && process->pid != finishing)
            return process->pid;
    if (!monitor->tree.attached)
        registry_each (entry)
            if (!(entry->flags & PROCESS_LEFT_JOB) && entry->pid != finishing &&
                process_is_alive(entry->pid, entry->known_ns))
                return entry->pid;
    return 0;
}

static int busiest_pid(const struct monitor *monitor)
{
    const struct watched_process *busiest = NULL;
    tree_each_process (process, &monitor->tree)
        if (process_is_sampled(process) &&
            (!busiest || process->window_run_ns > busiest->window_run_ns))
            busiest = process;
    int pid = busiest ? busiest->threads->tid : live_pid(monitor);
    return pid ? pid : shared_load(&job.control->helpers.finishing_pid);
}

static void context_refresh(struct monitor *monitor, uint64_t now_ns)
{
    context_update(&monitor->context, busiest_pid(monitor), now_ns);
    monitor->context_due_ns = now_ns + least(most(now_ns / 2, CONTEXT_YOUNG), CONTEXT_OLD);
}

static void window_end(struct monitor *monitor)
{
    struct window *window = &monitor->window;
    window_record(window, &monitor->tree, &monitor->context);
    sampler_record(&monitor->stacks, &monitor->tree);
    struct pace_costs costs = {
        .time_ns = window->start_ns,
        .cpu_ns = sys_clock_ns(CLOCK_THREAD_CPUTIME_ID) - monitor->cpu_ns,
        .bytes = emit_periodic_bytes() - monitor->bytes,
        .trace_size = trace_size(),
        .threads = monitor->tree.thread_count,
    };
    monitor->cpu_ns += costs.cpu_ns;
    monitor->bytes += costs.bytes;
    uint64_t length_ns = pace_next_window(&monitor->pace, &job.options, &costs);
    /* Counting from when it was due keeps to the period, unless the monitor has fallen behind. */
    bool in_step = excess(window->start_ns, window->due_ns) < length_ns / 2;
    window->due_ns =
        (in_step ? least(window->due_ns, window->start_ns) : window->start_ns) + length_ns;
}

/* The look counts as steering's cost, so that a policy does not make the samples coarser. */
static void look_and_steer(struct monitor *monitor)
{
    uint64_t before_ns = sys_clock_ns(CLOCK_THREAD_CPUTIME_ID);
    tree_look(&monitor->tree);
    uint64_t wanted_ns = steering_tick(&monitor->steering, &monitor->tree, &monitor->context);
    uint64_t cost_ns = sys_clock_ns(CLOCK_THREAD_CPUTIME_ID) - before_ns;
    monitor->cpu_ns += cost_ns;
    uint64_t rest_ns = least(cost_ns * STEERING_REST_PER_COST,
                             monitor->tree.thread_count * STEERING_REST_PER_THREAD);
    monitor->steering_due_ns = monitor->tree.time_ns + most(wanted_ns, rest_ns);
}

static void trace_keep_up(struct monitor *monitor, uint64_t now_ns)
{
    if (now_ns < monitor->upkeep_due_ns)
        return;
    monitor->upkeep_due_ns = now_ns + PAUSE_MOST;
    uint32_t generation = trace_maintain();
    if (generation == monitor->generation)
        return;
    monitor->generation = generation;
    monitor->context_due_ns = 0;
    context_forget(&monitor->context);
    samples_forget(&monitor->tree);
    gpu_sampler_forget(monitor->window.gpus);
    sampler_forget(&monitor->tree);
}

static bool is_tracking(const struct monitor *monitor)
{
    return monitor->window.due_ns != NEVER || monitor->steering_due_ns != NEVER;
}

static void due_work_do(struct monitor *monitor)
{
    uint64_t now_ns = record_now();
    bool window_due = now_ns >= monitor->window.due_ns;
    trace_keep_up(monitor, now_ns);
    if (now_ns >= monitor->stacks.due_ns)
        monitor->cpu_ns += sampler_sample(&monitor->stacks, &monitor->tree);
    if (window_due)
        profiler_collect(&monitor->window.profiler, &monitor->tree);
    if (now_ns >= monitor->steering_due_ns)
        look_and_steer(monitor);
    else if (window_due)
        tree_look(&monitor->tree);
    if (window_due && monitor->tree.thread_count)
        window_end(monitor);
    else if (window_due)
        monitor->window.due_ns = now_ns + pace_first_window(&job.options);
    if (now_ns >= monitor->context_due_ns)
        context_refresh(monitor, now_ns);
}

static void idle_window_end(struct monitor *monitor, uint64_t time_ns)
{
    if (monitor->window.due_ns != NEVER)
        window_record_idle(&monitor->window, &monitor->tree, time_ns);
}

/* Someone is watching an attached monitor, and a period that the user chose is kept. */
static enum idle_step idle_step_take(struct monitor *monitor)
{
    struct idle *idle = &monitor->idle;
    uint64_t due_ns = idle->due_ns;
    if (monitor->tree.attached || job.options.interval_ns > 0 ||
        (!idle->is_idle && record_now() < due_ns))
        return IDLE_NOT;
    struct idle_reading reading = idle_read(&monitor->tree);
    enum idle_step step = idle_update(idle, &reading);
    if (step == IDLE_WOKE)
        idle_window_end(monitor, idle->quiet_until_ns);
    /* Reading all of /proc can wait until the job does something. */
    if (idle->is_idle)
        monitor->tree.next_census_ns = most(monitor->tree.next_census_ns, idle->due_ns);
    /* The window that was put off is not late. */
    if (idle->is_idle || step == IDLE_WOKE)
        monitor->window.due_ns = most(monitor->window.due_ns, least(due_ns, reading.time_ns));
    return step;
}

/* A last look finds what the last processes left behind. */
static bool job_is_over(struct monitor *monitor)
{
    struct tree *tree = &monitor->tree;
    int pid = live_pid(monitor);
    if (pause_watches(&monitor->pause, pid))
        return false;
    const struct watched_process *process = map_get(&tree->by_pid, (uint64_t)pid);
    if (process ? process_lives(pid, process->start_ns) : pid != 0)
        return false;
    if (is_tracking(monitor)) {
        profiler_collect(&monitor->window.profiler, tree);
        tree_look(tree);
    }
    return !live_pid(monitor) && (tree->attached || job_has_ended());
}

bool monitor_run(struct monitor *monitor, uint64_t duration_ns)
{
    uint64_t until_ns = record_now() + least(duration_ns, NEVER / 2);
    bool interrupted = false;
    for (;;) {
        enum idle_step step = idle_step_take(monitor);
        if (step == IDLE_LOOK)
            tree_look(&monitor->tree);
        else if (step != IDLE_WAIT)
            due_work_do(monitor);
        uint64_t now_ns = record_now();
        if (job_is_over(monitor))
            return false;
        if (interrupted || now_ns >= until_ns)
            return true;
        uint64_t due_ns = least(least(monitor->window.due_ns, monitor->steering_due_ns),
                                least(monitor->stacks.due_ns, until_ns));
        uint64_t pause_ns = monitor->idle.is_idle ? excess(monitor->idle.due_ns, now_ns)
                                                  : least(excess(due_ns, now_ns), PAUSE_MOST);
        interrupted = !pause_for(&monitor->pause, pause_ns, live_pid(monitor));
    }
}

void monitor_flush(struct monitor *monitor)
{
    if (monitor->window.due_ns == NEVER || record_now() < monitor->window.start_ns + FLUSH_LEAST)
        return;
    monitor->window.due_ns = least(monitor->window.due_ns, record_now());
    due_work_do(monitor);
}

static void sampling_begin(struct monitor *monitor)
{
    struct window *window = &monitor->window;
    if (!monitor->tree.has_schedstat)
        emit_unknown("This kernel does not tell how long threads wait for a CPU, so queueing is "
                     "unknown.");
    if (monitor->tree.attached) {
        window_begin_late(window, &monitor->tree);
        launch_mask_record(&monitor->tree, &monitor->context);
    }
    window->due_ns = window->start_ns + pace_first_window(&job.options);
    /* A job earns its monitor up to a second late. How busy the CPUs were until then is unknown. */
    if (record_now() < window->start_ns + (window->due_ns - window->start_ns) / 2)
        cpu_load_read(&window->load, CPU_LOAD_FILE);
    window->due_ns = most(window->due_ns, record_now());
}

static bool trace_is_asked(const struct tree *tree)
{
    return tree->attached || job.control->trace.asked || job.control->id_given ||
           job.options.stacks_per_s > 0 || job.options.profile;
}

/* Perf events and stacks cost some milliseconds to set up and to name. A short command is spared
 * that, unless someone asked to see it. */
static uint64_t code_sampling_start(const struct monitor *monitor)
{
    return trace_is_asked(&monitor->tree) && live_pid(monitor) ? 0 : SHORT_COMMAND_NS;
}

static void thread_end(struct tree *tree, struct watched_thread *thread)
{
    struct monitor *monitor = (struct monitor *)tree;
    const struct watched_process *process = thread->process;
    /* One that passes no hook, or dies with its process, does not tell its own CPU time. */
    if (thread->stacks && (process->standing == STANDING_OBSERVED ||
                           (process->standing == STANDING_HOOKED && !process->threads)))
        samples_record_last(thread, &thread->stacks->counters, monitor->window.start_ns,
                            thread->stacks->sampled_ns);
    profiler_thread_end(thread);
    sampler_thread_end(&monitor->stacks, thread);
}

struct monitor *monitor_begin(int attached_pid)
{
    struct monitor *monitor = memory_allocate(1, sizeof *monitor);
    monitor->tree.attached = attached_pid != 0;
    monitor->tree.is_sparing = job.options.policy && !trace_is_asked(&monitor->tree);
    monitor->tree.on_thread_end = thread_end;
    monitor->tree.on_process_end = process_stacks_free;
    monitor->window.due_ns = monitor->steering_due_ns = NEVER;
    monitor->generation = trace_maintain();
    monitor->pace = pace_begin();
    tree_begin(&monitor->tree);

    struct task_stat stat;
    if (attached_pid && task_stat_read(&stat, attached_pid, attached_pid)) {
        tree_add_process(&monitor->tree, attached_pid, &stat);
        tree_look(&monitor->tree);
    }
    context_refresh(monitor, record_now());
    if (job.options.interval_ns == INTERVAL_OFF)
        trace_add_flags(TRACE_SAMPLING_OFF);
    else if (!job.options.trace_off)
        sampling_begin(monitor);
    uint64_t from_ns = monitor->window.due_ns == NEVER ? NEVER : code_sampling_start(monitor);
    profiler_begin(&monitor->window.profiler, from_ns);
    sampler_begin(&monitor->stacks, from_ns);

    if (!attached_pid)
        steering_begin(&monitor->steering, &job.options, &monitor->context);
    if (monitor->steering.steer)
        monitor->steering_due_ns = 0;
    monitor->cpu_ns = sys_clock_ns(CLOCK_THREAD_CPUTIME_ID);
    return monitor;
}

void monitor_end(struct monitor *monitor)
{
    if (monitor->idle.is_idle)
        idle_window_end(monitor, monitor->idle.last.time_ns);
    steering_end(&monitor->steering);
    tree_free(&monitor->tree);
    sampler_end(&monitor->stacks);
    window_free(&monitor->window);
    context_free(&monitor->context);
    pause_close(&monitor->pause);
    free(monitor);
}
