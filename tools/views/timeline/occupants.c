#include "tools/views/timeline/occupants.h"

#include <math.h>

#include "tools/util/phrases.h"
#include "tools/views/describe.h"
#include "tools/views/groups.h"

#define NAMED_MAX 2
/* A thread counts from this part of its life, and a kind from these of the time and of the first.
 */
#define LIFE_SHARE_MIN 0.05
#define TIME_SHARE_MIN 0.02
#define FIRST_SHARE_MIN 0.2

int activity_cpu(const struct activity *activity)
{
    if (activity->cpu < 0 && activity->binding && activity->binding->cpu_count == 1)
        return cpuset_next(activity->binding->cpus, 0);
    return activity->cpu;
}

size_t thread_visits(const struct model *model, const struct thread *thread, struct visit *visits)
{
    size_t count = 0;
    for (int slice = 0; slice < thread->slice_count; slice++) {
        struct activity activity = thread_activity(model, thread, thread->first_slice + slice);
        float load = activity.run + fmaxf(0, activity.wait);
        int cpu = load > 0 ? activity_cpu(&activity) : -1;
        if (cpu < 0)
            continue;
        size_t at = 0;
        while (at < count && visits[at].cpu != cpu)
            at++;
        if (at == count)
            visits[count++] = (struct visit){.thread = thread, .cpu = cpu};
        visits[at].seconds += load * (float)model->slice_s;
    }
    return count;
}

struct visits host_visits(struct arena *arena, const struct model *model, const struct host *host)
{
    struct visits all = {0};
    struct visit visits[SLICES_MAX];
    list_each (thread, &host->threads) {
        size_t count = thread_visits(model, *thread, visits);
        for (size_t at = 0; at < count; at++)
            *list_add(arena, &all) = visits[at];
    }
    return all;
}

static struct groups kinds_on(struct arena *arena, const struct model *model,
                              const struct visits *visits, const struct cpuset *cpus)
{
    struct groups kinds = {0};
    for (size_t at = 0; at < visits->count;) {
        const struct thread *thread = visits->items[at].thread;
        double lifetime = fmin(thread->end, model->to) - fmax(thread->start, model->from);
        double seconds = 0;
        for (; at < visits->count && visits->items[at].thread == thread; at++)
            seconds += cpuset_has(cpus, visits->items[at].cpu) ? visits->items[at].seconds : 0;
        if (seconds > 0 && seconds >= LIFE_SHARE_MIN * lifetime)
            groups_add(arena, &kinds, thread_kind(thread), thread, seconds);
    }
    groups_finish(&kinds);
    groups_sort_heaviest_first(&kinds);
    return kinds;
}

const char *occupants_words(struct arena *arena, const struct model *model,
                            const struct visits *visits, const struct cpuset *cpus)
{
    struct groups kinds = kinds_on(arena, model, visits, cpus);
    const char *words = NULL;
    for (size_t at = 0; at < kinds.count && at < NAMED_MAX; at++) {
        const struct group *kind = kinds.items[at];
        if (kind->weight >= FIRST_SHARE_MIN * kinds.items[0]->weight &&
            kind->weight >= TIME_SHARE_MIN * (model->to - model->from))
            words =
                phrase_join(arena, words, ", ", thread_title(arena, kind->items[0], kind->count));
    }
    return words;
}
