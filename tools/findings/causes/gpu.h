/* Who waits for a GPU, and in whose loop. */
#ifndef AFFSHIM_FINDINGS_CAUSES_GPU_H
#define AFFSHIM_FINDINGS_CAUSES_GPU_H

#include "tools/findings/evidence.h"

/* NULL where the process has only loaded the driver, as `import torch` does. */
const struct library *process_gpu_driver(const struct process *process);
/* Whether it uses a GPU, and no reading shows that GPU mostly idle in this step. */
bool process_may_await_gpu(const struct usage *usage, const struct step *step,
                           const struct process *process);
/* Whether this sleep is in the driver, or while the process's GPU was seen to be busy. */
bool time_awaits_gpu(const struct usage *usage, const struct step *step,
                     const struct stack_time *time);
/* How busy the process's busiest GPU was meanwhile, or with NULL the job's; -1 without readings for
 * most of that time. */
double evidence_gpu_busy(const struct usage *usage, const struct evidence *evidence,
                         const struct process *process);
bool job_shares_gpu(const struct usage *usage);
/* Only readings of GPUs that no other program uses can show that. */
bool job_kept_gpu_busy(const struct usage *usage, const struct evidence *evidence);
/* Whether it is a thread of NCCL's, or runs in NCCL. Its loop also calls the driver. */
bool load_is_nccl(const struct load *load);
/* Stands for NCCL, which may be linked into another library. */
extern const struct library nccl_library;

#endif
