/* PyTorch, Numba and CuPy all use a device's primary context, and none has a call for its flags.
 * The driver's own call names the device, and since CUDA 11 works on a context that is in use. */
#include "tools/findings/advice/gpu.h"

#include "tools/findings/advice/fix.h"
#include "tools/findings/causes/pools.h"
#include "tools/findings/words/words.h"

#define PYTHON_CALL "ctypes.CDLL(\"libcuda.so.1\").cuDevicePrimaryCtxSetFlags_v2(n, 4)"

static const struct framework {
    const char *folder; /* that holds its files; an environment is often named after one too */
    enum runtime runtime;
    const char *select, *event;
} frameworks[] = {
    {"-packages/torch/", RUNTIME_PYTORCH, "torch.cuda.set_device(n)",
     "torch.cuda.Event(blocking=True)"},
    {"-packages/cupy", RUNTIME_NONE, "cupy.cuda.Device(n).use()", "cupy.cuda.Event(block=True)"},
    {"/numba/cuda/", RUNTIME_NUMBA, "numba.cuda.select_device(n)", NULL},
};

static const struct framework *framework_of_stack(const struct stack *stack)
{
    for (; stack && stack->frame != stack->users; stack = stack->caller) {
        const struct frame *frame = stack->frame;
        const char *path = frame->library ? frame->library->path : frame->file;
        for (size_t at = 0; path && !frame->guessed && at < ARRAY_LENGTH(frameworks); at++)
            if (strstr(path, frameworks[at].folder))
                return &frameworks[at];
    }
    return NULL;
}

/* The one that it spun in most, or else one that is loaded. */
static const struct framework *framework_of(const struct thread *thread)
{
    double cpu_s[ARRAY_LENGTH(frameworks)] = {0};
    list_each (time, &thread->stack_times) {
        const struct framework *framework = framework_of_stack(time->stack);
        if (framework)
            cpu_s[framework - frameworks] += time->cpu_s;
    }
    size_t most = 0;
    for (size_t at = 0; at < ARRAY_LENGTH(frameworks); at++)
        most = cpu_s[at] > cpu_s[most] ? at : most;
    if (cpu_s[most] > 0)
        return &frameworks[most];
    for (size_t at = 0; at < ARRAY_LENGTH(frameworks); at++)
        if (frameworks[at].runtime && process_runtime(thread->process, frameworks[at].runtime))
            return &frameworks[at];
    return NULL;
}

void advise_blocking_sync(struct draft *draft, const struct thread *thread)
{
    if (!process_library(thread->process, CLASS_INTERPRETER)) {
        fix_by_hand(draft,
                    "to free the core, call cudaSetDeviceFlags(cudaDeviceScheduleBlockingSync) "
                    "after each cudaSetDevice");
        return;
    }
    const struct framework *framework = framework_of(thread);
    const char *event = framework ? framework->event : NULL;
    fix_by_hand(draft,
                say(draft,
                    "to free the core, after %s call " PYTHON_CALL ", which makes waits block%s%s",
                    framework ? framework->select : "choosing GPU n",
                    event ? "; or wait on a " : "", event ? event : ""));
}
