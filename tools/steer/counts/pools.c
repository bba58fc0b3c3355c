#include <stdlib.h>

#include "shim/common/base/process.h"
#include "shim/common/base/sys.h"
#include "tools/steer/state.h"

#define TICK_WATCHED_NS (25 * MILLISECONDS)
#define TICK_CALM_NS (50 * MILLISECONDS)
#define CALM_AFTER_NS (2000 * MILLISECONDS)

static struct steered_process *process_take(struct pools *pools, int pid)
{
    struct steered_process *process = map_get(&pools->by_pid, (uint64_t)pid);
    if (process)
        return process;
    process = memory_allocate(1, sizeof *process);
    process->pid = pid;
    map_set(&pools->by_pid, (uint64_t)pid, process);
    pools->items = memory_resize(pools->items, pools->count, pools->count + 1,
                                 sizeof(struct steered_process *));
    return pools->items[pools->count++] = process;
}

/* Writing the same count shows that the monitor will be able to raise it. */
static void lever_take_yield(struct pools *pools, struct steered_process *process,
                             struct steered_lever *lever)
{
    enum lever_result result =
        lever->is_denied ? LEVER_DENIED : lever_move(lever->shared, 1, lever->reads);
    if (result == LEVER_DENIED)
        lever_note_denial(pools, lever);
    if (result != LEVER_MOVED)
        return;
    lever->shared->lapses_ns = 0;
    lever->shared->used = true;
    lever->lowered = 1;
    pool_take_yield(&process->history, sys_clock_ns(CLOCK_MONOTONIC));
}

static void process_note_lever(struct pools *pools, struct steered_process *process,
                               struct lever *shared)
{
    struct steered_lever *lever = process->levers, *end = lever + process->lever_count;
    while (lever < end && (lever->shared != shared || lever->facts.cookie != shared->facts.cookie ||
                           lever->facts.library != shared->facts.library))
        lever++;
    if (lever == process->levers + PROCESS_LEVERS_MAX)
        return;
    if (lever == end) {
        *lever = (struct steered_lever){shared, shared->facts, .reads = shared->reads};
        process->lever_count++;
    }
    lever->is_offered = true;
    lever->facts.is_all_or_one = shared->facts.is_all_or_one;
    if (lever->reads != shared->reads) {
        lever->reads = shared->reads;
        lever->lowered = shared->lowered;
        lever->is_chosen = false;
        if (lever->facts.kind == LEVER_COUNT)
            pool_forget_count(&process->history);
    }
    if (shared->lapses_ns)
        lever_take_yield(pools, process, lever);
}

/* False where none is left. */
static bool process_drop_withdrawn(struct steered_process *process)
{
    size_t kept = 0;
    for (size_t index = 0; index < process->lever_count; index++) {
        if (process->levers[index].is_offered) {
            process->levers[kept] = process->levers[index];
            process->levers[kept++].is_offered = false;
        }
    }
    process->lever_count = kept;
    return kept > 0;
}

static void pools_gather(struct pools *pools, const struct steered_threads *threads)
{
    for (int index = 0; index < levers_used(); index++) {
        struct lever *lever = levers_at(index);
        int pid = lever ? lever->pid : 0;
        if (pid > 0 && (map_get(&threads->by_tid, (uint64_t)pid) || process_is_alive(pid, 0)))
            process_note_lever(pools, process_take(pools, pid), lever);
        else if (pid > 0)
            lever_remove(lever);
    }
    size_t kept = 0;
    list_each (item, pools) {
        if (process_drop_withdrawn(*item)) {
            pools->items[kept++] = *item;
        } else {
            map_set(&pools->by_pid, (uint64_t)(*item)->pid, NULL);
            free(*item);
        }
    }
    pools->count = kept;
}

/* Returns whether it needs the next tick soon. */
static bool process_steer(struct steer *steer, struct steered_process *process,
                          const struct shared_load *shared, uint64_t now_ns)
{
    struct pool_history *history = &process->history;
    enum pool_reason reason =
        pool_decide(history, &process->load, shared, now_ns, !steer->options->dry_run);
    pools_apply(steer, process, shared, reason);
    bool is_watched = history->stage != STAGE_STEADY;
    for (size_t index = 0; index < process->lever_count; index++) {
        struct lever *lever = process->levers[index].shared;
        lever->counting = is_watched;
        if (!pool_may_yield(history) || process->levers[index].is_denied)
            lever->looks_left = 0;
        else if (lever->looks_left <= 0 && !lever->lapses_ns)
            lever->looks_left = 1;
        if (!steer->options->dry_run)
            lever->size_limit = pool_size_limit(history);
        if (lever->facts.kind == LEVER_COUNT)
            lever->samples_left = is_watched || lever->lowered ? LEVER_CALLS_MOST : LEVER_SAMPLES;
        else if (is_watched)
            lever->samples_left = LEVER_SAMPLES;
    }
    return is_watched || history->room_ns || now_ns - history->yielded_ns < CALM_AFTER_NS / 8 ||
           (history->setting.count && now_ns - history->trial.before.to.time_ns < CALM_AFTER_NS);
}

uint64_t pools_tick(struct steer *steer, const struct steer_tick *tick)
{
    struct pools *pools = &steer->pools;
    if (!levers_open())
        return UINT64_MAX;
    pools_gather(pools, &steer->threads);
    if (!pools->count || tick->was_suspended)
        return TICK_CALM_NS;
    pools_measure(steer, tick);
    uint64_t now_ns = sys_clock_ns(CLOCK_MONOTONIC);
    bool hurries = false;
    /* All are measured before any is changed, so that workers get equal counts. */
    struct map loads = {0};
    struct arena arena = {0};
    list_each (item, pools) {
        const struct cpuset *home = (*item)->home;
        if (!home)
            continue;
        struct shared_load *shared = map_get(&loads, (uintptr_t)home);
        if (!shared) {
            shared = arena_allocate(&arena, 1, sizeof *shared);
            *shared = pools_measure_home(steer, home, tick);
            map_set(&loads, (uintptr_t)home, shared);
        }
        hurries |= process_steer(steer, *item, shared, now_ns);
    }
    map_free(&loads);
    arena_free(&arena);
    return hurries ? TICK_WATCHED_NS : TICK_CALM_NS;
}

void pools_end(struct pools *pools)
{
    list_each (item, pools)
        free(*item);
    free(pools->items);
    map_free(&pools->by_pid);
}
