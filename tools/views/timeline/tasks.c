/* Lanes of threads or of processes. */
#include <math.h>

#include "tools/util/phrases.h"
#include "tools/views/describe.h"
#include "tools/views/groups.h"
#include "tools/views/timeline/lanes.h"

/* A CPU is not worth naming where a thread spent less than this part of an even share on it. */
#define CPU_SHARE_MIN 0.25F

static void add_lifetime(const struct model *model, struct lane *lane, double start, double end)
{
    for (int slice = 0; slice < lane->slice_count; slice++) {
        double from = model->from + slice * model->slice_s;
        if (from > end || from + model->slice_s < start ||
            lane->host->slices[slice].sampled < SAMPLED_MIN)
            continue;
        double part = (fmin(end, from + model->slice_s) - fmax(start, from)) / model->slice_s;
        lane->cells[slice].alive = fmaxf((float)part, 0.001F);
    }
}

static void add_activity(const struct model *model, struct lane *lane, const struct thread *thread)
{
    struct {
        int cpu;
        float run;
    } visits[SLICES_MAX];
    int visit_count = 0;
    float total = 0;
    for (int slice = thread->first_slice; slice < thread->first_slice + thread->slice_count;
         slice++) {
        struct activity activity = thread_activity(model, thread, slice);
        lane->cells[slice].run += activity.run;
        lane->cells[slice].wait += fmaxf(0, activity.wait);
        total += activity.run;
        int at = 0;
        while (at < visit_count && visits[at].cpu != activity.cpu)
            at++;
        visits[at].run = (at < visit_count ? visits[at].run : 0) + activity.run;
        visits[at].cpu = activity.cpu;
        visit_count += at == visit_count;
    }
    for (int at = 0; at < visit_count; at++)
        if (visits[at].run > 0 && visits[at].run * (float)visit_count >= CPU_SHARE_MIN * total)
            cpuset_add(&lane->cpus, visits[at].cpu);
}

static bool read_thread(const struct lane_source *source, size_t index, struct lane *lane)
{
    const struct model *model = source->timeline->model;
    const struct thread *thread = ((const void *const *)source->context)[index];
    lane->kind = thread_kind(thread);
    lane->thread = thread;
    lane->process = thread->process;
    lane->host = thread->process->host;
    add_lifetime(model, lane, thread->start, thread->end);
    add_activity(model, lane, thread);
    return thread->end >= model->from && thread->start <= model->to;
}

static bool read_process(const struct lane_source *source, size_t index, struct lane *lane)
{
    const struct model *model = source->timeline->model;
    const struct process *process = ((const void *const *)source->context)[index];
    lane->kind = process_kind(process);
    lane->process = process;
    lane->host = process->host;
    add_lifetime(model, lane, process->start, process->end);
    list_each (thread, &process->threads)
        add_activity(model, lane, *thread);
    return process->end >= model->from && process->start <= model->to;
}

static double lane_weight(const struct lane *lane)
{
    double weight = 0;
    for (int slice = 0; slice < lane->slice_count; slice++)
        weight += lane->cells[slice].run + lane->cells[slice].wait;
    return weight;
}

/* Drops the lightest lanes, and keeps the order of the rest. */
static void keep_heaviest(struct arena *arena, struct timeline *timeline)
{
    struct groups ranked = {0};
    list_each (lane, &timeline->lanes)
        groups_add(arena, &ranked, (uintptr_t)lane, lane, lane_weight(lane));
    groups_finish(&ranked);
    groups_sort_heaviest_first(&ranked);
    for (size_t at = timeline->rows_max; at < ranked.count; at++)
        ((struct lane *)ranked.items[at]->items[0])->members = 0;
    size_t kept = 0;
    list_each (lane, &timeline->lanes)
        if (lane->members)
            timeline->lanes.items[kept++] = *lane;
    timeline->lanes_left_out = timeline->lanes.count - kept;
    timeline->lanes.count = kept;
}

static const char *lane_label(struct arena *arena, const struct lane *lane)
{
    const struct thread *thread = lane->thread;
    const struct process *process = lane->process;
    const char *title = thread ? thread_title(arena, thread, lane->members)
                               : process_title(arena, process, lane->members);
    if (lane->members == 1)
        return arena_format(arena, "%s (%d)", title, thread ? thread->tid : process->pid);
    if (thread && !thread->is_main && process->role == ROLE_WORKER)
        return arena_format(arena, "%s in workers", title);
    return title;
}

static const char *lane_note(struct arena *arena, const struct timeline *timeline,
                             const struct lane *lane)
{
    struct cell mean = lane_mean(lane, 0, lane->slice_count);
    if (mean.run + mean.wait < 0.005F * mean.alive || cpuset_is_empty(&lane->cpus))
        return mean.alive > 0.02F ? "idle" : NULL;
    const char *note = arena_format(arena, "on %s", cpus_words(arena, &lane->cpus));
    if (mean.wait >= 0.1F * mean.alive && mean.wait >= 0.1F * mean.run)
        note = arena_format(arena, "%s, waiting %.0f%%", note,
                            100 * mean.wait / (mean.run + mean.wait));
    if (timeline->model->hosts.count > 1 && lane->members == 1)
        note = phrase_join(arena, lane->host->name, ", ", note);
    return note;
}

static float greatest_load(const struct timeline *timeline)
{
    float greatest = 1;
    list_each (lane, &timeline->lanes)
        for (int slice = 0; slice < lane->slice_count; slice += 4)
            greatest = fmaxf(greatest, lane_mean(lane, slice, slice + 4).run);
    return roundf(greatest);
}

void timeline_add_tasks(struct arena *arena, struct timeline *timeline)
{
    bool threads = timeline->by == BY_THREAD;
    LIST(const void *) tasks = {0};
    list_each (host, &timeline->model->hosts) {
        list_each (process, &(*host)->processes) {
            if (!threads)
                *list_add(arena, &tasks) = *process;
            for (size_t at = 0; threads && at < (*process)->threads.count; at++)
                *list_add(arena, &tasks) = (*process)->threads.items[at];
        }
    }
    struct lane_source source = {timeline, tasks.items, tasks.count,
                                 threads ? read_thread : read_process};
    timeline->lanes = lanes_fold(arena, &source, timeline->rows_max);
    if (timeline->rows_max)
        keep_heaviest(arena, timeline);
    if (!threads)
        timeline->full_load = greatest_load(timeline);
    list_each (lane, &timeline->lanes) {
        lane->label = lane_label(arena, lane);
        lane->note = lane_note(arena, timeline, lane);
    }
}
