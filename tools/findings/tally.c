#include "tools/findings/tally.h"

#include <limits.h>
#include <math.h>

#define LASTING_S 0.35
#define LOST_MIN_S 0.2
#define LONG_PHASE_S 1.5

struct tally *tally_new(struct survey *survey)
{
    return arena_allocate(&survey->arena, 1, sizeof(struct tally));
}

struct tally *tally_for(struct survey *survey, struct tallies *tallies, const void *cause)
{
    list_each (tally, tallies)
        if ((*tally)->cause == cause)
            return *tally;
    struct tally *tally = tally_new(survey);
    tally->cause = cause;
    *list_add(&survey->arena, tallies) = tally;
    return tally;
}

void tally_step(struct tally *tally, const struct step *step)
{
    if (tally->now.step == step)
        return;
    if (!tally->now.step)
        tally->from = step->from;
    double before = tally->now.step && tally->now.step + 1 == step ? tally->now.stretch_s : 0;
    int loads_before = tally->now.step ? tally->now.loads : INT_MAX;
    /* The first step's count stands only while there is no other. */
    if (tally->now.loads_before == INT_MAX)
        tally->peak = 0;
    memset(&tally->now, 0, sizeof(tally->now));
    tally->now.loads_before = loads_before;
    tally->now.step = step;
    tally->now.stretch_s = before + step->length;
    tally->longest_s = fmax(tally->longest_s, tally->now.stretch_s);
    tally->to = step->to;
    tally->seconds += step->length;
}

/* The demand that this thread has brought to the tally so far. */
static double *thread_weight(struct survey *survey, struct tally *tally,
                             const struct thread *thread)
{
    const void *pair[] = {tally, thread};
    uint64_t key = hash_bytes(0, (const void *)pair, sizeof(pair));
    double *weight_s = map_get(&survey->remembered, key);
    if (!weight_s) {
        weight_s = arena_allocate(&survey->arena, 1, sizeof(*weight_s));
        map_set(&survey->remembered, key, weight_s);
        *list_add(&survey->arena, &tally->threads) = thread;
    }
    return weight_s;
}

void tally_load(struct survey *survey, struct tally *tally, const struct step *step,
                const struct load *load)
{
    tally_step(tally, step);
    tally->run_s += load->run * step->length;
    tally->wait_s += load->wait * step->length;
    tally->spin_s += load->spin * step->length;
    tally->profiled_s += load->profiled ? load->run * step->length : 0;
    if (++tally->now.loads <= tally->now.loads_before && tally->now.loads > tally->peak)
        tally->peak = tally->now.loads;
    /* It may have been pinned, and so moved, within the step. */
    if (!load->binding || cpuset_has(load->binding->cpus, load->cpu))
        cpuset_add(&tally->cpus, load->cpu);

    double *weight_s = thread_weight(survey, tally, load->thread);
    *weight_s += load_demand(load) * step->length;
    if (*weight_s < tally->lead_s)
        return;
    tally->lead_s = *weight_s;
    if (tally->lead.thread != load->thread || load_demand(load) > load_demand(&tally->lead))
        tally->lead = *load;
}

void tally_squad(struct survey *survey, struct tally *tally, const struct step *step,
                 const struct squad *squad)
{
    list_each (load, &squad->loads)
        if (load_is_busy(load))
            tally_load(survey, tally, step, load);
}

void tally_crowd(struct survey *survey, struct tally *tally, const struct step *step,
                 const struct crowd *crowd)
{
    list_each (load, &crowd->loads)
        if (load_is_busy(*load) || crowd->busy == 0)
            tally_load(survey, tally, step, *load);
    cpuset_unite(&tally->cpus, crowd->cpus);
    if (crowd->busy > tally->peak_crowd)
        tally->peak_crowd = crowd->busy;
}

static double time_saved(const struct step *step, double run, double gain)
{
    return gain > 0 ? step->length * gain / (run + gain) : 0;
}

void tally_gain(struct tally *tally, const struct step *step, double run, double gain, double idle)
{
    tally_step(tally, step);
    double lost_s = fmax(tally->now.lost_s, time_saved(step, run, gain));
    tally->lost_s += lost_s - tally->now.lost_s;
    tally->now.lost_s = lost_s;

    tally->saved_s -= time_saved(step, step->run, tally->now.gain);
    tally->now.gain += gain;
    tally->saved_s += time_saved(step, step->run, tally->now.gain);

    idle = fmax(idle, tally->now.idle);
    tally->idle_s += (idle - tally->now.idle) * step->length;
    tally->now.idle = idle;
}

void tally_waste(struct tally *tally, const struct step *step, const struct crowd *crowd,
                 double least)
{
    double wasted = fmin(fmax(crowd->spin, least * crowd->run), 0.95 * crowd->run);
    tally_gain(tally, step, crowd->run - wasted, wasted, 0);
}

bool tally_lasts(const struct tally *tally)
{
    return tally->seconds >= LASTING_S && tally->lead.thread;
}

enum severity tally_severity(const struct survey *survey, const struct tally *tally, double cost)
{
    if (tally->longest_s >= LONG_PHASE_S && tally->lost_s >= LONG_PHASE_S / 2)
        cost /= 5;
    bool is_costly = tally->lost_s >= fmax(LOST_MIN_S, cost * survey->working_s);
    return is_costly ? SEVERITY_PROBLEM : SEVERITY_NOTE;
}

bool tally_is_profiled(const struct tally *tally)
{
    return tally->profiled_s > 0.5 * tally->run_s;
}

struct finding *finding_add(struct survey *survey, enum severity severity)
{
    struct diagnosis *diagnosis = survey->diagnosis;
    struct finding *finding = list_add(&diagnosis->arena, &diagnosis->findings);
    finding->id = survey->id;
    finding->severity = severity;
    finding->from = survey->model->from;
    finding->to = survey->model->to;
    *list_add(&diagnosis->arena, &finding->hosts) = survey->host;
    return finding;
}

struct finding *finding_from_tally(struct survey *survey, const struct tally *tally,
                                   enum severity severity)
{
    struct finding *finding = finding_add(survey, severity);
    finding->lost_s = tally->lost_s;
    finding->from = tally->from;
    finding->to = tally->to;
    finding->cpus = tally->cpus;
    list_each (thread, &tally->threads)
        finding_add_thread(survey, finding, *thread);
    return finding;
}

void finding_add_thread(struct survey *survey, struct finding *finding, const struct thread *thread)
{
    *list_add(&survey->diagnosis->arena, &finding->threads) = thread;
}

void finding_blame_origin(struct finding *finding, const struct origin *origin)
{
    finding->cause.library = origin->library ? origin->library->name : NULL;
    finding->cause.python = origin->python;
}

void finding_blame_variable(struct finding *finding, const struct variable *variable)
{
    if (!variable)
        return;
    finding->cause.variable = variable->name;
    finding->cause.set_by = variable->set_by ? variable->set_by_name : NULL;
    if (!finding->cause.python && variable->origin)
        finding->cause.python = variable->origin->python;
}

bool finding_is_raised(const struct survey *survey, const char *id)
{
    list_each (finding, &survey->diagnosis->findings)
        if (finding->hosts.items[0] == survey->host && strcmp(finding->id, id) == 0)
            return true;
    return false;
}
