/* Works until it is pinned, and then gives birth by every route. Each newborn prints how many CPUs
 * it really has.
 *
 *   pinned_births FIRST_MASK_PROGRAM */
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include "self.h"

static char *program;

static int real_count(void)
{
    cpu_set_t mask = mask_real();
    return CPU_COUNT(&mask);
}

static void work_until_pinned(void)
{
    while (real_count() != 1)
        spin_briefly();
}

static void *report(void *route)
{
    printf("%s %d\n", (char *)route, real_count());
    return NULL;
}

static int clone_child(void *route)
{
    return report(route) != NULL;
}

static void finish_child(long child, char *route)
{
    if (child == 0)
        _exit(clone_child(route));
    waitpid((pid_t)child, NULL, 0);
    work_until_pinned();
}

static void run_shell(const char *route)
{
    char command[4200];
    snprintf(command, sizeof command, "exec '%s' %s", program, route);
    if (route[0] == 's' ? system(command) : pclose(popen(command, "w")))
        exit(1);
    work_until_pinned();
}

int main(int count, char **arguments)
{
    static _Alignas(16) char stack[65536];
    pthread_t thread;
    pid_t child;
    program = arguments[count - 1];
    setvbuf(stdout, NULL, _IONBF, 0);
    alarm(120);
    work_until_pinned();

    pthread_create(&thread, NULL, report, "pthread_create");
    pthread_join(thread, NULL);
    work_until_pinned();
    finish_child(fork(), "fork");
    finish_child(clone(clone_child, stack + sizeof stack, SIGCHLD, "clone"), "");
    posix_spawn(&child, program, NULL, NULL, (char *[]){program, "posix_spawn", NULL}, environ);
    finish_child(child, "");
    child = vfork();
    if (child == 0) {
        execl(program, program, "vfork", NULL);
        _exit(1);
    }
    finish_child(child, "");
    run_shell("system");
    run_shell("popen");
    finish_child(syscall(SYS_clone, SIGCHLD, 0, 0, 0, 0), "syscall");
    execl(program, program, "exec", NULL);
    return 1;
}
