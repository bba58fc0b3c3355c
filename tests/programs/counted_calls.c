/* counted_calls COUNTER STEP...: sets its mask, and keeps the number of calls that have returned in
 * the file COUNTER, as 8 bytes. A step is a number of calls, or one of the words below. */
#include <assert.h>
#include <fcntl.h>
#include <sched.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#define is(name) (strcmp(step, name) == 0)

static void limit(int resource, rlim_t value)
{
    assert(setrlimit(resource, &(struct rlimit){value, value}) == 0);
}

/* SIGKILL, from a timer that can strike at any instruction. */
static void die_after(long microseconds)
{
    struct sigevent event = {.sigev_notify = SIGEV_SIGNAL, .sigev_signo = SIGKILL};
    struct itimerspec when = {.it_value = {0, microseconds * 1000}};
    int timer;
    assert(syscall(SYS_timer_create, CLOCK_MONOTONIC, &event, &timer) == 0);
    assert(syscall(SYS_timer_settime, timer, 0, &when, NULL) == 0);
}

static void take_step(const char *step)
{
    if (is("await")) {
        assert(mkdir("waiting", 0777) == 0);
        while (rmdir("go") != 0)
            usleep(5000);
    } else if (is("crash")) {
        limit(RLIMIT_CORE, 0);
        raise(SIGSEGV);
    } else if (is("hoard")) {
        assert(mmap(NULL, 1 << 28, PROT_READ | PROT_WRITE,
                    MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1, 0) != MAP_FAILED);
    } else if (is("peak")) {
        static char status[8192];
        assert(read(open("/proc/self/status", O_RDONLY), status, sizeof status - 1) > 0);
        printf("%ld\n", atol(strstr(status, "VmPeak:") + 7));
    } else if (is("_exit")) {
        _exit(0);
    } else if (is("no_descriptors")) {
        limit(RLIMIT_NOFILE, 0);
    } else if (is("no_memory")) {
        limit(RLIMIT_AS, 0);
    } else if (strncmp(step, "die_after=", 10) == 0) {
        die_after(atol(step + 10));
    } else {
        assert(strspn(step, "0123456789") == strlen(step));
    }
}

int main(int count, char **arguments)
{
    int file = open(arguments[1], O_RDWR | O_CREAT | O_TRUNC, 0666);
    assert(count > 2 && ftruncate(file, 8) == 0);
    volatile uint64_t *returned = mmap(NULL, 8, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
    cpu_set_t mask;
    assert(returned != MAP_FAILED && sched_getaffinity(0, sizeof mask, &mask) == 0);
    for (char **step = arguments + 2; *step; step++) {
        take_step(*step);
        for (long calls = atol(*step); calls > 0; calls--) {
            assert(sched_setaffinity(0, sizeof mask, &mask) == 0);
            ++*returned;
        }
    }
    return 0;
}
