/* The load of each process that offers a lever, from those of its threads. */
#include <math.h>

#include "tools/steer/counts/thread_load.h"
#include "tools/steer/state.h"

#define CALLER_IN_USE 0.1
/* A library that pauses for less is still in use. */
#define USE_LASTS_NS (150 * MILLISECONDS)
/* OpenBLAS's threads spin for a while when it loads. */
#define POOL_STARTS_NS (250 * MILLISECONDS)
#define CALLERS_AGE_NS (500 * MILLISECONDS)
/* Callers that take turns with one pool may do better on a thread each, if they are so many, and
 * can fill such a part of its CPUs. Half of that part is enough for them to stay so. */
#define SHARERS_LEAST 1.3
#define SHARERS_PER_THREAD 0.22

static bool thread_called_lately(const struct steered_process *process,
                                 const struct steered_thread *thread)
{
    return process->late_caller_bits & lever_caller_bit(thread->reading.tid);
}

static bool thread_queues_in_blas(const struct steered_process *process,
                                  const struct steered_thread *thread,
                                  const struct steer_tick *tick, uint64_t now_ns)
{
    bool has_other_callers = process->caller_bits & (process->caller_bits - 1);
    if (!tick->futex_of || !has_other_callers || !thread_calls_blas(process, thread) ||
        thread->is_background || thread->run_share + thread->wait_share > 1 - CALLER_IN_USE)
        return false;
    for (const struct steered_lever *lever = process->levers;
         lever < process->levers + process->lever_count; lever++)
        if (lever->facts.data_end && lever_is_in_use(lever, now_ns) &&
            !(thread->state && thread->state->creator == lever->facts.library) &&
            lever_has_lock_at(&lever->facts, tick->futex_of(tick->observer, thread->reading.tid)))
            return true;
    return false;
}

bool lever_is_in_use(const struct steered_lever *lever, uint64_t now_ns)
{
    return lever->used_ns && now_ns - lever->used_ns < USE_LASTS_NS && !lever->is_chosen &&
           !lever->is_denied;
}

static void process_add_thread(struct steer *steer, struct steered_process *process,
                               struct steered_thread *thread, const struct steer_tick *tick)
{
    double asleep = 1 - fmin(1, thread->run_share + thread->wait_share);
    thread->recent_queued = average_after(
        thread->recent_queued,
        thread_queues_in_blas(process, thread, tick, steer->threads.now_ns) ? asleep : 0,
        steer->threads.tick_ns, RECENT_NS);
    struct steered_lever *lever = thread_lever(process, thread);
    bool is_caller = !lever && thread_leads_team(process, thread);
    double demand = thread_demand(thread, lever || is_caller);
    process->load.run += thread->recent_run;
    process->load.wait += fmax(0, demand - thread->recent_run);
    if (lever) {
        lever->pool.size++;
        bool is_in_use = demand + thread->recent_queued >= THREAD_IN_USE;
        lever->pool.in_use += is_in_use;
        lever->pool.run += thread->recent_run;
        lever->pool.demand += demand;
        lever->pool.queued += thread->recent_queued;
        lever->blas_callers += is_in_use && (thread_called_lately(process, thread) ||
                                             thread->recent_queued >= THREAD_IN_USE);
    } else {
        process->load.fixed += demand;
        process->callers.in_use += is_caller && demand + thread->recent_queued >= CALLER_IN_USE;
        process->callers.queued += thread->recent_queued;
        process->callers.run += is_caller ? thread->recent_run : 0;
        process->callers.demand += is_caller ? demand : 0;
    }
    if (!process->home && thread->state)
        process->home = steer_home(steer, thread->state);
}

/* In a long call on one thread, a library shows no sign of work but its busy caller. */
static bool lever_may_be_in_a_call(const struct steered_lever *lever,
                                   const struct steered_process *process, uint64_t now_ns)
{
    const struct pool_history *history = &process->history;
    return lever->facts.kind == LEVER_COUNT && process->callers.in_use &&
           (lever->lowered || lever->shared->last_size) && lever->called_ns &&
           now_ns - lever->called_ns < USE_LASTS_NS + (now_ns - history->crowded_ns) / 2;
}

static void lever_note_use(struct steered_lever *lever, const struct steered_process *process,
                           uint64_t now_ns)
{
    bool was_called = lever->shared->used && atomic_exchange(&lever->shared->used, false);
    lever->called_ns = was_called ? now_ns : lever->called_ns;
    lever->offered_ns = lever->offered_ns ? lever->offered_ns : now_ns;
    bool is_working = lever->pool.in_use && (lever->facts.kind == LEVER_SPIN || lever->called_ns ||
                                             now_ns - lever->offered_ns >= POOL_STARTS_NS);
    /* On its normal count, a library whose own pool sleeps is making only small calls. */
    if (is_working || ((lever->lowered || lever_borrows_threads(lever)) &&
                       (was_called || lever_may_be_in_a_call(lever, process, now_ns))))
        lever->used_ns = now_ns;
    /* A fork has ended the pool, which must start again on its normal count. */
    if (!lever_borrows_threads(lever) && !lever->pool.size)
        lever->used_ns = 0;
}

/* Their sleep is no wait for a CPU, unless a thread each would serve them better. */
static void process_add_sharers(struct steered_process *process, double team_callers,
                                double team_queued)
{
    struct process_load *load = &process->load;
    double sharers = process->callers.demand + process->callers.queued + team_callers;
    double part = process->history.setting.count == 1 ? SHARERS_PER_THREAD / 2 : SHARERS_PER_THREAD;
    if (sharers < SHARERS_LEAST || sharers < part * load->count)
        return;
    load->shares_pool = true;
    load->callers = sharers;
    load->fixed += process->callers.queued;
    load->wait += process->callers.queued + team_queued;
    process->queued = process->callers.queued;
}

/* Unless a BLAS borrows them, OpenMP's threads count as fixed once either lever has been moved. So
 * do those that call a BLAS, with their leader. They sleep on its lock, so each counts in full. */
static void process_sum_levers(struct steered_process *process, uint64_t now_ns)
{
    struct process_load *load = &process->load;
    bool team_per_caller = false;
    double unsteered = 0, own_pools_run = 0, openmp_run = 0, team_callers = 0, team_queued = 0;
    for (struct steered_lever *lever = process->levers;
         lever < process->levers + process->lever_count; lever++) {
        bool is_count = lever->facts.kind == LEVER_COUNT;
        lever_note_use(lever, process, now_ns);
        load->steps[is_count ? STEPS_BLAS : STEPS_OPENMP] += lever->shared->calls;
        if (!is_count && 2 * lever->blas_callers > lever->pool.in_use) {
            team_callers +=
                lever->pool.in_use + fmax(0, 1 - process->callers.demand - process->callers.queued);
            team_queued += lever->pool.queued;
        } else if (lever->is_chosen || lever->is_denied ||
                   (!is_count && (lever->lowered || process->history.setting.count))) {
            unsteered += lever->pool.demand;
        }
        *(is_count ? &own_pools_run : &openmp_run) += lever->pool.run;
        if (!lever_is_in_use(lever, now_ns))
            continue;
        load->spins |= !is_count;
        team_per_caller |= lever_borrows_threads(lever);
        load->minds_crowds |= lever->facts.minds_crowds;
        load->is_all_or_one |= lever->facts.is_all_or_one;
        if (is_count && lever->facts.normal > load->count)
            load->count = lever->facts.normal;
        if (is_count && lever->shared->last_size > load->call_size)
            load->call_size = lever->shared->last_size;
    }
    if (!team_per_caller)
        load->fixed += unsteered + team_callers;
    /* A pool that spins on after its caller has gone to sleep is in nobody's way for long. */
    if (!load->count || (!process->callers.in_use && load->fixed < CALLER_IN_USE))
        return;
    load->teams = team_per_caller ? (int)fmax(1, round(process->callers.demand)) : 1;
    process->blas_run = process->callers.run + own_pools_run + (team_per_caller ? openmp_run : 0);
    load->callers = process->callers.demand;
    if (!team_per_caller)
        process_add_sharers(process, team_callers, team_queued);
}

static void process_note_callers(struct steered_process *process, uint64_t now_ns)
{
    bool is_due = now_ns - process->looked_ns >= CALLERS_AGE_NS;
    uint64_t bits = 0;
    for (size_t index = 0; index < process->lever_count; index++) {
        struct lever *lever = process->levers[index].shared;
        bits |= is_due ? atomic_exchange(&lever->callers, 0) : lever->callers;
    }
    process->caller_bits |= bits;
    process->late_caller_bits = process->earlier_caller_bits | bits;
    if (is_due) {
        process->earlier_caller_bits = bits;
        process->looked_ns = now_ns;
    }
}

static void process_reset(struct steered_process *process, uint64_t now_ns)
{
    process->load = (struct process_load){0};
    process->callers = (struct thread_sum){0};
    process->blas_run = process->queued = 0;
    process_note_callers(process, now_ns);
    process->home = NULL;
    process->has_blas = process->has_blas_in_use = false;
    for (size_t index = 0; index < process->lever_count; index++) {
        bool was_at_work =
            process->levers[index].pool.in_use || process->levers[index].shared->last_size;
        process->levers[index].pool = (struct thread_sum){0};
        process->levers[index].blas_callers = 0;
        if (process->levers[index].facts.kind == LEVER_COUNT) {
            process->has_blas = true;
            process->has_blas_in_use |=
                now_ns - process->levers[index].called_ns < USE_LASTS_NS || was_at_work;
        }
    }
}

void pools_measure(struct steer *steer, const struct steer_tick *tick)
{
    list_each (item, &steer->pools)
        process_reset(*item, steer->threads.now_ns);
    list_each (item, &steer->threads) {
        struct steered_process *process =
            map_get(&steer->pools.by_pid, (uint64_t)(*item)->reading.pid);
        if (process)
            process_add_thread(steer, process, *item, tick);
    }
    list_each (item, &steer->pools)
        process_sum_levers(*item, steer->threads.now_ns);
}
