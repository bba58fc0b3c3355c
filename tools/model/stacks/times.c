/* A thread's time, dealt out over the stacks in which it was seen.
 *
 * The kernel's counters say how long it ran and slept in each slice; samples only say where. So
 * the places add up to the true CPU time, however few the samples are. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "tools/model/stacks/loader.h"

/* How far a sample speaks for the slices around it that have none. */
#define SAMPLE_REACH_S 0.6
/* A thread that runs less than this is seldom seen running, so any sample is the best guess. */
#define LIGHT_LOAD 0.3
#define SPIN_AGREEMENT 0.1
/* With more threads than this on a host, every long sleep is kept as one stack time. */
#define MANY_THREADS 500

/* The counts of one slice that are all of running, or all of sleeping. */
struct counts {
    const struct stack_count *items;
    size_t count;
};

static int count_compare(const void *a, const void *b)
{
    const struct stack_count *left = a, *right = b;
    int by_kind = state_is_runnable(right->state) - state_is_runnable(left->state);
    if (by_kind || left->slice != right->slice)
        return by_kind ? by_kind : left->slice - right->slice;
    if (left->frame != right->frame)
        return (left->frame ? left->frame->record.number : 0) <
                       (right->frame ? right->frame->record.number : 0)
                   ? -1
                   : 1;
    return left->state - right->state;
}

static struct counts counts_of_slice(struct counts all, size_t at)
{
    size_t first = at, end = at;
    while (first > 0 && all.items[first - 1].slice == all.items[at].slice)
        first--;
    while (end < all.count && all.items[end].slice == all.items[at].slice)
        end++;
    return (struct counts){all.items + first, end - first};
}

static struct counts counts_latest(struct counts counts)
{
    const struct stack_count *latest = counts.items;
    list_each (count, &counts)
        latest = count->order > latest->order ? count : latest;
    return (struct counts){latest, 1};
}

/* The counts that speak for a slice. A sleeper's last stands until its next; others reach both
 * ways. */
static struct counts counts_near(struct counts all, size_t *next, int slice, int reach, bool stands)
{
    if (!all.count)
        return all;
    while (*next < all.count && all.items[*next].slice <= slice)
        ++*next;
    int behind = *next ? slice - all.items[*next - 1].slice : INT32_MAX;
    int ahead = *next < all.count ? all.items[*next].slice - slice : INT32_MAX;
    if (*next && stands && behind > 0)
        return counts_latest(counts_of_slice(all, *next - 1));
    if (behind <= ahead && behind <= reach)
        return counts_of_slice(all, *next - 1);
    return ahead <= reach ? counts_of_slice(all, *next) : (struct counts){0};
}

/* These runtimes sleep by a call that as a rule waits for something else. */
static enum thread_state_kind count_state(const struct stack_count *count)
{
    const struct stack *stack = count->frame ? count->frame->stack : NULL;
    if (!state_is_runnable(count->state) && count->state != STATE_GIL &&
        stack_find(stack, "libcuda.so*:cu*Synchronize* libcuda.so*:cuMemcpy*"))
        return STATE_GPU;
    const char *sleeps = count->state == STATE_LOCK ? "libjvm.so:JVM_Sleep*"
                         : count->state == STATE_PIPE
                             ? "*:runtime.epollwait libR.so:Rsleep libR.so:do_syssleep"
                             : NULL;
    return sleeps && stack_find(stack, sleeps) ? STATE_TIMER : count->state;
}

static struct stack_time time_of(const struct thread *thread, const struct stack_count *count,
                                 int slice)
{
    return (struct stack_time){.thread = thread,
                               .stack = count->frame ? count->frame->stack : NULL,
                               .first_slice = slice,
                               .slice_count = 1,
                               .state = count_state(count),
                               .lock = count->lock};
}

static void add_running(struct loader *loader, struct thread *thread, struct counts counts,
                        const struct activity *activity, int slice)
{
    static const struct stack_count unseen = {.weight = 1, .state = STATE_RUNNING};
    if (!counts.count)
        counts = (struct counts){&unseen, 1};
    double all = 0, spinning = 0;
    list_each (count, &counts) {
        all += count->weight;
        spinning += count->state == STATE_SPINNING ? count->weight : 0;
    }
    /* The spinning goes first to the stacks that were seen to spin. */
    double spin = activity->run > 0 ? fmin(activity->spin / activity->run, 1) : 0;
    double seen = spinning / all;
    double of_spinners = seen > 0 ? fmin(spin / seen, 1) : 0;
    double of_others = seen < 1 ? fmax(spin - seen, 0) / (1 - seen) : 0;
    list_each (count, &counts) {
        double seconds = count->weight / all * loader->model->slice_s;
        struct stack_time *time = list_add(loader->arena, &thread->stack_times);
        *time = time_of(thread, count, slice);
        time->cpu_s = (float)(activity->run * seconds);
        time->spin_s =
            time->cpu_s * (float)(time->state == STATE_SPINNING ? of_spinners : of_others);
        time->queued_s = (float)(activity->wait * seconds);
    }
}

/* Idle time is charged slice by slice, so those that may get some are kept apart. */
static bool sleep_extends(const struct stack_time *last, const struct stack_time *time)
{
    bool may_be_awaited = time->thread->is_main || time_has_own_place(time);
    return last->stack == time->stack && last->state == time->state && last->lock == time->lock &&
           last->first_slice + last->slice_count == time->first_slice &&
           (!may_be_awaited || time->thread->process->host->threads.count > MANY_THREADS);
}

static void add_sleeping(struct loader *loader, struct thread *thread, struct counts counts,
                         double blocked_s, int slice)
{
    double all = 0;
    list_each (count, &counts)
        all += count->weight;
    list_each (count, &counts) {
        struct stack_time time = time_of(thread, count, slice);
        time.blocked_s = (float)(blocked_s * count->weight / all);
        size_t length = thread->stack_times.count;
        struct stack_time *last = length ? &thread->stack_times.items[length - 1] : NULL;
        if (last && sleep_extends(last, &time)) {
            last->slice_count++;
            last->blocked_s += time.blocked_s;
        } else {
            *list_add(loader->arena, &thread->stack_times) = time;
        }
    }
}

/* Its machine code was seen, did not spin, and is no part of any waiting. */
static bool time_is_plain_work(const struct stack_time *time)
{
    const struct stack *stack = time->stack;
    if (!stack || time->state == STATE_SPINNING || stack->purpose != PURPOSE_WORK ||
        stack->frame->kind != FRAME_NATIVE || !stack->frame->library)
        return false;
    enum runtime_class class = runtime_info(stack->frame->library->runtime)->class;
    return stack->frame->is_users || frame_matches(stack->frame, "libm.so*:*") ||
           (class == CLASS_BLAS && stack->frame->function &&
            strstr(stack->frame->function, "kernel"));
}

/* Within a slice, the profile's spinning may fall to stacks that worked. Native stacks each show
 * whether they spin, so they stand where they agree with the profile over the thread's life. Where
 * they and the locks show most of it, the rest at least is not in plain work. */
static void spinning_follow_stacks(struct thread *thread)
{
    double seen_s = 0, spin_s = 0, locking_s = 0;
    bool has_python = false;
    list_each (time, &thread->stack_times) {
        if (!time->stack)
            continue;
        has_python |= time->stack->has_python;
        spin_s += time->spin_s;
        if (time->state == STATE_SPINNING)
            seen_s += time->cpu_s;
        else if (time->stack->purpose == PURPOSE_LOCKING)
            locking_s += time->cpu_s;
    }
    bool agree = !has_python && fabs(seen_s - spin_s) <= SPIN_AGREEMENT * thread->cpu_s;
    list_each (time, &thread->stack_times)
        if (time->stack && (agree || (seen_s + locking_s > spin_s / 2 && time_is_plain_work(time))))
            time->spin_s = time->state == STATE_SPINNING ? time->cpu_s : 0;
}

void stack_times_make(struct loader *loader, struct thread *thread)
{
    const struct model *model = loader->model;
    struct stack_count *items = thread_state_of(thread)->stack_counts.items;
    size_t count = thread_state_of(thread)->stack_counts.count;
    if (count)
        qsort(items, count, sizeof *items, count_compare);
    struct counts running = {items, 0};
    while (running.count < count && state_is_runnable(items[running.count].state))
        running.count++;
    struct counts sleeping = {count ? items + running.count : NULL, count - running.count};

    struct slice_range life = slice_range_of(model, thread->start, thread->end);
    int first = thread->first_slice, end = first + thread->slice_count;
    if (sleeping.count && life.first <= life.last) {
        first = thread->slice_count && first < life.first ? first : life.first;
        end = end > life.last ? end : life.last + 1;
    }
    int reach = (int)fmin(ceil(SAMPLE_REACH_S / model->slice_s), SLICES_MAX);
    size_t next_running = 0, next_sleeping = 0;
    for (int slice = first; slice < end; slice++) {
        struct activity activity = thread_activity(model, thread, slice);
        double load = activity.run + activity.wait;
        if (load > 0)
            add_running(loader, thread,
                        counts_near(running, &next_running, slice,
                                    load < LIGHT_LOAD ? SLICES_MAX : reach, false),
                        &activity, slice);
        bool is_alive = slice >= life.first && slice <= life.last;
        double blocked_s =
            is_alive ? slice_overlap(model, &life, slice) - load * model->slice_s : 0;
        /* Where the monitor did not look, a thread is not known to have slept. */
        blocked_s -= (1 - thread->process->host->slices[slice].sampled) * model->slice_s;
        if (blocked_s > 0.02 * model->slice_s)
            add_sleeping(loader, thread, counts_near(sleeping, &next_sleeping, slice, reach, true),
                         blocked_s, slice);
    }
    spinning_follow_stacks(thread);
}
