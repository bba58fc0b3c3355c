/* syscall(), which is how LLVM OpenMP and MKL set masks. Futex calls come this way by the million,
 * so all else is passed on by a tail call. */
#include <sys/syscall.h>
#include <unistd.h>

#include "shim/hooks/affinity.h"
#include "shim/hooks/hook.h"
#include "shim/masks/masks.h"

/* On both architectures a variadic call passes integers as this one does. */
typedef long syscall_function(long number, long a, long b, long c, long d, long e, long f);

EXPORT syscall_function syscall_hook __asm__("syscall");
static syscall_function syscall_resolve;
static syscall_function *syscall_next = syscall_resolve;

static long syscall_resolve(long number, long a, long b, long c, long d, long e, long f)
{
    syscall_next = (syscall_function *)hook_next(HOOK_syscall);
    return syscall_next(number, a, b, c, d, e, f);
}

__attribute__((noinline)) static long syscall_affinity(long number, long tid, long size, long mask,
                                                       const void *caller)
{
    void *bytes = (void *)mask; // NOLINT(performance-no-int-to-ptr): it was passed as one
    return result_with_errno(
        number == SYS_sched_setaffinity
            ? affinity_set(ROUTE_SYSCALL, caller, (int)tid, (size_t)size, bytes)
            : affinity_get(ROUTE_SYSCALL, caller, (int)tid, (size_t)size, bytes));
}

__attribute__((noinline)) static long syscall_birth(long number, long a, long b, long c, long d,
                                                    long e, long f)
{
    masks_before_raw_birth();
    return syscall_next(number, a, b, c, d, e, f);
}

/* Old headers lack these. */
#define NUMBER_CLONE3 435
#ifdef __x86_64__
#define NUMBER_EXECVEAT 322
#else
#define NUMBER_EXECVEAT 281
#endif

long syscall_hook(long number, long a, long b, long c, long d, long e, long f)
{
    switch (__builtin_expect(number, SYS_futex)) {
    case SYS_sched_setaffinity:
    case SYS_sched_getaffinity:
        return syscall_affinity(number, a, b, c, CALLER);
#ifdef SYS_fork
    case SYS_fork:
#endif
    case SYS_clone:
    case NUMBER_CLONE3:
    case SYS_execve:
    case NUMBER_EXECVEAT:
        return syscall_birth(number, a, b, c, d, e, f);
    case SYS_futex:
    default:
        return syscall_next(number, a, b, c, d, e, f);
    }
}
