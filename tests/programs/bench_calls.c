/* bench_calls WORK COUNT [BATCHES]: repeats one call that the shim hooks, and prints the seconds
 * for each, in the fastest batch. */
/* build: -lm */
#include <err.h>
#include <linux/futex.h>
#include <math.h>
#include <pthread.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "self.h"

#define SECONDS_MOST 1.0

static cpu_set_t launch_mask;

static void set_affinity(void)
{
    if (sched_setaffinity(0, sizeof launch_mask, &launch_mask) != 0)
        err(1, "sched_setaffinity");
}

static void *do_nothing(void *argument)
{
    return argument;
}

static void create_and_join(void)
{
    pthread_t thread;
    if (pthread_create(&thread, NULL, do_nothing, NULL) != 0 || pthread_join(thread, NULL) != 0)
        errx(1, "cannot run a thread");
}

static void wait_for(pid_t child)
{
    int status;
    if (child < 0 || waitpid(child, &status, 0) != child || status != 0)
        errx(1, "a child failed");
}

static void fork_and_wait(void)
{
    pid_t child = fork();
    if (child == 0)
        _exit(0);
    wait_for(child);
}

static void fork_exec_and_wait(void)
{
    pid_t child = fork();
    if (child == 0) {
        execl("/bin/true", "true", (char *)NULL);
        _exit(127);
    }
    wait_for(child);
}

static void wake_futex(void)
{
    static int word;
    syscall(SYS_futex, &word, FUTEX_WAKE_PRIVATE, 1, NULL, NULL, 0);
}

/* The mean, over fewer calls where a tool makes them very slow. */
static double seconds_each(void (*run)(void), long count)
{
    long done = 0;
    double start = now();
    for (long until = 1; done < count && now() < start + SECONDS_MOST; until *= 2)
        for (; done < until && done < count; done++)
            run();
    return (now() - start) / (double)done;
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*run)(void);
    } works[] = {{"affinity", set_affinity},
                 {"thread", create_and_join},
                 {"fork", fork_and_wait},
                 {"exec", fork_exec_and_wait},
                 {"futex", wake_futex}};

    sched_getaffinity(0, sizeof launch_mask, &launch_mask);
    for (size_t at = 0; argc >= 3 && at < sizeof works / sizeof *works; at++) {
        if (strcmp(argv[1], works[at].name) != 0)
            continue;
        long count = atol(argv[2]);
        /* Starting a job is measured on its own. */
        works[at].run();
        usleep(20000);
        double best = seconds_each(works[at].run, count);
        for (long batches = argc > 3 ? atol(argv[3]) : 1; batches > 1; batches--)
            best = fmin(best, seconds_each(works[at].run, count));
        printf("elapsed=%.12f\n", best);
        return 0;
    }
    errx(2, "usage: bench_calls affinity|thread|fork|exec|futex COUNT [BATCHES]");
}
