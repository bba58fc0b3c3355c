#include "tools/findings/survey.h"

#include <math.h>

#define STEP_S 0.2
#define DEMAND_MIN 0.005
#define WORKING_DEMAND 0.1

/* CPU time that is told at a thread's exit may lie outside the samples, where all else is unknown.
 */
static bool is_sampled(const struct host *host, int slice)
{
    return host->slices[slice].sampled >= 0.5;
}

/* Sums the host's own figures over the step's slices. */
static void step_measure(struct survey *survey, struct step *step)
{
    const struct host *host = survey->host;
    double weight = survey->model->slice_s / step->length;
    step->cpu_busy = arena_allocate(&survey->arena, survey->cpu_limit, sizeof(float));
    step->cpu_run = arena_allocate(&survey->arena, survey->cpu_limit, sizeof(float));
    for (int slice = step->first_slice; slice < step->first_slice + step->slice_count; slice++) {
        const struct host_slice *part = &host->slices[slice];
        if (!is_sampled(host, slice))
            continue;
        step->run += part->run * weight;
        step->wait += part->wait * weight;
        step->throttled += part->throttled * part->sampled * weight;
        step->throttled_load += part->throttled_load * weight;
        for (int cpu = 0; cpu < survey->cpu_limit; cpu++) {
            float run = host_cpu_run(host, cpu, slice);
            float busy = host_cpu_busy(host, cpu, slice);
            step->cpu_run[cpu] += (float)(run * weight);
            step->cpu_busy[cpu] += (float)((busy < 0 ? run : busy * part->sampled) * weight);
        }
    }
}

/* Returns the step of each slice, or NULL where too little of it was sampled. */
static struct step **steps_make(struct survey *survey)
{
    const struct model *model = survey->model;
    int width = (int)fmin(ceil(STEP_S / fmax(model->slice_s, 1e-6)), model->slice_count);
    int count = model->slice_count / width;
    struct step **step_of = arena_allocate(&survey->arena, model->slice_count, sizeof(void *));
    survey->steps.items = arena_allocate(&survey->arena, count, sizeof(struct step));
    for (int index = 0; index < count; index++) {
        int first = index * width;
        int end = index == count - 1 ? model->slice_count : first + width;
        double sampled = 0;
        for (int slice = first; slice < end; slice++)
            sampled += is_sampled(survey->host, slice) ? survey->host->slices[slice].sampled : 0;
        if (sampled < 0.25 * (end - first) || model->slice_s <= 0)
            continue;
        struct step *step = &survey->steps.items[survey->steps.count++];
        *step = (struct step){.from = slice_start(model, first),
                              .to = slice_start(model, end - 1) + model->slice_s,
                              .length = sampled * model->slice_s,
                              .first_slice = first,
                              .slice_count = end - first};
        step_measure(survey, step);
        for (int slice = first; slice < end; slice++)
            step_of[slice] = step;
    }
    return step_of;
}

/* Elects what holds for most of the weight, in one pass. */
struct ballot {
    intptr_t choice;
    double lead;
};

static void ballot_cast(struct ballot *ballot, intptr_t choice, double weight)
{
    ballot->lead += choice == ballot->choice ? weight : -weight;
    if (ballot->lead < 0)
        *ballot = (struct ballot){choice, -ballot->lead};
}

static struct load load_measure(const struct model *model, const struct thread *thread,
                                const struct step *step, int first, int end)
{
    struct load load = {.thread = thread};
    struct ballot binding = {0};
    struct ballot library = {0};
    struct ballot cpu = {.choice = -1};
    float weight = (float)(model->slice_s / step->length);
    float profiled = 0;
    for (int slice = first; slice < end; slice++) {
        if (!is_sampled(thread->process->host, slice))
            continue;
        struct activity activity = thread_activity(model, thread, slice);
        load.run += activity.run * weight;
        load.system += activity.system * weight;
        load.wait += activity.wait * weight;
        load.spin += activity.spin * weight;
        load.numeric += activity.numeric * weight;
        load.sleeps += activity.sleeps * weight;
        profiled += activity.profiled * weight;
        ballot_cast(&binding, (intptr_t)activity.binding, activity.run + activity.wait);
        ballot_cast(&library, (intptr_t)activity.library, activity.profiled);
        ballot_cast(&cpu, activity.cpu, activity.run);
    }
    /* NOLINTBEGIN(performance-no-int-to-ptr): the ballots were cast with these pointers. */
    load.binding = (const struct binding *)binding.choice;
    load.library = (const struct library *)library.choice;
    /* NOLINTEND(performance-no-int-to-ptr) */
    load.cpu = (int)cpu.choice;
    load.profiled = profiled > 0;
    load.spin = load.profiled ? fminf(load.spin / profiled, 1) * load.run : 0;
    load.numeric = load.profiled ? load.numeric / profiled * load.run : 0;
    return load;
}

static void loads_add(struct survey *survey, struct step **step_of, const struct thread *thread)
{
    int last = thread->first_slice + thread->slice_count;
    for (int slice = thread->first_slice; slice < last;) {
        struct step *step = step_of[slice];
        if (!step) {
            slice++;
            continue;
        }
        int end = (int)fmin(step->first_slice + step->slice_count, last);
        struct load load = load_measure(survey->model, thread, step, slice, end);
        if (load_demand(&load) >= DEMAND_MIN)
            *list_add(&survey->arena, &step->loads) = load;
        slice = end;
    }
}

void survey_make(struct survey *survey, struct diagnosis *diagnosis, const struct model *model,
                 const struct host *host)
{
    *survey = (struct survey){.model = model, .host = host, .diagnosis = diagnosis};
    survey->cpu_limit = host->topology.cpu_limit;
    survey->reach = host->topology.online;
    cpuset_subtract(&survey->reach, &host->topology.isolated);
    if (host->cpuset)
        cpuset_intersect(&survey->reach, host->cpuset);
    cpuset_unite(&survey->reach, &host->allowed);

    struct step **step_of = steps_make(survey);
    list_each (process, &host->processes)
        list_each (thread, &(*process)->threads)
            loads_add(survey, step_of, *thread);
    list_each (step, &survey->steps) {
        step_group(survey, step);
        survey->seconds += step->length;
        if (step->run + step->wait >= WORKING_DEMAND)
            survey->working_s += step->length;
    }
}

void survey_free(struct survey *survey)
{
    map_free(&survey->remembered);
    arena_free(&survey->arena);
}

int slice_before(const struct model *model, double time)
{
    double slice = ceil((time - model->from) / model->slice_s) - 1;
    return (int)fmax(fmin(slice, model->slice_count - 1), 0);
}

double step_idle(const struct survey *survey, const struct step *step, const struct cpuset *cpus,
                 const struct cpuset *except)
{
    double idle = 0;
    for (int cpu = cpuset_next(cpus, 0); cpu >= 0 && cpu < survey->cpu_limit;
         cpu = cpuset_next(cpus, cpu + 1))
        if (!except || !cpuset_has(except, cpu))
            idle += fmax(1 - step->cpu_busy[cpu], 0);
    if (survey->host->quota > 0)
        idle = fmin(idle, survey->host->quota - step->run);
    return fmax(idle, 0);
}

double step_spare(const struct survey *survey, const struct step *step)
{
    double idle = step_idle(survey, step, &survey->host->allowed, NULL);
    return fmax(fmin(idle, survey->host->budget - step->run), 0);
}
