#include "shim/clock.h"

#include "shim/base/sys.h"
#include "shim/origin/symbols.h"

#if defined(__x86_64__)
#define VDSO_CLOCK "__vdso_clock_gettime"
#else
#define VDSO_CLOCK "__kernel_clock_gettime"
#endif

static int (*vdso_clock)(clockid_t clock, struct timespec *time);

void clock_find(void)
{
    vdso_clock = symbol_first(VDSO_CLOCK);
}

// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name): libc's are reserved
int clock_gettime(clockid_t clock, struct timespec *time)
{
    return vdso_clock ? vdso_clock(clock, time) : (int)sys_call(SYS_clock_gettime, clock, time);
}

__asm__(".hidden clock_gettime");
