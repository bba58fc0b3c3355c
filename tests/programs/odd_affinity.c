/* Affinity calls that are wrong or unusual, and other calls through syscall(). Prints each result,
 * which must be the same under the shim. */
#include <errno.h>
#include <linux/futex.h>
#include <pthread.h>
#include <sched.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#define SHOW(call) \
    (errno = 77, result = (long)(call), printf("%s = %ld, errno %d\n", #call, result, errno))

int main(void)
{
    long result, page = sysconf(_SC_PAGESIZE);
    static unsigned char wide[4096];
    cpu_set_t own, empty = {0};
    char *pages =
        mmap(NULL, 2 * (size_t)page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    cpu_set_t *unreadable = (cpu_set_t *)(pages + page), *at_edge = unreadable - 1;
    mprotect(unreadable, (size_t)page, PROT_NONE);
    int word = 1;

    SHOW(sched_getaffinity(0, sizeof own, &own));
    *at_edge = own;
    SHOW(sched_setaffinity(0, sizeof own, &own));
    SHOW(sched_setaffinity(0, sizeof empty, &empty));
    SHOW(sched_setaffinity(0, 0, &own));
    SHOW(sched_setaffinity(0x7ffffff0, sizeof own, &own));
    SHOW(sched_setaffinity(-5, sizeof own, &own));
    SHOW(syscall(SYS_sched_setaffinity, 0, sizeof own, NULL));
    SHOW(syscall(SYS_sched_setaffinity, 0, sizeof own, unreadable));
    SHOW(syscall(SYS_sched_setaffinity, 0, 100000, at_edge));
    SHOW(pthread_setaffinity_np(pthread_self(), sizeof empty, &empty));
    memcpy(wide, &own, sizeof own);
    SHOW(sched_setaffinity(0, sizeof wide, (cpu_set_t *)wide));

    mprotect(unreadable, (size_t)page, PROT_READ | PROT_WRITE);
    cpu_set_t *across_pages = memcpy((char *)unreadable - 8, &own, sizeof own);
    CPU_SET(1000, across_pages);
    SHOW(sched_setaffinity(0, sizeof empty, across_pages));

    SHOW(sched_getaffinity(0, 3, &own));
    SHOW(sched_getaffinity(0x7ffffff0, sizeof own, &own));
    SHOW(syscall(SYS_sched_getaffinity, 0, sizeof own, NULL));
    SHOW(pthread_getaffinity_np(pthread_self(), 0, &own));
    memset(wide, 0xff, sizeof wide);
    SHOW(syscall(SYS_sched_getaffinity, 0, sizeof wide, wide));
    SHOW(CPU_COUNT_S(sizeof wide, (cpu_set_t *)wide));
    SHOW(sched_getaffinity(getpid(), sizeof wide, (cpu_set_t *)wide));
    SHOW(CPU_COUNT_S(sizeof wide, (cpu_set_t *)wide));

    SHOW(syscall(SYS_futex, &word, FUTEX_WAIT, 0, NULL, NULL, 0));
    SHOW(syscall(SYS_futex, &word, FUTEX_WAKE_BITSET, 1, NULL, NULL, 0));
    SHOW(syscall(SYS_futex, &word, FUTEX_WAKE_BITSET, 1, NULL, NULL, 1));
    SHOW(syscall(SYS_execve, "/missing", (char *[]){"missing", NULL}, environ));
    SHOW(syscall(SYS_getpid) == getpid());
    return 0;
}
