/* One host's share of a job, arranged for the rules to judge.
 *
 * step    a few slices, long enough to average out the clock's ticks; only sampled ones count
 * load    one thread in one step, in CPUs
 * demand  the load that a thread would have with a CPU of its own: running and waiting
 * squad   the loads of one process in a step
 * crowd   the loads that share one mask in a step
 * queue   the part of a crowd's waiting that its own threads cause */
#ifndef AFFSHIM_FINDINGS_SURVEY_H
#define AFFSHIM_FINDINGS_SURVEY_H

#include "tools/findings/findings.h"
#include "tools/util/map.h"

#define BUSY_DEMAND 0.25
/* Less than this is the noise of a healthy machine. */
#define QUEUE_MIN 0.3
#define IDLE_MIN 0.5

struct load {
    const struct thread *thread;
    const struct binding *binding;
    const struct library *library; /* where most program-counter samples fell */
    float run, system, wait;
    float spin;    /* the part of `run` that is waiting in disguise: measured or inferred */
    float numeric; /* the part of `run` in a BLAS, a framework or generated code */
    float sleeps;
    int cpu;
    bool profiled;
};

struct squad {
    const struct process *process;
    LIST(struct load) loads;
    double run, wait, spin;
};

struct crowd {
    const struct cpuset *cpus;
    int cpu_count;
    LIST(const struct load *) loads;
    const struct load *lead; /* the one that waits most */
    double run, wait, spin;
    double queue;
    double foreign; /* the load of other processes on these CPUs */
    int busy;
    bool explained;
};

struct step {
    double from, to;
    double length; /* the sampled part */
    int first_slice, slice_count;
    double run, wait, spin;
    double queue;
    double throttled, throttled_load;
    float *cpu_busy, *cpu_run; /* by CPU number: everything on the host, and the job alone */
    LIST(struct load) loads;   /* process by process */
    LIST(struct squad) squads;
    LIST(struct crowd) crowds;
    bool is_throttled;
    bool explained; /* why its CPUs are idle */
};

struct survey {
    const struct model *model;
    const struct host *host;
    struct diagnosis *diagnosis;
    const char *id; /* of the rule that is running */
    struct arena arena;
    struct map remembered; /* by an address, or a hash of several */
    struct cpuset reach;   /* the CPUs that a mask could hold: those of the cpuset */
    int cpu_limit;
    double seconds;
    double working_s; /* without the time in which the whole job slept */
    LIST(struct step) steps;
};

void survey_make(struct survey *survey, struct diagnosis *diagnosis, const struct model *model,
                 const struct host *host);
void survey_free(struct survey *survey);

/* The slice that leads up to this time, or the nearest one. */
int slice_before(const struct model *model, double time);

/* Fills in the squads and crowds of a step that has its loads. */
void step_group(struct survey *survey, struct step *step);
/* The unused load of the CPUs in `cpus` but not in `except`, as far as the quota leaves it. */
double step_idle(const struct survey *survey, const struct step *step, const struct cpuset *cpus,
                 const struct cpuset *except);
/* The same for the allowed CPUs, without counting SMT siblings: what more threads could use. */
double step_spare(const struct survey *survey, const struct step *step);
/* The load that this crowd would gain from its fair part of `idle`, which all of `queue` wants. */
double crowd_gain(const struct crowd *crowd, double idle, double queue);
/* Whether it wants half as much again as its CPUs can give, for no reason found so far. */
bool crowd_is_overfull(const struct crowd *crowd);

static inline double load_demand(const struct load *load)
{
    return load->run + load->wait;
}

static inline bool load_is_busy(const struct load *load)
{
    return load_demand(load) >= BUSY_DEMAND;
}

/* Its demand without the spinning. */
static inline double load_work(const struct load *load)
{
    return load->run > 0 ? load_demand(load) * (1 - load->spin / load->run) : load->wait;
}

#define FINDING(name, id) void find_##name(struct survey *survey);
#include "tools/findings/findings.def"
#undef FINDING

#endif
