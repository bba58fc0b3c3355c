/* activity [--orphan] KIND[*COUNT]...: a thread named after each kind does that until the program
 * is killed, or until a file called "stop" appears. Once all have begun, the pid is in the file
 * "ready". */
#include <poll.h>
#include <pthread.h>
#include <sched.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

static volatile int never;
static int idle_pipe[2];
static pthread_barrier_t begun;

static void work(void)
{
    for (volatile double sum = 1; !never;)
        sum = sum * 0.999 + 1;
}

/* As short a loop as `watch`, but work. */
static void chase(void)
{
    static void *volatile ring = (void *)&ring;
    for (void *volatile *link = &ring; link;)
        link = *link;
}

static void spin(void)
{
    while (!never)
#ifdef __x86_64__
        __builtin_ia32_pause();
#else
        __asm__ volatile("isb");
#endif
}

static void watch(void)
{
    while (!never)
        continue;
}

static void yield(void)
{
    while (!never)
        sched_yield();
}

static void check(void)
{
    while (!never)
        poll(&(struct pollfd){.fd = idle_pipe[0], .events = POLLIN}, 1, 0);
}

/* Work that is mostly the kernel's. */
static void fault(void)
{
    size_t size = 64 << 20;
    char *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    for (; memory != MAP_FAILED && !never; madvise(memory, size, MADV_DONTNEED))
        memset(memory, 1, size);
}

/* Work on memory that it touched first. */
static void touch(void)
{
    size_t size = 32 << 20;
    for (volatile char *memory = malloc(size); memory && !never;)
        for (size_t at = 0; at < size; at += 4096)
            memory[at]++;
}

static long microseconds_now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec * 1000000 + time.tv_nsec / 1000;
}

/* Work in bursts, as in a pool that waits passively. */
static void nap(void)
{
    for (; !never; usleep(50))
        for (long until = microseconds_now() + 200; microseconds_now() < until;)
            continue;
}

static void tick(void)
{
    while (!never)
        usleep(100000);
}

static void timer(void)
{
    sleep(100000);
}

static void lock(void)
{
    pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
    pthread_cond_t condition = PTHREAD_COND_INITIALIZER;
    pthread_mutex_lock(&mutex);
    while (!never)
        pthread_cond_wait(&condition, &mutex);
}

static void input(void)
{
    char byte;
    never = read(idle_pipe[0], &byte, 1) > 0;
}

static void child(void)
{
    pid_t pid = fork();
    if (pid == 0) {
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        lock();
    }
    waitpid(pid, NULL, 0);
}

static void brief(void)
{
    while (access("leave", F_OK) != 0)
        usleep(10000);
}

static const struct kind {
    const char *name;
    void (*run)(void);
} kinds[] = {
    {"work", work},   {"chase", chase}, {"spin", spin},   {"watch", watch},
    {"yield", yield}, {"check", check}, {"fault", fault}, {"touch", touch},
    {"tick", tick},   {"timer", timer}, {"lock", lock},   {"input", input},
    {"child", child}, {"brief", brief}, {"nap", nap},     {NULL, NULL},
};

static void *thread_run(void *argument)
{
    const struct kind *kind = argument;
    prctl(PR_SET_NAME, kind->name);
    pthread_barrier_wait(&begun);
    kind->run();
    return NULL;
}

static int count_of(const char *word)
{
    return strchr(word, '*') ? atoi(strchr(word, '*') + 1) : 1;
}

/* Words that are no kind, such as a made-up secret, start nothing. */
static const struct kind *kind_of(const char *word)
{
    for (const struct kind *kind = kinds; kind->name; kind++)
        if (strcspn(word, "*") == strlen(kind->name) &&
            strncmp(word, kind->name, strlen(kind->name)) == 0)
            return kind;
    return NULL;
}

int main(int count, char **words)
{
    if (count > 1 && strcmp(words[1], "--orphan") == 0 && fork() != 0)
        return 0;
    unsigned threads = 1;
    for (int at = 1; at < count; at++)
        threads += kind_of(words[at]) ? (unsigned)count_of(words[at]) : 0;
    pthread_barrier_init(&begun, NULL, threads);
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, 256 << 10);
    if (pipe(idle_pipe) != 0)
        return 1;
    for (int at = 1; at < count; at++)
        for (int left = kind_of(words[at]) ? count_of(words[at]) : 0; left > 0; left--)
            if (pthread_create(&(pthread_t){0}, &attributes, thread_run,
                               (void *)kind_of(words[at])))
                return 1;
    pthread_barrier_wait(&begun);

    FILE *ready = fopen("ready", "w");
    if (!ready || fprintf(ready, "%d\n", getpid()) < 0 || fclose(ready) != 0)
        return 1;
    while (access("stop", F_OK) != 0)
        usleep(20000);
    return 0;
}
