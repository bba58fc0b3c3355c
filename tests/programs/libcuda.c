/* A stand-in for the CUDA driver's wait: it polls in ordinary code, with no spin instruction,
 * unless blocking waits were asked for. */
#include <time.h>

#define CU_CTX_SCHED_BLOCKING_SYNC 4

static unsigned context_flags;
static volatile int semaphore;

int cuCtxSetFlags(unsigned flags)
{
    context_flags = flags;
    return 0;
}

/* Waits for a kernel that takes a few milliseconds. */
int cuCtxSynchronize(void)
{
    if (context_flags & CU_CTX_SCHED_BLOCKING_SYNC)
        return nanosleep(&(struct timespec){.tv_nsec = 5000000}, NULL);
    for (int polls = 0; polls < 5000000 && !semaphore; polls++)
        continue;
    return 0;
}
