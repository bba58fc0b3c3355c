#include "tools/findings/causes/gpu.h"

#include <math.h>

#include "tools/findings/causes/pools.h"
#include "tools/findings/thresholds.h"
#include "tools/model/gpus.h"

#define NCCL_FILES "libnccl*"

const struct library nccl_library = {.path = "libnccl.so", .name = "libnccl.so"};

const struct library *process_gpu_driver(const struct process *process)
{
    return process->uses_gpu ? process_library(process, CLASS_GPU) : NULL;
}

bool process_may_await_gpu(const struct usage *usage, const struct step *step,
                           const struct process *process)
{
    if (!process_gpu_driver(process))
        return false;
    double busy = process_gpu_busy(usage->model, process, step->from, step->to);
    if (busy < 0)
        busy = process_gpu_busy(usage->model, process, process->start, process->end);
    return busy < 0 || busy >= AWAITED_GPU_BUSY;
}

bool time_awaits_gpu(const struct usage *usage, const struct step *step,
                     const struct stack_time *time)
{
    const struct process *process = time->thread->process;
    return process->uses_gpu &&
           (stack_is_in_driver(time->stack) ||
            process_gpu_busy(usage->model, process, step->from, step->to) >= GPU_KEPT_BUSY);
}

double evidence_gpu_busy(const struct usage *usage, const struct evidence *evidence,
                         const struct process *process)
{
    double read_s = 0, busy_s = 0;
    list_each (seen, &evidence->observations) {
        double busy = -1;
        list_each (each, &usage->host->processes)
            if ((*each)->uses_gpu && (!process || *each == process))
                busy = fmax(
                    busy, process_gpu_busy(usage->model, *each, seen->step->from, seen->step->to));
        read_s += busy >= 0 ? seen->step->length : 0;
        busy_s += fmax(busy, 0) * seen->step->length;
    }
    return read_s > evidence->seconds / 2 ? busy_s / read_s : -1;
}

bool job_shares_gpu(const struct usage *usage)
{
    list_each (gpu, &usage->host->gpus)
        if ((*gpu)->is_shared)
            return true;
    return false;
}

bool job_kept_gpu_busy(const struct usage *usage, const struct evidence *evidence)
{
    return !job_shares_gpu(usage) && evidence_gpu_busy(usage, evidence, NULL) >= GPU_KEPT_BUSY;
}

static bool library_is_nccl(const struct library *library)
{
    return library && file_matches_any(library->name, NCCL_FILES);
}

/* Without the shim nothing tells who made a thread, but its stack begins there. */
static bool thread_is_nccls(const struct thread *thread)
{
    if (thread->is_main)
        return false;
    if (library_is_nccl(thread->origin->library) ||
        span_matches(span_of(thread->name), span_of("NCCL *")))
        return true;
    const struct stack *stack = thread->stack_times.count
                                    ? thread->stack_times.items[thread->stack_times.count / 2].stack
                                    : NULL;
    return stack && !stack->has_python && stack_find(stack, NCCL_FILES ":* *:ncclProxy*");
}

bool load_is_nccl(const struct load *load)
{
    return library_is_nccl(load->library) || thread_is_nccls(load->thread);
}
