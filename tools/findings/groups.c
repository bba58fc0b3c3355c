/* Groups the loads of a step by process and by mask. */
#include <math.h>

#include "tools/findings/spinning.h"

/* Below this load for each CPU, other processes do not explain any waiting. */
#define FOREIGN_NOISE 0.15

static void squads_make(struct survey *survey, struct step *step)
{
    struct squad *squad = NULL;
    list_each (load, &step->loads) {
        if (!squad || squad->process != load->thread->process) {
            squad = list_add(&survey->arena, &step->squads);
            squad->process = load->thread->process;
            squad->loads.items = load;
        }
        squad->loads.count++;
        squad->run += load->run;
        squad->wait += load->wait;
    }
    list_each (each, &step->squads) {
        spinning_infer(each);
        list_each (load, &each->loads)
            each->spin += load->spin;
        step->spin += each->spin;
    }
}

static struct crowd *crowd_of(struct survey *survey, struct step *step, const struct load *load)
{
    const struct cpuset *cpus =
        load->binding ? load->binding->cpus : load->thread->process->allowed;
    if (!cpus)
        cpus = &survey->host->allowed;
    /* Neighbouring threads mostly share a mask, so the search goes backwards. */
    for (size_t index = step->crowds.count; index-- > 0;)
        if (step->crowds.items[index].cpus == cpus)
            return &step->crowds.items[index];
    struct crowd *crowd = list_add(&survey->arena, &step->crowds);
    crowd->cpus = cpus;
    crowd->cpu_count = load->binding ? load->binding->cpu_count : cpuset_count(cpus);
    crowd->lead = load;
    return crowd;
}

/* The job's own load may be known without its CPU, so the whole host's excess is a bound. */
static double foreign_load(const struct survey *survey, const struct step *step,
                           const struct cpuset *cpus)
{
    double here = 0;
    double everywhere = -step->run;
    for (int cpu = 0; cpu < survey->cpu_limit; cpu++) {
        everywhere += step->cpu_busy[cpu];
        if (cpuset_has(cpus, cpu))
            here += step->cpu_busy[cpu] - step->cpu_run[cpu];
    }
    return fmax(fmin(here, everywhere), 0);
}

static double crowd_queue(const struct step *step, const struct crowd *crowd)
{
    double demand = 0;
    int busy = 0;
    list_each (other, &step->crowds) {
        if (other == crowd ||
            (other->cpu_count < crowd->cpu_count && cpuset_within(other->cpus, crowd->cpus))) {
            demand += other->run + other->wait;
            busy += other->busy;
        }
    }
    /* Threads that work in bursts queue although their mean demand fits. */
    if (busy > crowd->cpu_count && crowd->foreign < FOREIGN_NOISE * crowd->cpu_count)
        return crowd->wait;
    return fmax(fmin(crowd->wait, demand - crowd->cpu_count), 0);
}

static void crowds_make(struct survey *survey, struct step *step)
{
    list_each (load, &step->loads) {
        struct crowd *crowd = crowd_of(survey, step, load);
        *list_add(&survey->arena, &crowd->loads) = load;
        crowd->run += load->run;
        crowd->wait += load->wait;
        crowd->spin += load->spin;
        crowd->busy += load_is_busy(load);
        if (load->wait > crowd->lead->wait)
            crowd->lead = load;
    }
    list_each (crowd, &step->crowds) {
        if (crowd->wait < QUEUE_MIN / 2)
            continue;
        crowd->foreign = foreign_load(survey, step, crowd->cpus);
        crowd->queue = crowd_queue(step, crowd);
        step->queue += crowd->queue;
    }
}

void step_group(struct survey *survey, struct step *step)
{
    squads_make(survey, step);
    crowds_make(survey, step);
}

double crowd_gain(const struct crowd *crowd, double idle, double queue)
{
    return crowd->queue > 0 ? fmin(crowd->queue, idle * crowd->queue / queue) : 0;
}

bool crowd_is_overfull(const struct crowd *crowd)
{
    return !crowd->explained && crowd->busy > crowd->cpu_count &&
           crowd->queue >= 0.5 * crowd->cpu_count;
}
