/* build: -fopenmp */
/* Takes the steps in its arguments, to show what size OpenMP teams get:
 *
 *   show       print the size of a team, whose sum must be right
 *   thread     the same from a new thread
 *   set N      omp_set_num_threads(N)
 *   variables  print the OMP_ variables in environ, and getenv's OMP_NUM_THREADS
 *   fork N     leave the other steps to N forked children, which stay until all have finished
 *   spawn N    the same with new images
 *   busy N     keep N threads spinning until the forks are done, and work for 3 ms before each
 *   idle N     start N children like those, which do nothing for over a second */
#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <spawn.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "self.h"

#define CHILDREN_MAX 16

void omp_set_num_threads(int count);

static pid_t children[CHILDREN_MAX];
static int child_count;
static atomic_int is_busy;

static void *show(void *unused)
{
    int size = 0;
    int sum = 0;
#pragma omp parallel reduction(+ : size, sum)
    {
        size++;
#pragma omp for
        for (int number = 1; number <= 1000; number++)
            sum += number;
    }
    printf("%d\n", sum == 500500 ? size : -1);
    return unused;
}

static void show_variables(void)
{
    for (char **entry = environ; *entry; entry++)
        if (strncmp(*entry, "OMP_", 4) == 0)
            puts(*entry);
    puts(getenv("OMP_NUM_THREADS") ? getenv("OMP_NUM_THREADS") : "unset");
}

static void spawn(int count, char **arguments)
{
    arguments[0] = program_invocation_name;
    arguments[1] = "child";
    while (count--)
        if (posix_spawn(&children[child_count++], arguments[0], NULL, NULL, arguments, environ))
            exit(1);
}

static void wait_until_stopped(int first)
{
    for (int status, at = first; at < child_count; at++)
        if (waitpid(children[at], &status, WUNTRACED) < 0 || !WIFSTOPPED(status))
            exit(1);
}

static void *spin(void *unused)
{
    while (is_busy)
        continue;
    return unused;
}

/* True in a child. */
static int fork_children(int count)
{
    while (count--) {
        for (double end = thread_cpu_ms() + 3; is_busy && thread_cpu_ms() < end;)
            continue;
        if ((children[child_count++] = fork()) == 0)
            return 1;
    }
    is_busy = 0;
    return 0;
}

int main(int count, char **steps)
{
    int is_child = 0;
    int idle = 0;
    setvbuf(stdout, NULL, _IOLBF, 0);
    for (int at = 1; at < count; at++) {
        const char *step = steps[at];
        pthread_t thread;
        if (strcmp(step, "child") == 0) {
            is_child = 1;
        } else if (strcmp(step, "show") == 0) {
            show(NULL);
        } else if (strcmp(step, "thread") == 0) {
            pthread_create(&thread, NULL, show, NULL);
            pthread_join(thread, NULL);
        } else if (strcmp(step, "set") == 0) {
            omp_set_num_threads(atoi(steps[++at]));
        } else if (strcmp(step, "busy") == 0) {
            is_busy = 1;
            for (int left = atoi(steps[++at]); left--;)
                pthread_create(&thread, NULL, spin, NULL);
        } else if (strcmp(step, "variables") == 0) {
            show_variables();
        } else if (strcmp(step, "idle") == 0) {
            spawn(idle = atoi(steps[++at]), (char *[3]){NULL});
            wait_until_stopped(0);
            usleep(1100000);
        } else if (strcmp(step, "fork") == 0 && fork_children(atoi(steps[++at]))) {
            is_child = 1;
            child_count = 0;
        } else {
            if (strcmp(step, "spawn") == 0)
                spawn(atoi(steps[at + 1]), &steps[at]);
            break;
        }
    }
    wait_until_stopped(idle);
    while (child_count--)
        kill(children[child_count], SIGKILL);
    return is_child ? raise(SIGSTOP) : 0;
}
