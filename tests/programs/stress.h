/* What the stress programs share: calls that check their own result and are tallied over the whole
 * process tree. A program ends by printing the events that its trace must hold. */
#ifndef TESTS_PROGRAMS_STRESS_H
#define TESTS_PROGRAMS_STRESS_H

#include <errno.h>
#include <pthread.h>
#include <sched.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#define MASK_SETS 2 /* 2,048 bits */
#define MASK_SIZE (MASK_SETS * sizeof(cpu_set_t))

#define tally_add(counter) __atomic_add_fetch(&tally->counter, 1, __ATOMIC_RELAXED)
#define expect(condition) \
    ((condition) ? (void)0 : stress_fail(__FILE__ ": not true: " #condition "\n"))

static struct {
    long processes, threads, masks, draws;
} * tally;
static cpu_set_t launch_mask[MASK_SETS];
static uint64_t seed;

/* Safe in a signal handler and on a small stack. */
static inline void stress_fail(const char *line)
{
    _exit(write(STDERR_FILENO, line, strlen(line)) > 0 ? 101 : 102);
}

static inline void *shared_memory(size_t size)
{
    void *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    expect(memory != MAP_FAILED);
    return memory;
}

static inline void stress_begin(void)
{
    const char *chosen = getenv("STRESS_SEED");

    seed = chosen ? strtoull(chosen, NULL, 10) : 1;
    tally = shared_memory(sizeof *tally);
    tally->processes = 1;
    expect(sched_getaffinity(0, MASK_SIZE, launch_mask) == 0);
}

static inline int stress_end(void)
{
    printf("process_exit %ld\nprocess_start %ld\nset_affinity %ld\n", tally->processes,
           tally->processes, tally->masks);
    printf("thread_exit %ld\nthread_start %ld\n", tally->threads, tally->threads);
    return 0;
}

static inline unsigned draw(unsigned limit)
{
    uint64_t mixed = (seed * 0x632be59bd9b4e019U + tally_add(draws)) * 0x9e3779b97f4a7c15U;
    return (unsigned)((mixed ^ mixed >> 29) * 0xbf58476d1ce4e5b9U >> 33) % limit;
}

/* By any route, and now and then to a single CPU. The mask is left in `mask`. */
static inline void mask_set(cpu_set_t mask[MASK_SETS])
{
    unsigned route = draw(3);

    memcpy(mask, launch_mask, MASK_SIZE);
    if (draw(16) == 0) {
        int cpu = 0;
        for (int skip = draw(2); !CPU_ISSET_S(cpu, MASK_SIZE, launch_mask) || skip--;)
            cpu = (cpu + 1) % (8 * MASK_SIZE);
        CPU_ZERO_S(MASK_SIZE, mask);
        CPU_SET_S(cpu, MASK_SIZE, mask);
    }
    tally_add(masks);
    expect(0 == (route == 0   ? sched_setaffinity(0, MASK_SIZE, mask)
                 : route == 1 ? pthread_setaffinity_np(pthread_self(), MASK_SIZE, mask)
                              : syscall(SYS_sched_setaffinity, 0, MASK_SIZE, mask)));
}

static inline void mask_set_and_read_back(void)
{
    cpu_set_t mask[MASK_SETS], told[MASK_SETS];

    mask_set(mask);
    expect(sched_getaffinity(0, MASK_SIZE, told) == 0);
    expect(CPU_EQUAL_S(MASK_SIZE, mask, told));
}

static inline void *thread_echo(void *argument)
{
    return argument;
}

/* A thread must give back its argument. A stack size of 0 is the default. */
static inline pthread_t thread_begin(void *(*run)(void *), long argument, size_t stack_size)
{
    pthread_attr_t attributes;
    pthread_t thread;

    pthread_attr_init(&attributes);
    expect(!stack_size || pthread_attr_setstacksize(&attributes, stack_size) == 0);
    expect(pthread_create(&thread, &attributes, run, (void *)argument) == 0);
    pthread_attr_destroy(&attributes);
    tally_add(threads);
    return thread;
}

static inline void thread_finish(pthread_t thread, long argument)
{
    void *result;
    expect(pthread_join(thread, &result) == 0 && result == (void *)argument);
}

/* The child runs `run`, unless it is NULL, and exits with a status made from the argument. */
static inline pid_t child_begin(void *(*run)(void *), long argument)
{
    pid_t child = fork();

    expect(child >= 0);
    if (child == 0)
        _exit((int)((long)(run ? run : thread_echo)((void *)argument) % 100));
    tally_add(processes);
    return child;
}

static inline void child_finish(pid_t child, long argument)
{
    int status;

    while (waitpid(child, &status, 0) < 0)
        expect(errno == EINTR);
    expect(WIFEXITED(status) && WEXITSTATUS(status) == argument % 100);
}

struct stress_case {
    const char *name;
    void (*run)(long count);
};

/* The command line is CASE COUNT; the table ends with a zeroed row. */
static inline int stress_main(const struct stress_case *cases, int argc, char **argv)
{
    expect(argc == 3);
    while (cases->name && strcmp(cases->name, argv[1]) != 0)
        cases++;
    expect(cases->name);
    stress_begin();
    cases->run(atol(argv[2]));
    expect(wait(NULL) < 0 && errno == ECHILD);
    return stress_end();
}

#endif
