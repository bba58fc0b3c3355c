#include "shim/common/base/process.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <sys/stat.h>

#include "shim/common/base/lines.h"
#include "shim/common/base/sys.h"

#define NS_PER_CLOCK_TICK 10000000

struct vitals {
    char state;
    int parent;
    uint64_t threads;
    uint64_t start_ns;
    int nice, cpu;
};

/* From one thread's file: the process's own would add up every thread. */
static bool vitals_read(int pid, int tid, struct vitals *vitals)
{
    char path[48];
    char line[768];
    struct text text = text_over(path, sizeof path);
    text_format(&text, "/proc/%d/task/%d/stat", pid, tid);
    const char *name_end = sys_read_file(path, line, sizeof line) > 0 ? strrchr(line, ')') : NULL;
    if (!name_end || !name_end[1])
        return false;
    *vitals = (struct vitals){.state = name_end[2]};
    struct span rest = span_of(name_end + 2);
    for (int number = 3; number <= 39; number++) {
        struct span field = span_take(&rest, ' ');
        bool is_negative = span_skip(&field, "-");
        uint64_t value = span_next_number(&field);
        if (number == 4)
            vitals->parent = (int)value;
        else if (number == 19)
            vitals->nice = is_negative ? -(int)value : (int)value;
        else if (number == 39)
            vitals->cpu = (int)value;
        else if (number == 20)
            vitals->threads = value;
        else if (number == 22)
            vitals->start_ns = value * NS_PER_CLOCK_TICK;
    }
    return true;
}

bool process_is_alive(int pid, uint64_t known_ns)
{
    if (sys_call(SYS_kill, pid, 0) == -ESRCH)
        return false;
    struct vitals vitals;
    if (!vitals_read(pid, pid, &vitals))
        return true;
    bool ended = (vitals.state == 'Z' || vitals.state == 'X') && vitals.threads <= 1;
    bool later = known_ns && vitals.start_ns > known_ns + NS_PER_CLOCK_TICK;
    return !(ended || later) || !process_sees_itself();
}

bool process_is_running(int pid)
{
    struct vitals vitals;
    return vitals_read(pid, pid, &vitals) && (vitals.state == 'R' || vitals.state == 'D');
}

int thread_busy_cpu(int pid, int tid, int nicest)
{
    struct vitals vitals;
    return vitals_read(pid, tid, &vitals) && vitals.state == 'R' && vitals.nice <= nicest
               ? vitals.cpu
               : -1;
}

int process_parent(int pid)
{
    struct vitals vitals;
    return vitals_read(pid, pid, &vitals) ? vitals.parent : 0;
}

struct span process_arguments(int pid, char *buffer, size_t size)
{
    char path[32];
    struct text text = text_over(path, sizeof path);
    text_format(&text, "/proc/%d/cmdline", pid);
    long length = sys_read_file(path, buffer, size);
    return (struct span){buffer, length > 0 ? (size_t)length : 0};
}

uint64_t process_namespace(void)
{
    struct stat status = {0};
    sys_call(SYS_newfstatat, AT_FDCWD, "/proc/self/ns/pid", &status, 0);
    return status.st_ino;
}

bool process_sees_itself(void)
{
    char target[16] = "";
    sys_call(SYS_readlinkat, AT_FDCWD, "/proc/self", target, sizeof target - 1);
    struct span number = span_of(target);
    return span_next_number(&number) == (uint64_t)sys_call(SYS_getpid);
}

struct seccomp_status process_seccomp(int pid)
{
    char buffer[2048];
    struct text path = text_over(buffer, sizeof buffer);
    text_format(&path, pid ? "/proc/%d/status" : "/proc/self/status", pid);
    struct lines lines = lines_open(buffer, buffer, sizeof buffer);
    struct seccomp_status status = {.filters = -1};
    for (struct span line; lines_next(&lines, &line);) {
        if (span_skip(&line, "PPid:"))
            status = (struct seccomp_status){.parent = (int)span_next_number(&line)};
        else if (span_skip(&line, "Seccomp:"))
            status.filters = span_next_number(&line) != 0;
        else if (span_skip(&line, "Seccomp_filters:") && status.filters)
            status.filters = (int)span_next_number(&line);
    }
    lines_close(&lines);
    return status;
}

void process_sleep(uint64_t nanoseconds)
{
    struct timespec time = {(time_t)(nanoseconds / 1000000000), (long)(nanoseconds % 1000000000)};
    sys_call(SYS_nanosleep, &time, NULL);
}

uint64_t signals_block(uint64_t signals)
{
    uint64_t before = 0;
    sys_section_begin();
    sys_call(SYS_rt_sigprocmask, SIG_BLOCK, &signals, &before, sizeof signals);
    return before;
}

void signals_restore(uint64_t mask)
{
    sys_call(SYS_rt_sigprocmask, SIG_SETMASK, &mask, NULL, sizeof mask);
    sys_section_end();
}
