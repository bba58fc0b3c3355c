/* Charging a GPU's idle time: to the work of the processes that use it; while they did none, to
 * that of their workers; and failing both, to where they slept.
 *
 * A reading blurs up to a second, so within a slice the charge goes by time spent. No place is
 * charged for longer than it lasted, and a wait for the GPU itself never is. */
#include <math.h>
#include <stdlib.h>

#include "tools/model/gpus.h"
#include "tools/model/stacks/loader.h"

#define GPU_WAITS "libcuda.so*:cu*Synchronize* libcudart*:cuda*Synchronize*"

enum part {
    PART_OWN, /* in the order in which they fill a slice */
    PART_GPU_WAIT,
    PART_WORKERS,
    PART_OUTSIDE_WAIT,
    PART_LOCK_WAIT,
    PART_COUNT,
    PART_NONE = PART_COUNT
};

struct charging {
    struct arena *arena;
    const struct model *model;
    struct gpu_ledger *ledger;
    struct map costs; /* an index into the ledger's, by place and state */
    /* First the seconds of each part, then the idle time for each of those seconds. */
    double parts[SLICES_MAX][PART_COUNT];
};

bool stack_is_in_driver(const struct stack *stack)
{
    return stack_find(stack, "libcuda.so*:*");
}

static enum part part_of(const struct stack_time *time, bool is_worker)
{
    bool runs = state_is_runnable(time->state);
    if (!time->thread->is_main && !time_has_own_place(time))
        return PART_NONE;
    if (is_worker)
        return runs ? PART_WORKERS : PART_NONE;
    /* Running in the driver may also be launching kernels, which does starve the GPU. */
    if (stack_is_in_driver(time->stack) &&
        (!runs || time->spin_s > time->cpu_s / 2 || stack_find(time->stack, GPU_WAITS)))
        return PART_GPU_WAIT;
    if (runs)
        return PART_OWN;
    bool is_outside =
        time->state == STATE_TIMER || time->state == STATE_SOCKET || time->state == STATE_DISK;
    /* A helper thread that never runs is a bystander. */
    bool has_run = time->thread->is_main ||
                   time->thread->cpu_s > 0.01 * (time->thread->end - time->thread->start);
    return !has_run ? PART_NONE : is_outside ? PART_OUTSIDE_WAIT : PART_LOCK_WAIT;
}

static void cost_add(struct charging *charging, const struct stack_time *time, double idle_s)
{
    struct gpu_cost cost = {.state = STATE_RUNNING};
    if (!stack_is_startup(time->stack)) {
        if (!time->place)
            return;
        cost.place = time->place;
        cost.state = state_is_runnable(time->state) ? STATE_RUNNING : time->state;
    }
    uint64_t key = hash_bytes(cost.state, (const void *)&cost.place, sizeof(void *));
    size_t *index = map_get(&charging->costs, key);
    if (!index) {
        index = arena_allocate(charging->arena, 1, sizeof *index);
        *index = charging->ledger->costs.count;
        *list_add(charging->arena, &charging->ledger->costs) = cost;
        map_set(&charging->costs, key, index);
    }
    charging->ledger->costs.items[*index].idle_s += idle_s;
}

static void process_visit(struct charging *charging, const struct process *process, bool is_worker,
                          bool charges)
{
    list_each (thread, &process->threads) {
        list_each (time, &(*thread)->stack_times) {
            enum part part = part_of(time, is_worker);
            double seconds =
                (time->cpu_s + time->queued_s + time->blocked_s) / (float)time->slice_count;
            double idle_s = 0;
            for (int at = 0; at < time->slice_count && part != PART_NONE; at++) {
                double *sum = &charging->parts[time->first_slice + at][part];
                if (charges)
                    idle_s += seconds * *sum;
                else
                    *sum += seconds;
            }
            if (idle_s > 0)
                cost_add(charging, time, idle_s);
        }
    }
    list_each (child, &process->children)
        if (!(*child)->uses_gpu)
            process_visit(charging, *child, true, charges);
}

/* Threads that each fill part of a slice are taken to have done so in turn. */
static void slice_split(double *parts, struct gpu_slice seen, double slice_s)
{
    double filled[PART_COUNT], left_s = slice_s, charged_s = 0;
    for (int part = 0; part < PART_COUNT; part++) {
        filled[part] = fmin(parts[part], left_s);
        left_s -= filled[part];
        charged_s += part == PART_GPU_WAIT ? 0 : filled[part];
    }
    double share = charged_s > 0 ? fmin((seen.sampled_s - seen.busy_s) / charged_s, 1) : 0;
    for (int part = 0; part < PART_COUNT; part++)
        parts[part] =
            filled[part] > 0 && part != PART_GPU_WAIT ? share * filled[part] / parts[part] : 0;
}

static void gpu_charge(struct charging *charging, const struct gpu *gpu)
{
    memset(charging->parts, 0, sizeof charging->parts);
    list_each (user, &gpu->users)
        process_visit(charging, *user, false, false);
    for (int slice = 0; slice < charging->model->slice_count; slice++)
        slice_split(charging->parts[slice], gpu->slices[slice], charging->model->slice_s);
    list_each (user, &gpu->users)
        process_visit(charging, *user, false, true);
}

static int cost_compare(const void *a, const void *b)
{
    double more = ((const struct gpu_cost *)b)->idle_s - ((const struct gpu_cost *)a)->idle_s;
    return (more > 0) - (more < 0);
}

struct gpu_ledger gpu_ledger_make(struct arena *arena, const struct model *model)
{
    struct gpu_ledger ledger = {0};
    struct charging charging = {.arena = arena, .model = model, .ledger = &ledger};
    list_each (host, &model->hosts) {
        list_each (gpu, &(*host)->gpus) {
            *list_add(arena, &ledger.gpus) = *gpu;
            ledger.sampled_s += (*gpu)->sampled_s;
            ledger.idle_s += (*gpu)->sampled_s - (*gpu)->busy_s;
            gpu_charge(&charging, *gpu);
        }
    }
    if (ledger.costs.count)
        qsort(ledger.costs.items, ledger.costs.count, sizeof *ledger.costs.items, cost_compare);
    map_free(&charging.costs);
    return ledger;
}
