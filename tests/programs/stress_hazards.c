/* stress_hazards CASE COUNT: hooks called where little is safe. */
#include <dlfcn.h>
#include <limits.h>
#include <signal.h>
#include <stdbool.h>
#include <sys/time.h>

#include "tests/programs/stress.h"

static void *set_mask(void *argument)
{
    mask_set_and_read_back();
    return argument;
}

static void *fork_often(void *count)
{
    for (long round = 0; round < (long)count; round++)
        child_finish(child_begin(set_mask, round), round);
    return count;
}

static void *create_often(void *count)
{
    for (long round = 0; round < 4 * (long)count; round++)
        thread_finish(thread_begin(set_mask, round, 0), round);
    return count;
}

static void *set_often(void *count)
{
    for (long round = 0; round < 40 * (long)count; round++)
        mask_set_and_read_back();
    return count;
}

static void *load_often(void *count)
{
    for (long round = 0; round < 2 * (long)count; round++) {
        void *plugin = dlopen(getenv("STRESS_PLUGIN"), RTLD_NOW);

        expect(plugin);
        expect(*(int *)dlsym(plugin, "plugin_masks") == 2);
        expect(*(int *)dlsym(plugin, "plugin_threads") == 1);
        expect(dlclose(plugin) == 0);
        __atomic_add_fetch(&tally->masks, 2, __ATOMIC_RELAXED);
        tally_add(threads);
    }
    return count;
}

static void everything(long count)
{
    void *(*const runs[])(void *) = {fork_often,   fork_often, fork_often, fork_often, create_often,
                                     create_often, set_often,  set_often,  load_often};
    pthread_t threads[sizeof runs / sizeof *runs];

    for (size_t index = 0; index < sizeof runs / sizeof *runs; index++)
        threads[index] = thread_begin(runs[index], count, 0);
    for (size_t index = 0; index < sizeof runs / sizeof *runs; index++)
        thread_finish(threads[index], count);
}

static volatile sig_atomic_t handler_may_fork;
static long signals_handled;

static void on_alarm(int signal)
{
    cpu_set_t mask[MASK_SETS];
    int saved = errno;

    errno = EDOM;
    mask_set(mask);
    expect(sched_getaffinity(0, MASK_SIZE, mask) == 0 && errno == EDOM);
    if (handler_may_fork && draw(32) == 0)
        child_finish(child_begin(set_mask, signal), signal);
    __atomic_add_fetch(&signals_handled, 1, __ATOMIC_RELAXED);
    errno = saved;
}

/* Interrupts hooks with hooks. Each alarm is set after the last, so slow handlers starve nothing.
 */
static void interrupt(long count, bool with_threads)
{
    cpu_set_t mask[MASK_SETS];

    for (long round = 0; round < count; round++) {
        long before = __atomic_load_n(&signals_handled, __ATOMIC_RELAXED);

        expect(setitimer(ITIMER_REAL, &(struct itimerval){.it_value.tv_usec = 1 + draw(40)},
                         NULL) == 0);
        while (__atomic_load_n(&signals_handled, __ATOMIC_RELAXED) == before) {
            if (with_threads)
                thread_finish(thread_begin(thread_echo, round, 0), round);
            else
                mask_set(mask);
        }
    }
}

static void signals(long count)
{
    stack_t stack = {.ss_sp = malloc(SIGSTKSZ), .ss_size = SIGSTKSZ};
    struct sigaction action = {.sa_handler = on_alarm, .sa_flags = SA_ONSTACK};

    expect(sigaltstack(&stack, NULL) == 0 && sigaction(SIGALRM, &action, NULL) == 0);
    /* glibc's own fork is safe in a handler only until there are threads. */
    handler_may_fork = 1;
    interrupt(count, false);
    handler_may_fork = 0;
    interrupt(count / 10, true);
}

static void *use_every_hook(void *round)
{
    mask_set_and_read_back();
    expect(sysconf(_SC_NPROCESSORS_ONLN) > 0);
    expect(pthread_setname_np(pthread_self(), "small") == 0);
    thread_finish(thread_begin(set_mask, 1, PTHREAD_STACK_MIN), 1);
    child_finish(child_begin(set_mask, 2), 2);
    return round;
}

static void small_stacks(long count)
{
    for (long round = 0; round < count; round++)
        thread_finish(thread_begin(use_every_hook, round, PTHREAD_STACK_MIN), round);
}

int main(int argc, char **argv)
{
    static const struct stress_case cases[] = {
        {"everything", everything}, {"signals", signals}, {"small-stacks", small_stacks}, {0}};
    return stress_main(cases, argc, argv);
}
