#include "tools/monitor/stacks/sampler.h"

#include <stdlib.h>
#include <time.h>

#include "shim/common/base/sys.h"
#include "shim/common/job/job.h"
#include "shim/common/job/watch.h"
#include "tools/monitor/emit.h"
#include "tools/monitor/profile/code.h"
#include "tools/monitor/profile/perf.h"
#include "tools/monitor/stacks/reading.h"
#include "tools/monitor/stacks/tables.h"
#include "tools/monitor/threads.h"
#include "tools/util/memory.h"

#define PERIOD_FIRST (10 * MILLISECOND)
/* A thread that has not run for this many samples is watched through its process's CPU clock. */
#define STILL_SAMPLES 4
/* Below this, a size limit leaves no room for the names in even a few stacks. */
#define ROOM_LEAST 32768
#define SNAPSHOT_RETRY SECOND
#define GOROUTINE_PERIODS 5
#define BRIEF_TURN_US 100
#define BRIEF_TURNS_REST (40 * MILLISECOND)

void sampler_begin(struct stack_sampler *sampler, uint64_t from_ns)
{
    *sampler = (struct stack_sampler){.due_ns = UINT64_MAX, .period_ns = PERIOD_FIRST};
    if (from_ns == UINT64_MAX)
        return;
    if (job.options.stacks_per_s == STACKS_OFF) {
        emit_unknown("AFFSHIM_STACKS=off, so there are no stacks.");
        return;
    }
    if (!remote_is_possible())
        emit_unknown("Stacks of Python and of waiting threads are missing: the system call "
                     "process_vm_readv is forbidden here. In a container, add SYS_PTRACE.");
    sampler->unsampled_ns = from_ns;
    sampler->from_ns = sampler->time_ns = most(record_now(), from_ns);
    sampler->due_ns = sampler->time_ns + PERIOD_FIRST;
}

static struct record_stack_sample sample_of(const struct watched_thread *thread)
{
    return (struct record_stack_sample){.pid = thread->process->pid, .tid = thread->tid};
}

static void sample_count(const struct stack_sampler *sampler, struct watched_thread *thread,
                         struct record_stack_sample sample)
{
    sample.time_us = microseconds(sampler->weight_ns);
    counts_add(&thread->stacks->counts, sample);
    thread->stacks->sampled_ns = sampler->time_ns;
}

static void running_add(struct stack_sampler *sampler, struct watched_thread *thread)
{
    if (sampler->running_count == sampler->running_room) {
        size_t room = 2 * sampler->running_room + SNAPSHOTS_AT_ONCE;
        sampler->running =
            memory_resize(sampler->running, sampler->running_room, room, sizeof *sampler->running);
        sampler->running_room = room;
    }
    sampler->running[sampler->running_count++] = (struct running_reading){.thread = thread};
}

/* A sleeper is read once, so a reading that fell short would stand for all of a long sleep. */
static void rereading_plan(struct thread_stacks *stacks, bool is_whole, uint64_t now_ns)
{
    static const uint64_t pauses_ns[] = {120 * MILLISECOND, 500 * MILLISECOND, 4 * SECOND};
    bool is_due = !is_whole && stacks->rereadings < ARRAY_LENGTH(pauses_ns);
    stacks->reread_ns = is_due ? now_ns + pauses_ns[stacks->rereadings] : 0;
}

/* Returns whether it may have run since it was last read. */
static bool thread_check(struct stack_sampler *sampler, const struct tree *tree,
                         struct watched_thread *thread)
{
    struct thread_stacks *stacks = thread->stacks;
    uint64_t switches = stacks->counters.turns;
    if (tree->has_schedstat && !thread_counters_read(thread, &stacks->counters)) {
        stacks->is_asleep = false;
        /* Another may have taken its place. */
        sampler->newcomers.misses_threads |= thread->tid != thread->process->pid;
        return false;
    }
    bool is_still = tree->has_schedstat && stacks->is_asleep && stacks->counters.turns == switches;
    if (is_still && !stacks->reread_ns && ++stacks->still_samples == STILL_SAMPLES)
        held_close(&thread->call_file);
    if (is_still && (!stacks->reread_ns || sampler->time_ns < stacks->reread_ns))
        return false;
    stacks->rereadings = is_still ? stacks->rereadings + 1 : 0;
    stacks->still_samples = 0;
    stacks->is_asleep = false;
    switches = stacks->counters.turns;
    struct system_call call = system_call_read(thread);
    process_prepare(tree, thread, sampler->time_ns);
    stacks->last = sample_of(thread);
    bool is_whole = call.number == CALL_RUNNING || sleeper_read(thread, &call, &stacks->last);
    rereading_plan(stacks, is_whole, sampler->time_ns);
    if (stacks->last.state == STATE_RUNNING)
        running_add(sampler, thread);
    /* One that woke while it was read has given frames that are not those of its sleep. */
    else if (!tree->has_schedstat || thread_counters_read(thread, &stacks->counters))
        stacks->is_asleep = stacks->counters.turns == switches;
    return true;
}

static uint64_t other_cpu_ns(const struct watched_process *process)
{
    uint64_t cpu_ns = process_cpu_ns(process->pid);
    process_each_thread (thread, process)
        cpu_ns -= thread->stacks->counters.run_ns;
    return cpu_ns;
}

/* Most threads sleep. If the process has used only what its lively ones account for, they still do.
 */
static void process_check(struct stack_sampler *sampler, const struct tree *tree,
                          struct watched_process *process)
{
    struct process_stacks *stacks = process_stacks_of(process);
    bool has_run = false;
    size_t still = 0;
    process_each_thread (thread, process)
        if (thread_stacks_of(thread)->still_samples >= STILL_SAMPLES)
            still++;
        else
            has_run |= thread_check(sampler, tree, thread);
    if (still && other_cpu_ns(process) != stacks->other_cpu_ns) {
        process_each_thread (thread, process)
            if (thread->stacks->still_samples >= STILL_SAMPLES)
                thread_check(sampler, tree, thread);
        stacks->other_cpu_ns = other_cpu_ns(process);
        has_run = true;
    }
    if (!has_run)
        return;
    uint64_t listed = process_thread_count(process->pid);
    sampler->newcomers.misses_threads |=
        listed != stacks->listed_threads && listed != (uint64_t)process->thread_count;
    stacks->listed_threads = listed;
}

/* Threads that run Python come first, and then those that have waited longest for a snapshot. */
static int running_compare(const void *a, const void *b)
{
    const struct running_reading *left = a, *right = b;
    uint64_t left_ns = left->thread->stacks->snapshot_due_ns;
    uint64_t right_ns = right->thread->stacks->snapshot_due_ns;
    return (left_ns > right_ns) - (left_ns < right_ns);
}

static bool snapshots_are_allowed(void)
{
    static bool explained;
    enum perf_access access = perf_access();
    if (access == PERF_DENIED && !explained)
        emit_unknown(
            "Perf events are denied, so the stacks of running threads have no native code. "
            "They need kernel.perf_event_paranoid=2 or less, or in Docker --cap-add "
            "PERFMON.");
    explained |= access == PERF_DENIED;
    return access == PERF_ALLOWED;
}

static long jitter_ns(void)
{
    return (long)(record_now() % READING_JITTER_NS);
}

static void running_reread(struct running_reading *running, size_t count)
{
    bool needs_third = false;
    for (size_t at = 0; at < count; at++) {
        running_read_again(&running[at]);
        needs_third |= line_needs_third_reading(&running[at].line);
    }
    if (needs_third)
        nanosleep(&(struct timespec){.tv_nsec = THIRD_READING_NS + jitter_ns()}, NULL);
    for (size_t at = 0; at < count; at++)
        running_read_last(&running[at]);
}

static bool has_brief_turns(const struct watched_thread *thread)
{
    return thread->sample.run_us < (uint64_t)thread->sample.turns * BRIEF_TURN_US;
}

/* Even a stopped event makes each switch to its thread about a microsecond longer. Python's lines
 * go on being read, and would be charged their native calls unevenly if only some had snapshots. */
static void snapshots_rest(const struct stack_sampler *sampler,
                           const struct running_reading *reading)
{
    snapshot_thread_end(reading->thread->tid);
    if (!reading->line.frame)
        reading->thread->stacks->snapshot_due_ns = sampler->time_ns + BRIEF_TURNS_REST;
}

static void running_sample(struct stack_sampler *sampler)
{
    struct running_reading *running = sampler->running;
    size_t count = sampler->running_count, requested = 0;
    qsort(running, count, sizeof *running, running_compare);
    bool allowed = snapshots_are_allowed(), runs_python = false;
    for (size_t at = 0; at < count; at++) {
        struct thread_stacks *stacks = running[at].thread->stacks;
        bool wanted =
            allowed && at < SNAPSHOTS_AT_ONCE && stacks->snapshot_due_ns <= sampler->time_ns;
        running_read_begin(&running[at], wanted);
        runs_python |= running[at].line.frame != 0;
        requested += running[at].event != NULL;
        if (wanted && !running[at].event)
            stacks->snapshot_due_ns = sampler->time_ns + SNAPSHOT_RETRY;
        else if (wanted)
            stacks->snapshot_due_ns =
                sampler->time_ns - (running[at].line.frame ? sampler->period_ns : 0);
    }
    if (requested)
        snapshots_await(runs_python ? jitter_ns() : 0);
    running_reread(running, count);
    for (size_t at = 0; at < count; at++) {
        struct record_stack_sample sample = sample_of(running[at].thread);
        if (running_read_end(&running[at], &sample))
            sample_count(sampler, running[at].thread, sample);
        if (running[at].event && has_brief_turns(running[at].thread))
            snapshots_rest(sampler, &running[at]);
    }
    code_files_close();
}

/* Samples without a stack, or the first real ones would speak for the job's start too. */
static void unsampled_record(struct stack_sampler *sampler, const struct tree *tree)
{
    counts_record_begin(0, sampler->unsampled_ns);
    tree_each_process (process, tree)
        process_each_thread (thread, process) {
            struct record_stack_sample sample = sample_of(thread);
            sample.time_us = microseconds(least(thread->counters.run_ns, sampler->unsampled_ns));
            if (!process_is_sampled(process) || thread->counters.run_ns < PERIOD_FIRST)
                continue;
            counts_add(&thread_stacks_of(thread)->counts, sample);
            counts_record(&thread->stacks->counts);
        }
    counts_record_end();
    sampler->unsampled_ns = 0;
}

/* After a pause, as while the job was idle, a sample speaks only for the time just before it. */
static void threads_sample(struct stack_sampler *sampler, struct tree *tree)
{
    if (sampler->unsampled_ns)
        unsampled_record(sampler, tree);
    newcomers_find(&sampler->newcomers, tree);
    uint64_t now_ns = record_now();
    sampler->weight_ns = least(now_ns - sampler->time_ns, 2 * sampler->period_ns + PERIOD_FIRST);
    if (sampler->from_ns == sampler->time_ns)
        sampler->from_ns = now_ns - sampler->weight_ns;
    sampler->time_ns = now_ns;
    sampler->running_count = 0;
    tree_each_process (process, tree)
        if (process_is_sampled(process))
            process_check(sampler, tree, process);
    if (sampler->running_count)
        running_sample(sampler);
    tree_each_process (process, tree)
        process_each_thread (thread, process)
            if (thread->stacks && thread->stacks->is_asleep)
                sample_count(sampler, thread, thread->stacks->last);
    tree_each_process (process, tree)
        if (process_is_sampled(process))
            goroutines_sample(process, now_ns, GOROUTINE_PERIODS * sampler->period_ns);
    native_names_record(label_number, false);
}

uint64_t sampler_sample(struct stack_sampler *sampler, struct tree *tree)
{
    uint64_t before_ns = sys_clock_ns(CLOCK_THREAD_CPUTIME_ID);
    uint64_t began_ns = record_now();
    if (trace_size() + ROOM_LEAST <= job.options.max_size)
        threads_sample(sampler, tree);
    struct pace_costs costs = {
        .time_ns = began_ns,
        .cpu_ns = sys_clock_ns(CLOCK_THREAD_CPUTIME_ID) - before_ns,
        .bytes = stacks_bytes() - sampler->bytes,
        .trace_size = trace_size(),
        .threads = tree->thread_count,
        .running = sampler->running_count,
        .is_sparing = tree->is_sparing,
    };
    uint64_t other_bytes = emit_periodic_bytes() - sampler->other_bytes;
    sampler->bytes += costs.bytes;
    sampler->other_bytes += other_bytes;
    sampler->period_ns = rate_next_period(&sampler->rate, &job.options, &costs, other_bytes);
    sampler->due_ns = began_ns + sampler->period_ns;
    return costs.cpu_ns;
}

void sampler_record(struct stack_sampler *sampler, const struct tree *tree)
{
    counts_record_begin(sampler->from_ns, sampler->time_ns);
    tree_each_process (process, tree)
        process_each_thread (thread, process)
            if (thread->stacks)
                counts_record(&thread->stacks->counts);
    counts_record_end();
    sampler->from_ns = sampler->time_ns;
}

void sampler_forget(const struct tree *tree)
{
    tables_forget();
    tree_each_process (process, tree)
        process_each_thread (thread, process)
            if (thread->stacks) {
                counts_free(&thread->stacks->counts);
                *thread->stacks = (struct thread_stacks){0};
            }
}

void sampler_thread_end(const struct stack_sampler *sampler, struct watched_thread *thread)
{
    snapshot_thread_end(thread->tid);
    if (!thread->stacks)
        return;
    counts_record_begin(sampler->from_ns, thread->stacks->sampled_ns);
    counts_record(&thread->stacks->counts);
    counts_record_end();
    counts_free(&thread->stacks->counts);
    free(thread->stacks);
    thread->stacks = NULL;
}

void sampler_end(struct stack_sampler *sampler)
{
    if (sampler->due_ns != UINT64_MAX)
        tables_end();
    free(sampler->running);
}
