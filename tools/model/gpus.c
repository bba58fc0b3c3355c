#include "tools/model/gpus.h"

#include <math.h>
#include <stdlib.h>

#include "tools/model/loader.h"

#define SAMPLED_MIN 0.1

/* Containers on one host each number their GPUs from 0. */
static struct gpu *gpu_find(struct loader *loader, int index)
{
    struct host *host = loader->source->host;
    size_t *at =
        FOLD_INDEX(loader, (uintptr_t)&host->gpus, (uintptr_t)loader->source, (uintptr_t)index);
    if (!*at) {
        struct gpu *gpu = arena_allocate(loader->arena, 1, sizeof *gpu);
        gpu->host = host;
        gpu->index = index;
        gpu->is_likely = true;
        gpu->slices =
            arena_allocate(loader->arena, (size_t)loader->model->slice_count, sizeof *gpu->slices);
        *list_add(loader->arena, &host->gpus) = gpu;
        *at = host->gpus.count;
    }
    return host->gpus.items[*at - 1];
}

static bool gpu_has_user(const struct gpu *gpu, const struct process *process)
{
    list_each (user, &gpu->users)
        if (*user == process)
            return true;
    return false;
}

void replay_gpu(struct loader *loader, const struct record *record, double time)
{
    const struct record_gpu *seen = record->body;
    int pid = record->head->pid;
    struct process *process = thread_find_seen(loader, pid, pid, time)->thread.process;
    process->uses_gpu = true;
    if (seen->index < 0)
        return;
    struct gpu *gpu = gpu_find(loader, seen->index);
    struct span name = record_field(record, TAG_TEXT);
    gpu->name = name.length ? intern_text(loader, name) : gpu->name;
    gpu->is_likely &= (seen->flags & GPU_LIKELY) != 0;
    /* The last word holds, since ranks come to the monitor's notice one by one. */
    gpu->is_shared = (seen->flags & GPU_SHARED) != 0;
    if (!gpu_has_user(gpu, process))
        *list_add(loader->arena, &gpu->users) = process;
}

void replay_gpu_load(struct loader *loader, const struct record *record, double time)
{
    const struct record_gpu_load *load = record->body;
    const struct model *model = loader->model;
    struct slice_range range = slice_range_of(model, time - load->length_us / 1e6, time);
    if (range.to <= range.from || load->busy_percent > 100)
        return;
    struct gpu *gpu = gpu_find(loader, load->index);
    for (int slice = range.first; slice <= range.last; slice++) {
        double seconds = slice_overlap(model, &range, slice);
        double busy_s = seconds * load->busy_percent / 100;
        gpu->slices[slice].sampled_s += (float)seconds;
        gpu->slices[slice].busy_s += (float)busy_s;
        gpu->sampled_s += seconds;
        gpu->busy_s += busy_s;
    }
}

static int gpu_compare(const void *a, const void *b)
{
    const struct gpu *const *left = a, *const *right = b;
    return (*left)->index - (*right)->index;
}

void gpus_finish(struct host *host)
{
    size_t kept = 0;
    list_each (item, &host->gpus) {
        struct gpu *gpu = *item;
        size_t users = 0;
        list_each (user, &gpu->users)
            if (process_state_of(*user)->kept)
                gpu->users.items[users++] = *user;
        gpu->users.count = users;
        if (users && gpu->sampled_s > 0)
            host->gpus.items[kept++] = gpu;
    }
    host->gpus.count = kept;
    if (kept)
        qsort((void *)host->gpus.items, kept, sizeof(struct gpu *), gpu_compare);
}

float gpu_busy(const struct model *model, const struct gpu *gpu, int slice)
{
    struct gpu_slice seen = gpu->slices[slice];
    return seen.sampled_s >= SAMPLED_MIN * model->slice_s ? seen.busy_s / seen.sampled_s : -1;
}

bool process_shares_gpu(const struct process *process)
{
    list_each (gpu, &process->host->gpus)
        if ((*gpu)->is_shared && gpu_has_user(*gpu, process))
            return true;
    return false;
}

double process_gpu_busy(const struct model *model, const struct process *process, double from,
                        double to)
{
    struct slice_range range = slice_range_of(model, from, to);
    double most = -1;
    list_each (gpu, &process->host->gpus) {
        if (!gpu_has_user(*gpu, process))
            continue;
        double sampled_s = 0, busy_s = 0;
        for (int slice = range.first; slice <= range.last; slice++) {
            sampled_s += (*gpu)->slices[slice].sampled_s;
            busy_s += (*gpu)->slices[slice].busy_s;
        }
        most = fmax(most, sampled_s > 0 ? busy_s / sampled_s : -1);
    }
    return most;
}
