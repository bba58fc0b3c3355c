/* Charging idle and spinning CPU time: to the threads that worked meanwhile or, while none did, to
 * those that the job was waiting on. */
#include <math.h>

#include "tools/model/stacks/loader.h"

struct slice_charge {
    double work_s, runnable_s;
    int rank;         /* of the threads that the job most likely waited on */
    double waiting_s; /* of those */
    double per_work, per_waiting;
};

static double time_work(const struct stack_time *time)
{
    return time->cpu_s - time->spin_s;
}

static double time_waiting(const struct stack_time *time)
{
    return (time->blocked_s + time->spin_s) / (float)time->slice_count;
}

/* A thread that waits on the outside world holds the others up, and one that waits on a lock is
 * held up. One that has just run is no bystander, as an idle pool or a heartbeat is. */
static int awaited_rank(const struct model *model, const struct stack_time *time, int slice)
{
    static const int by_state[STATE_COUNT] = {
        [STATE_TIMER] = 3,    [STATE_SOCKET] = 3, [STATE_DISK] = 3, [STATE_RUNNING] = 3,
        [STATE_SPINNING] = 3, [STATE_GPU] = 3,    [STATE_PIPE] = 2, [STATE_ASLEEP] = 1,
    };
    /* A launcher's main thread, as Java's, only joins the one that runs the program. */
    bool joins = time->state == STATE_LOCK && stack_purpose(time->stack) == PURPOSE_SPAWN;
    bool awaits_clients = time->state == STATE_SOCKET &&
                          stack_find(time->stack, "*/socketserver.py:*serve_forever libc*:accept*");
    /* Any thread of Go's may be the one that waits for the goroutines' timers and sockets. */
    bool is_spare = stack_find(time->stack, "*:runtime.futexsleep *:runtime.usleep");
    bool is_awaited = !awaits_clients && !is_spare &&
                      (time_has_own_place(time) || (time->thread->is_main && !joins));
    bool has_run = thread_activity(model, time->thread, slice).run > 0;
    return is_awaited << 4 | has_run << 3 | by_state[time->state] << 1 | time->thread->is_main;
}

static void charges_gather(const struct model *model, const struct stack_time *time,
                           struct slice_charge *charges)
{
    if (time->cpu_s > 0) {
        charges[time->first_slice].work_s += time_work(time);
        charges[time->first_slice].runnable_s +=
            time_work(time) * (1 + time->queued_s / time->cpu_s);
    }
    for (int at = 0; at < time->slice_count && time_waiting(time) > 0; at++) {
        struct slice_charge *charge = &charges[time->first_slice + at];
        int rank = awaited_rank(model, time, time->first_slice + at);
        if (rank > charge->rank) {
            charge->rank = rank;
            charge->waiting_s = 0;
        }
        if (rank == charge->rank)
            charge->waiting_s += time_waiting(time);
    }
}

static void charge_split(struct slice_charge *charge, const struct ledger *ledger, double slice_s)
{
    double unused_s = ledger->idle_s + ledger->spin_s;
    /* Threads that each work for part of a slice are taken to have worked in turn. */
    double standstill = charge->waiting_s > 0 ? fmax(1 - charge->runnable_s / slice_s, 0) : 0;
    double waited_s = fmin(standstill * (ledger->capacity_s - ledger->taken_s), unused_s);
    charge->per_waiting = waited_s > 0 ? waited_s / charge->waiting_s : 0;
    charge->per_work = charge->work_s > 0 ? (unused_s - waited_s) / charge->work_s : 0;
}

static void time_charge(const struct model *model, struct stack_time *time,
                        const struct slice_charge *charges)
{
    double idle_s = time_work(time) * charges[time->first_slice].per_work;
    for (int at = 0; at < time->slice_count; at++) {
        const struct slice_charge *charge = &charges[time->first_slice + at];
        if (charge->per_waiting > 0 &&
            awaited_rank(model, time, time->first_slice + at) == charge->rank)
            idle_s += time_waiting(time) * charge->per_waiting;
    }
    time->idle_s = (float)idle_s;
}

void idle_charge(const struct model *model, const struct host *host)
{
    struct slice_charge charges[SLICES_MAX] = {0};
    list_each (thread, &host->threads)
        list_each (time, &(*thread)->stack_times)
            charges_gather(model, time, charges);
    for (int slice = 0; slice < model->slice_count; slice++)
        charge_split(&charges[slice], &host->slices[slice].ledger, model->slice_s);
    list_each (thread, &host->threads)
        list_each (time, &(*thread)->stack_times)
            time_charge(model, time, charges);
}
