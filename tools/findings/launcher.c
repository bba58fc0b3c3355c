#include "tools/findings/launcher.h"

#include "tools/findings/binding.h"
#include "tools/findings/fix.h"
#include "tools/findings/words.h"

static const struct launcher {
    const char *id; /* of launchers.def */
    const char *program;
    const char *unbind;
    const char *widen; /* followed by the cores for each rank */
} launchers[] = {
    {"openmpi", "mpirun", "--bind-to none", "--map-by slot:PE="},
    {"mpich", "mpiexec", "-bind-to none", "-bind-to core:"},
    {"slurm", "srun", "--cpu-bind=none", "--cpus-per-task="},
};

bool process_is_under_slurm(const struct process *process)
{
    return process_variable(process, "SLURM_JOB_ID") != NULL;
}

/* A rank's launcher, unless a tool such as taskset came after it. */
static const struct launcher *launcher_of(const struct process *process)
{
    static const char *const tools[] = {"taskset", "numactl", "hwloc-bind", "AFFSHIM_CPUS"};
    for (size_t index = 0; index < ARRAY_LENGTH(tools); index++)
        if (span_equals(span_of(process->allowed_by), tools[index]))
            return NULL;
    for (size_t index = 0; index < ARRAY_LENGTH(launchers); index++)
        if (span_equals(span_of(process->launcher), launchers[index].id))
            return &launchers[index];
    return process_is_under_slurm(process) ? &launchers[ARRAY_LENGTH(launchers) - 1] : NULL;
}

void launcher_blame(struct survey *survey, struct finding *finding, const struct process *process)
{
    const struct launcher *launcher = launcher_of(process);
    const struct cpuset *room = process_room(survey, process);
    if (launcher)
        finding->cause.text = say(survey, "%s bound %s to %s before it started", launcher->program,
                                  process->ranks > 1 ? "each rank" : "the program",
                                  words_count(survey, cpuset_count(room), "CPU"));
    else if (process->allowed_by)
        finding->cause.text = say(survey, "%s confined the program to %s", process->allowed_by,
                                  words_cpus(survey, room));
    else
        finding->cause.text = say(
            survey,
            "the job started with only %s, from taskset, numactl or a shell that is itself pinned",
            words_cpus(survey, room));
}

static const char *flags_advice(struct survey *survey, const struct launcher *launcher,
                                const struct process *process, int cpus)
{
    bool is_slurm = strcmp(launcher->id, "slurm") == 0;
    int ranks = process->local_ranks > 0 ? process->local_ranks : 1;
    int cores = topology_count_cores(&survey->host->topology, &survey->reach) / ranks;
    if (is_slurm)
        return say(survey, "give sbatch and srun %s%d", launcher->widen, cpus);
    if (ranks == 1 || cores < 2)
        return say(survey, "run %s with %s", launcher->program, launcher->unbind);
    return say(survey, "run %s with %s%d (or %s)", launcher->program, launcher->widen,
               cpus < cores ? cpus : cores, launcher->unbind);
}

void launcher_fix(struct survey *survey, struct finding *finding, const struct process *process,
                  int cpus)
{
    const struct launcher *launcher = launcher_of(process);
    if (launcher)
        fix_by_hand(survey, finding, flags_advice(survey, launcher, process, cpus));
    else if (process->allowed_by)
        fix_by_hand(survey, finding,
                    say(survey, "give %s at least %s", process->allowed_by,
                        words_count(survey, cpus, "CPU")));
    else
        fix_by_hand(survey, finding,
                    say(survey, "start it with `taskset -c %s`",
                        arena_cpu_list(&survey->arena, &survey->reach)));
    /* No mask can leave the cpuset. */
    if (!cpuset_within(&survey->reach, process_room(survey, process)))
        fix_by_shim(survey, finding, "AFFSHIM_CPUS", "all");
}
