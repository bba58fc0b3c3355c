/* build: -fopenmp -ldl */
/* Works in OpenMP's pool and in that of the BLAS that $BLAS names, as its arguments say. It checks
 * every result. UNTIL is a number of steps, or a file that is to appear.
 *
 *   gemm=UNTIL, loop=UNTIL   products of matrices; short OpenMP loops
 *   both=UNTIL               the two in turn
 *   each=UNTIL               products of matrices on each thread of one OpenMP region
 *   kept=UNTIL               products, between the regions of libthreadprivate.so, which it loads
 *   busy=UNTIL, idle=FILE    works on one thread; sleeps
 *   poll=UNTIL               yields the CPU
 *   size=N                   of the matrices
 *   count=N                  multiplies until OpenBLAS's own variable holds N
 *   team=yes|no              multiplies until other threads help, or do not
 *   team                     multiplies once, and prints whether they did
 *   sleeps=yes|no            runs regions until OpenMP's threads sleep in a short gap, or do not
 *   barriers=yes|no          the same at the barriers of one region, and removes `lowered` in it
 *   get, set=N               OpenBLAS's getter and setter; blocktime prints LLVM OpenMP's
 *   where                    prints the file and the name that dladdr() gives for dgemm_
 *   limit                    allows itself 32 MiB more than it has
 *   has_pool                 expects OpenBLAS to have started its threads
 *   reload                   unloads the BLAS, and loads it again
 *   touch=FILE, remove=FILE, nice=N, pin=CPU, undumpable, elapsed
 *   threads=N [ ... ]        so many threads run the block; forks=N likewise
 *   join                     waits for them, as the end of a block does */
#include <dlfcn.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "self.h"

#define LOOP_SIZE 4096
#define GAPS 40

int omp_get_thread_num(void);

struct actor {
    int size;
    double *ones, *product;
    pthread_t threads[64];
    int thread_count, fork_count;
};

static void *blas;
static void (*dgemm)(const char *, const char *, int *, int *, int *, double *, double *, int *,
                     double *, int *, double *, double *, int *);
static double start;

static void *block_run(void *words);

static void expect(bool holds, const char *what)
{
    if (!holds) {
        fprintf(stderr, "pools: %s\n", what);
        _exit(1);
    }
}

/* As long as the tests' own wait_for. */
static void alarm_set(void)
{
    const char *seconds = getenv("WAIT_SECONDS");
    alarm(seconds ? (unsigned)atoi(seconds) : 60);
}

static void *blas_symbol(const char *name)
{
    void *symbol = blas ? dlsym(blas, name) : NULL;
    expect(symbol, name);
    return symbol;
}

static void blas_load(void)
{
    blas = dlopen(getenv("BLAS"), RTLD_LAZY);
    dgemm = (__typeof__(dgemm))blas_symbol("dgemm_");
}

static void gemm(struct actor *actor)
{
    int size = actor->size;
    size_t cells = (size_t)size * (size_t)size;
    if (!actor->ones) {
        actor->ones = malloc(cells * sizeof(double));
        actor->product = malloc(cells * sizeof(double));
        for (size_t at = 0; at < cells; at++)
            actor->ones[at] = 1;
    }
    for (size_t at = 0; at < cells; at += 61)
        actor->product[at] = 1;
    dgemm("N", "N", &size, &size, &size, &(double){2}, actor->ones, &size, actor->ones, &size,
          &(double){0}, actor->product, &size);
    for (size_t at = 0; at < cells; at += 61)
        expect(actor->product[at] == 2 * size, "a product is wrong");
}

static void loop(struct actor *actor)
{
    (void)actor;
    long sum = 0;
#pragma omp parallel for reduction(+ : sum)
    for (int at = 0; at < LOOP_SIZE; at++)
        sum += at % 8 + (volatile int){0};
    expect(sum == LOOP_SIZE / 8 * 28L, "a sum is wrong");
}

static void both(struct actor *actor)
{
    gemm(actor);
    loop(actor);
}

static void kept(struct actor *actor)
{
    void *library = dlopen("libthreadprivate.so", RTLD_NOW);
    expect(library, dlerror());
    expect(((bool (*)(void))dlsym(library, "region_finds_its_data"))(),
           "threadprivate data is lost");
    gemm(actor);
}

static void busy(struct actor *actor)
{
    (void)actor;
    spin_briefly();
}

static void poll_once(struct actor *actor)
{
    (void)actor;
    sched_yield();
}

static void repeat(struct actor *actor, void (*step)(struct actor *), const char *until)
{
    long steps = atol(until);
    for (long done = 0; steps ? done < steps : done % 8 || access(until, F_OK) != 0; done++)
        step(actor);
}

static void team_multiplies(int size, const char *until)
{
#pragma omp parallel
    {
        struct actor own = {.size = size};
        repeat(&own, gemm, until);
        free(own.ones);
        free(own.product);
    }
}

static bool team_helps(struct actor *actor, double seconds)
{
    double all = seconds_of(CLOCK_PROCESS_CPUTIME_ID), own = seconds_of(CLOCK_THREAD_CPUTIME_ID);
    do
        gemm(actor);
    while (seconds_of(CLOCK_THREAD_CPUTIME_ID) - own < seconds);
    own = seconds_of(CLOCK_THREAD_CPUTIME_ID) - own;
    return seconds_of(CLOCK_PROCESS_CPUTIME_ID) - all > 1.1 * own;
}

static long own_sleeps(void)
{
    struct rusage usage;
    getrusage(RUSAGE_THREAD, &usage);
    return usage.ru_nvcsw;
}

static void gap(void)
{
    for (double end = now() + 150e-6; now() < end;)
        continue;
}

static bool sleeps_between_regions(void)
{
    long before = 0, after = 0;
    for (int step = 0; step <= GAPS; step++) {
        gap();
#pragma omp parallel num_threads(2)
        if (omp_get_thread_num() == 1)
            *(step ? &after : &before) = own_sleeps();
    }
    return after - before > GAPS / 2;
}

static void barriers_until(bool should_sleep)
{
    bool sleeps = !should_sleep;
#pragma omp parallel num_threads(2)
    for (unlink("lowered"); sleeps != should_sleep;) {
        long before = own_sleeps();
        for (int step = 0; step < GAPS; step++) {
            if (omp_get_thread_num() == 0)
                gap();
#pragma omp barrier
        }
        if (omp_get_thread_num() == 1)
            sleeps = own_sleeps() - before > GAPS / 2;
#pragma omp barrier
    }
}

static void where_print(void)
{
    Dl_info info;
    expect(dladdr(blas_symbol("dgemm_"), &info), "dladdr failed");
    dprintf(1, "%s %s\n", strrchr(info.dli_fname, '/') + 1, info.dli_sname);
}

static void memory_limit(void)
{
    char sizes[128] = "";
    int file = open("/proc/self/statm", O_RDONLY);
    expect(read(file, sizes, sizeof sizes - 1) > 0, "statm cannot be read");
    close(file);
    rlim_t most = (rlim_t)(atol(sizes) * sysconf(_SC_PAGESIZE) + (32 << 20));
    expect(setrlimit(RLIMIT_AS, &(struct rlimit){most, most}) == 0, "setrlimit failed");
}

static void actor_join(struct actor *actor)
{
    while (actor->thread_count > 0)
        pthread_join(actor->threads[--actor->thread_count], NULL);
    for (int status; actor->fork_count > 0; actor->fork_count--)
        expect(wait(&status) > 0 && status == 0, "a child failed");
}

static void actor_resize(struct actor *actor, int size)
{
    free(actor->ones);
    free(actor->product);
    actor->ones = actor->product = NULL;
    actor->size = size;
}

static void forks_start(struct actor *actor, int count, char **block)
{
    for (; count > 0; count--, actor->fork_count++) {
        if (fork() == 0) {
            alarm_set();
            exit(block_run(block) != NULL);
        }
    }
}

static bool work_run(struct actor *actor, const char *key, const char *value)
{
    bool yes = !strcmp(value, "yes");
    if (!strcmp(key, "gemm") || !strcmp(key, "both"))
        repeat(actor, *key == 'g' ? gemm : both, value);
    else if (!strcmp(key, "loop") || !strcmp(key, "busy"))
        repeat(actor, *key == 'l' ? loop : busy, value);
    else if (!strcmp(key, "each"))
        team_multiplies(actor->size, value);
    else if (!strcmp(key, "kept"))
        repeat(actor, kept, value);
    else if (!strcmp(key, "poll"))
        repeat(actor, poll_once, value);
    else if (!strcmp(key, "idle"))
        while (access(value, F_OK) != 0)
            usleep(20000);
    else if (!strcmp(key, "count"))
        while (*(volatile int *)blas_symbol("blas_cpu_number") != atoi(value))
            gemm(actor);
    else if (!strcmp(key, "team") && !*value)
        dprintf(1, "team %s\n", team_helps(actor, 0) ? "yes" : "no");
    else if (!strcmp(key, "team"))
        while (team_helps(actor, 0.04) != yes)
            continue;
    else if (!strcmp(key, "sleeps"))
        while (sleeps_between_regions() != yes)
            continue;
    else if (!strcmp(key, "barriers"))
        barriers_until(yes);
    else
        return false;
    return true;
}

static bool library_run(const char *key, int number)
{
    if (!strcmp(key, "get"))
        dprintf(1, "%d\n", ((int (*)(void))blas_symbol("openblas_get_num_threads"))());
    else if (!strcmp(key, "set"))
        ((void (*)(int))blas_symbol("openblas_set_num_threads"))(number);
    else if (!strcmp(key, "blocktime"))
        dprintf(1, "%d\n", ((int (*)(void))dlsym(RTLD_DEFAULT, "kmp_get_blocktime"))());
    else if (!strcmp(key, "has_pool"))
        expect(*(int *)blas_symbol("blas_server_avail"), "the pool has not started");
    else if (!strcmp(key, "where"))
        where_print();
    else if (!strcmp(key, "reload") && dlclose(blas) == 0)
        blas_load();
    else
        return false;
    return true;
}

static void word_run(struct actor *actor, char **words)
{
    char key[16] = "";
    size_t length = strcspn(*words, "=");
    const char *value = *words + length + ((*words)[length] == '=');
    int number = atoi(value);
    memcpy(key, *words, length < sizeof key ? length : 0);
    if (work_run(actor, key, value) || library_run(key, number))
        return;
    if (!strcmp(key, "size"))
        actor_resize(actor, number);
    else if (!strcmp(key, "touch"))
        close(creat(value, 0644));
    else if (!strcmp(key, "remove"))
        unlink(value);
    else if (!strcmp(key, "limit"))
        memory_limit();
    else if (!strcmp(key, "undumpable"))
        prctl(PR_SET_DUMPABLE, 0);
    else if (!strcmp(key, "nice"))
        setpriority(PRIO_PROCESS, 0, number);
    else if (!strcmp(key, "pin"))
        sched_setaffinity(0, sizeof(cpu_set_t), &(cpu_set_t){{1UL << number}});
    else if (!strcmp(key, "elapsed"))
        dprintf(1, "elapsed=%.4f\n", now() - start);
    else if (!strcmp(key, "threads"))
        while (number-- > 0)
            pthread_create(&actor->threads[actor->thread_count++], NULL, block_run, words + 2);
    else if (!strcmp(key, "forks"))
        forks_start(actor, number, words + 2);
    else if (!strcmp(key, "join"))
        actor_join(actor);
    else
        expect(false, *words);
}

static void *block_run(void *words)
{
    struct actor actor = {.size = 200};
    int depth = 0;
    for (char **word = words; *word && depth >= 0; word++) {
        if (**word == '[' || **word == ']')
            depth += **word == '[' ? 1 : -1;
        else if (depth == 0)
            word_run(&actor, word);
    }
    actor_join(&actor);
    actor_resize(&actor, 0);
    return NULL;
}

int main(int count, char **arguments)
{
    alarm_set();
    if (getenv("BLAS"))
        blas_load();
    start = now();
    return count < 2 || block_run(arguments + 1) != NULL;
}
