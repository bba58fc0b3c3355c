/* process_routes ROUTE: makes or ends a process by that route, and checks what the call gave. */
/* build: -lutil */
#include <assert.h>
#include <errno.h>
#include <fcntl.h>
#include <pty.h>
#include <sched.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#define CODE 7
#define is(name) (strcmp(route, name) == 0)

int execveat(int, const char *, char *const[], char *const[], int) __attribute__((weak));

static const char *route;
static char *leaf[] = {NULL, "leaf", NULL};
static _Alignas(16) char stack[65536];

static int run_leaf(void *unused)
{
    (void)unused;
    return execv(leaf[0], leaf);
}

static int return_code(void *unused)
{
    (void)unused;
    return CODE;
}

static void exec_leaf(void)
{
    if (is("execl"))
        execl(leaf[0], leaf[0], leaf[1], NULL);
    else if (is("execle"))
        execle(leaf[0], leaf[0], leaf[1], NULL, environ);
    else if (is("execlp"))
        execlp(leaf[0], leaf[0], leaf[1], NULL);
    else if (is("execve"))
        execve(leaf[0], leaf, environ);
    else if (is("execvp"))
        execvp(leaf[0], leaf);
    else if (is("execvpe"))
        execvpe(leaf[0], leaf, environ);
    else if (is("fexecve"))
        fexecve(open(leaf[0], O_RDONLY), leaf, environ);
    else if (is("execveat") && execveat)
        execveat(AT_FDCWD, leaf[0], leaf, environ, 0);
    else if (is("raw_execve"))
        syscall(SYS_execve, leaf[0], leaf, environ);
    else if (is("failed_exec"))
        assert(execv("/no/such/program", leaf) == -1 && errno == ENOENT);
    assert(is("execv") || is("vfork_exec") || is("failed_exec") || (is("execveat") && !execveat));
    run_leaf(NULL);
}

static void child_end(void)
{
    if (is("exit"))
        exit(CODE);
    if (is("_Exit"))
        _Exit(CODE);
    if (is("quick_exit"))
        quick_exit(CODE);
    if (is("raw_exit"))
        syscall(SYS_exit_group, CODE);
    if (strncmp(route, "wait", 4) == 0)
        raise(SIGKILL);
    if (strstr(route, "exec"))
        exec_leaf();
    _exit(CODE);
}

static pid_t child_start(void)
{
    pid_t pid = 0;
    int master;
    char *top = stack + sizeof stack;
    if (is("posix_spawn"))
        assert(posix_spawn(&pid, leaf[0], NULL, NULL, leaf, environ) == 0);
    else if (is("posix_spawnp"))
        assert(posix_spawnp(&pid, leaf[0], NULL, NULL, leaf, environ) == 0);
    else if (is("clone"))
        pid = clone(return_code, top, SIGCHLD, NULL);
    else if (is("clone_vfork"))
        pid = clone(run_leaf, top, CLONE_VM | CLONE_VFORK | SIGCHLD, NULL);
    else if (is("clone_shared"))
        pid = clone(return_code, top, CLONE_VM | SIGCHLD, NULL);
    else if (is("raw_clone"))
        pid = (pid_t)syscall(SYS_clone, SIGCHLD, 0, 0, 0, 0);
    else if (is("forkpty"))
        pid = forkpty(&master, NULL, NULL, NULL);
    else if (is("vfork") || is("vfork_exec"))
        pid = vfork();
    else
        pid = fork();
    if (pid == 0)
        child_end();
    return pid;
}

static void child_await(pid_t pid)
{
    struct rusage usage;
    siginfo_t info;
    int status = 0;
    if (is("wait"))
        assert(wait(NULL) == pid);
    else if (is("wait3"))
        assert(wait3(&status, 0, &usage) == pid && status == SIGKILL);
    else if (is("wait4"))
        assert(wait4(pid, &status, 0, &usage) == pid && status == SIGKILL);
    else if (is("waitid"))
        assert(waitid(P_PID, (id_t)pid, &info, WEXITED) == 0 && info.si_status == SIGKILL);
    else
        assert(waitpid(pid, &status, 0) == pid && WEXITSTATUS(status) == CODE);
}

int main(int count, char **arguments)
{
    assert(count == 2);
    route = arguments[1];
    leaf[0] = arguments[0];
    if (is("leaf"))
        return CODE;
    if (is("system"))
        assert(system("kill -KILL $$") == SIGKILL);
    else if (is("popen"))
        assert(pclose(popen("kill -KILL $$", "r")) == SIGKILL);
    else if (is("daemon"))
        return daemon(1, 1) == 0 ? CODE : 1;
    else if (is("failed_spawn"))
        assert(posix_spawn(NULL, "/no/such/program", NULL, NULL, leaf, environ) == ENOENT);
    else
        child_await(child_start());
    return 0;
}
