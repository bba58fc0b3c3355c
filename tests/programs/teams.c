/* Runs short parallel loops on real OpenMP runtimes in turn: teams MODE SECONDS LIBRARY...
 *
 * alone    in this process
 * locked   the same, but one thread at a time
 * nested   in two forked workers
 * forked   once here, and then in a forked child, which is killed if it takes too long
 * resting  once here, and then sleeps */
#include <dlfcn.h>
#include <err.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "self.h"

#define RUNTIMES_MAX 4

static void (*parallels[RUNTIMES_MAX])(void (*body)(void *), void *data, unsigned threads,
                                       unsigned flags);
static int runtime_count;
static pthread_mutex_t *lock;

static void body(void *data)
{
    volatile double sum = 1;
    (void)data;
    if (lock)
        pthread_mutex_lock(lock);
    /* A turn must outlast a wake-up, which takes milliseconds on a busy hypervisor. */
    for (int step = 0; step < (lock ? 6000000 : 30000); step++)
        sum = sum * 0.999 + step;
    if (lock)
        pthread_mutex_unlock(lock);
}

static void loops_run(double seconds)
{
    double deadline = now() + seconds;
    do
        for (int index = 0; index < runtime_count; index++)
            parallels[index](body, NULL, 0, 0);
    while (now() < deadline);
}

static void child_run(double seconds, double limit_s)
{
    if (fork() != 0)
        return;
    alarm((unsigned)limit_s);
    loops_run(seconds);
    _exit(0);
}

int main(int argc, char **argv)
{
    if (argc < 4 || argc > 3 + RUNTIMES_MAX)
        errx(2, "usage: teams alone|locked|nested|forked|resting SECONDS LIBRARY...");
    const char *mode = argv[1];
    double seconds = atof(argv[2]);
    for (char **name = argv + 3; *name; name++) {
        void *runtime = dlopen(*name, RTLD_NOW);
        if (!runtime)
            errx(2, "%s", dlerror());
        parallels[runtime_count++] = dlsym(runtime, "GOMP_parallel");
    }
    static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
    if (strcmp(mode, "locked") == 0)
        lock = &mutex;
    if (strcmp(mode, "nested") == 0) {
        child_run(seconds, 0);
        child_run(seconds, 0);
    } else if (strcmp(mode, "forked") == 0) {
        loops_run(0);
        child_run(seconds, seconds + 1);
    } else if (strcmp(mode, "resting") == 0) {
        loops_run(0);
        usleep((useconds_t)(seconds * 1e6));
    } else {
        loops_run(seconds);
    }
    while (wait(NULL) > 0)
        continue;
    return 0;
}
