/* stress_steady CASE THREADS: keeps threads busy, and makes rounds of calls until there is a file
 * named `stop`. Each round adds a byte to the file `rounds`. */
#include <fcntl.h>
#include <stdbool.h>

#include "tests/programs/stress.h"

static bool stopping;

static void *work(void *argument)
{
    while (!__atomic_load_n(&stopping, __ATOMIC_RELAXED)) {
        volatile long sum = 0;
        for (long term = 1; term <= 100000; term++)
            sum += term;
        expect(sum == 100000L * 100001 / 2);
    }
    return argument;
}

static void rounds_beside(long count, void (*set_mask)(void))
{
    int rounds = open("rounds", O_WRONLY | O_CREAT, 0666);
    pthread_t *threads = calloc(count, sizeof *threads);

    for (long index = 0; index < count; index++)
        threads[index] = thread_begin(work, index, 0);
    for (long round = 0; access("stop", F_OK) != 0; round++) {
        set_mask();
        thread_finish(thread_begin(thread_echo, round, 0), round);
        child_finish(child_begin(NULL, round), round);
        expect(write(rounds, ".", 1) == 1);
        usleep(10000);
    }
    __atomic_store_n(&stopping, true, __ATOMIC_RELAXED);
    for (long index = 0; index < count; index++)
        thread_finish(threads[index], index);
    free(threads);
}

static void set_launch_mask(void)
{
    tally_add(masks);
    expect(sched_setaffinity(0, MASK_SIZE, launch_mask) == 0);
}

static void steady(long count)
{
    rounds_beside(count, mask_set_and_read_back);
}

/* Asks only for what stays possible while CPUs come and go. */
static void floating(long count)
{
    rounds_beside(count, set_launch_mask);
}

/* On a kernel with 2,048 possible CPUs. Its last one is never online. */
static void set_wide_mask(void)
{
    cpu_set_t mask[MASK_SETS];

    expect(sched_getaffinity(0, sizeof(cpu_set_t), mask) < 0 && errno == EINVAL);
    memcpy(mask, launch_mask, MASK_SIZE);
    CPU_SET_S(8 * MASK_SIZE - 1, MASK_SIZE, mask);
    tally_add(masks);
    expect(sched_setaffinity(0, MASK_SIZE, mask) == 0);
    mask_set_and_read_back();
}

static void wide(long count)
{
    rounds_beside(count, set_wide_mask);
}

int main(int argc, char **argv)
{
    static const struct stress_case cases[] = {
        {"steady", steady}, {"floating", floating}, {"wide", wide}, {0}};
    return stress_main(cases, argc, argv);
}
