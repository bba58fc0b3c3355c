/* habits HABIT [PATH...]: does something that programs do and preloads trip over, then sets its
 * mask, makes a thread and forks. Last it prints what it can tell about itself. */
#include <assert.h>
#include <dirent.h>
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#define is(name) (strcmp(habit, name) == 0)
/* Enough to outgrow whatever the shim has mapped. */
#define MANY_CALLS 6000

static const char *habit;
static cpu_set_t mask;

static void set_mask(int unused)
{
    (void)unused;
    errno = EDOM;
    assert(sched_setaffinity(0, sizeof mask, &mask) == 0 && errno == EDOM);
}

static void *run(void *unused)
{
    return unused;
}

static void work(void)
{
    for (int call = 0; call < MANY_CALLS; call++)
        set_mask(0);
    pthread_t thread;
    assert(pthread_create(&thread, NULL, run, NULL) == 0 && pthread_join(thread, NULL) == 0);
    errno = EDOM;
    pid_t child = fork();
    assert(errno == EDOM);
    if (child == 0)
        _exit(0);
    assert(wait(NULL) == child && errno == EDOM);
    assert(wait(NULL) == -1 && errno == ECHILD);
}

/* The guard page below the stack turns an overrun into a crash. */
static void call_from_handler(void)
{
    size_t page = (size_t)sysconf(_SC_PAGESIZE);
    size_t size = (size_t)SIGSTKSZ;
    char *bytes = mmap(NULL, page + size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    assert(mprotect(bytes + page, size, PROT_READ | PROT_WRITE) == 0);
    assert(sigaltstack(&(stack_t){.ss_sp = bytes + page, .ss_size = size}, NULL) == 0);
    sigaction(SIGUSR1, &(struct sigaction){.sa_handler = set_mask, .sa_flags = SA_ONSTACK}, NULL);
    raise(SIGUSR1);
}

static void call_from_vfork_child(void)
{
    pid_t child = vfork();
    if (child == 0) {
        set_mask(0);
        _exit(0);
    }
    assert(wait(NULL) == child);
}

static void pass_bad_pointers(void)
{
    void *volatile bad = (void *)8;
    void *volatile none = NULL;
    char *arguments[] = {"true", NULL};
    assert(execve("/bin/true", arguments, bad) == -1 && errno == EFAULT);
    assert(execve(bad, arguments, environ) == -1 && errno == EFAULT);
    assert(setenv(none, "", 0) == -1 && errno == EINVAL);
    assert(prctl(PR_SET_NAME, bad) == -1 && errno == EFAULT);
    assert(syscall(SYS_sched_getaffinity, 0, sizeof mask, none) == -1 && errno == EFAULT);
    assert(syscall(SYS_sched_setaffinity, 0, sizeof mask, none) == -1 && errno == EFAULT);
}

static void indulge(char **paths)
{
    for (int descriptor = 3; is("close_all") && descriptor < 1024; descriptor++)
        close(descriptor);
    for (; is("load") && *paths; paths++)
        assert(dlclose(dlopen(*paths, RTLD_NOW)) == 0);
    if (is("chdir"))
        assert(chdir("/") == 0);
    else if (is("clearenv"))
        clearenv();
    else if (is("user_namespace"))
        assert(unshare(CLONE_NEWUSER) == 0);
    else if (is("handler"))
        call_from_handler();
    else if (is("vfork"))
        call_from_vfork_child();
    else if (is("bad_pointers"))
        pass_bad_pointers();
    else if (is("subreaper") && prctl(PR_SET_CHILD_SUBREAPER, 1) == 0)
        execvp(paths[0], paths);
    else if (is("pending_dlerror"))
        assert(!dlopen("/no/such/library", RTLD_NOW));
    else
        assert(is("plain") || is("close_all") || is("load"));
}

static void describe(void)
{
    char line[256];
    FILE *status = fopen("/proc/self/status", "r");
    while (fgets(line, sizeof line, status))
        if (!strncmp(line, "Threads", 7) || !strncmp(line, "Cpus_allowed", 12) ||
            !strncmp(line, "Umask", 5) || (!strncmp(line, "Sig", 3) && line[3] != 'Q') ||
            !strncmp(line, "ShdPnd", 6))
            fputs(line, stdout);
    fclose(status);
    DIR *descriptors = opendir("/proc/self/fd");
    for (struct dirent *entry; (entry = readdir(descriptors));)
        printf("descriptor %s\n", entry->d_name);
    closedir(descriptors);
    for (char **entry = environ; entry && *entry; entry++)
        if (strncmp(*entry, "LD_PRELOAD=", 11) && strncmp(*entry, "AFFSHIM_TRACE=", 14))
            printf("variable %.*s\n", (int)strcspn(*entry, "="), *entry);
}

int main(int count, char **arguments)
{
    assert(count >= 2 && errno == 0);
    habit = arguments[1];
    assert(sched_getaffinity(0, sizeof mask, &mask) == 0);
    /* SIGCHLD would stay pending, had the shim's start raised one that was blocked. */
    sigset_t pending;
    assert(sigpending(&pending) == 0 && !sigismember(&pending, SIGCHLD));
    indulge(arguments + 2);
    work();
    assert(!dlerror() == !is("pending_dlerror"));
    /* A joined thread may linger in /proc for a moment. */
    for (int tries = 0; tries < 5000 && unshare(CLONE_THREAD) != 0 && errno == EINVAL; tries++)
        usleep(1000);
    describe();
    return 3;
}
