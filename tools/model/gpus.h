/* The GPUs that the job used, and the places that their idle time is charged to.
 *
 * busy  the part of the time in which some kernel ran, however little of the GPU it filled */
#ifndef AFFSHIM_MODEL_GPUS_H
#define AFFSHIM_MODEL_GPUS_H

#include "tools/model/stacks.h"

struct gpu_slice {
    float sampled_s, busy_s;
};

struct gpu {
    const struct host *host;
    int index; /* as nvidia-smi numbers it where the job ran */
    const char *name;
    bool is_likely; /* not certainly the job's */
    bool is_shared; /* with other programs, whose work counts as busy */
    double sampled_s, busy_s;
    struct gpu_slice *slices;
    LIST(const struct process *) users;
};

/* GPU idle time that is charged to one place in one state. Start-up has no place. */
struct gpu_cost {
    const struct place *place;
    enum thread_state_kind state;
    double idle_s;
};

/* Of all the job's GPUs together. */
struct gpu_ledger {
    LIST(const struct gpu *) gpus;
    double sampled_s, idle_s;
    LIST(struct gpu_cost) costs; /* the costliest first; they add up to idle_s at most */
};

struct gpu_ledger gpu_ledger_make(struct arena *arena, const struct model *model);

bool stack_is_in_driver(const struct stack *stack);
/* With other programs, so that a reading is only the most that its own work can have been. */
bool process_shares_gpu(const struct process *process);
/* From 0 to 1; -1 where there is no reading. */
float gpu_busy(const struct model *model, const struct gpu *gpu, int slice);
/* The same for the busiest of a process's GPUs, over a stretch of time. */
double process_gpu_busy(const struct model *model, const struct process *process, double from,
                        double to);

#endif
