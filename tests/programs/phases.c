/* Runs threads that behave as told, phase by phase: phases SECONDS TASK... [then SECONDS TASK...]
 *
 * A task is [fork:]KIND[@CPU], a thread or a forked child, pinned where a CPU is given. Its kind is
 * work, sleep, spin, yield, touch (fills the memory that work reads), gpu or blocking-gpu. */
#include <dlfcn.h>
#include <err.h>
#include <pthread.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "self.h"

#define TASKS_MAX 256
#define MEMORY_SIZE (64 << 20)

static double deadline;
static volatile unsigned char *memory;

static void work(void)
{
    volatile double sum = 1;
    for (int step = 0; step < 200000; step++)
        sum = sum * 0.999 + (memory ? memory[step * 64] : step);
}

static void spin(void)
{
    for (int step = 0; step < 20000; step++) {
#ifdef __aarch64__
        __asm__ volatile("yield");
#else
        __asm__ volatile("pause");
#endif
    }
}

static void yield(void)
{
    for (int step = 0; step < 1000; step++)
        sched_yield();
}

static void doze(void)
{
    usleep(50000);
}

static void touch(void)
{
    if (!memory)
        memory = memset(malloc(MEMORY_SIZE), 1, MEMORY_SIZE);
}

static void *driver_function(const char *name)
{
    void *driver = dlopen("libcuda.so", RTLD_NOW);
    if (!driver)
        errx(2, "%s", dlerror());
    return dlsym(driver, name);
}

static void gpu(void)
{
    ((int (*)(void))driver_function("cuCtxSynchronize"))();
}

static void blocking_gpu(void)
{
    ((int (*)(unsigned))driver_function("cuCtxSetFlags"))(4);
    gpu();
}

static const struct {
    const char *name;
    void (*step)(void);
} kinds[] = {
    {"work", work},
    {"sleep", doze},
    {"spin", spin},
    {"yield", yield},
    {"touch", touch},
    {"gpu", gpu},
    {"blocking-gpu", blocking_gpu},
};

static void *task_run(void *argument)
{
    const char *task = argument;
    size_t length = strcspn(task, "@");
    if (task[length]) {
        cpu_set_t cpus;
        CPU_ZERO(&cpus);
        CPU_SET(atoi(task + length + 1), &cpus);
        if (sched_setaffinity(0, sizeof cpus, &cpus) != 0)
            warn("%s", task);
    }
    for (size_t index = 0; index < sizeof kinds / sizeof *kinds; index++) {
        if (strlen(kinds[index].name) == length && strncmp(kinds[index].name, task, length) == 0) {
            do
                kinds[index].step();
            while (now() < deadline);
            return NULL;
        }
    }
    errx(2, "unknown task: %s", task);
}

/* Returns the word after the phase. */
static char **phase_run(char **words)
{
    pthread_t threads[TASKS_MAX];
    int count = 0;
    deadline = now() + atof(*words++);
    for (; *words && strcmp(*words, "then") != 0 && count < TASKS_MAX; words++) {
        if (strncmp(*words, "fork:", 5) != 0) {
            if (pthread_create(&threads[count++], NULL, task_run, *words) != 0)
                errx(1, "cannot start thread %d", count);
        } else if (fork() == 0) {
            task_run(*words + 5);
            _exit(0);
        }
    }
    while (count > 0)
        pthread_join(threads[--count], NULL);
    while (wait(NULL) > 0)
        continue;
    return *words ? words + 1 : words;
}

int main(int argc, char **argv)
{
    if (argc < 3)
        errx(2, "usage: phases SECONDS TASK... [then SECONDS TASK...]");
    for (char **words = argv + 1; *words;)
        words = phase_run(words);
    return 0;
}
