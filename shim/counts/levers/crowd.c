#include "shim/counts/levers/crowd.h"

#include <sys/resource.h>

#include "shim/common/base/cpuset.h"
#include "shim/common/base/lines.h"
#include "shim/common/base/sys.h"
#include "shim/common/job/registry.h"
#include "shim/core/hook.h"

/* A pool spins for at least this long after a call. */
#define TEAM_LASTS_NS 60000000
/* After a shorter pause the monitor still knows who else is busy. */
#define PAUSE_NS 100000000
/* Fewer threads too many hold a call up only briefly, so they are left to the monitor. */
#define CROWD_LEAST 3
/* Larger calls than this gain so much from a team that a few callers do well to take turns. */
#define SHARED_POOL_SIZE 100000000
/* A longer call loses more on one thread if the crowd leaves, so it needs a larger one. */
#define SIZE_PER_THREAD 50000000
/* An older crowd is the monitor's to watch. */
#define CROWD_IS_NEW_NS 100000000
#define LOOKS_APART_NS 1000000
#define PROCESSES_READ_MOST 256

/* Where this thread runs. */
struct place {
    struct cpuset cpus;
    int nice;
};

static bool place_read(struct place *place)
{
    /* The system call gives 20 less the value. */
    place->nice = 20 - (int)sys_call(SYS_getpriority, PRIO_PROCESS, 0);
    return cpuset_get_affinity(0, &place->cpus) == 0;
}

static bool is_rival(const struct place *place, int pid, int tid)
{
    return cpuset_has(&place->cpus, thread_busy_cpu(pid, tid, place->nice));
}

/* The file has the number of a sleeper's system call, and its arguments in hexadecimal. */
static bool sleeps_in_library(int tid, const struct lever_facts *facts)
{
    char buffer[64];
    struct text path = text_over(buffer, sizeof buffer);
    text_format(&path, "/proc/self/task/%d/syscall", tid);
    if (!facts->data_end || sys_read_file(buffer, buffer, sizeof buffer) <= 0)
        return false;
    struct span rest = span_of(buffer);
    if (span_next_number(&rest) != SYS_futex || !span_skip(&rest, " 0x"))
        return false;
    uint64_t address = 0;
    for (const char *digit = rest.start; *digit && *digit != ' '; digit++)
        address =
            16 * address + (uint64_t)(char_is_digit(*digit) ? *digit - '0' : *digit - 'a' + 10);
    return lever_has_lock_at(facts, address);
}

static int other_callers(const struct crowd_memory *memory)
{
    int count = 0;
    for (int at = 0; at < CROWD_CALLERS; at++)
        count += memory->callers[at] && memory->callers[at] != hook_tid();
    return count;
}

static int callers_at_work(const struct crowd_memory *memory, const struct lever_facts *facts,
                           const struct place *place)
{
    int count = 0;
    for (int at = 0; at < CROWD_CALLERS; at++) {
        int tid = memory->callers[at];
        count += tid && tid != hook_tid() &&
                 (sleeps_in_library(tid, facts) || is_rival(place, hook_pid(), tid));
    }
    return count;
}

/* The threads of other processes' teams. Without a place, those that may still be at work. */
static int team_threads(const struct place *place, uint64_t now_ns)
{
    int count = 0;
    for (int index = 0; index < levers_used(); index++) {
        const struct lever *lever = levers_at(index);
        int pid = lever ? lever->pid : 0;
        if (pid <= 0 || pid == hook_pid() || now_ns > lever->began_ns + TEAM_LASTS_NS ||
            (place && !is_rival(place, pid, lever->began_tid)))
            continue;
        int lowered = lever->lowered;
        count += lowered ? lowered : lever->facts.normal;
    }
    return count;
}

/* On the whole host, this one included. */
static int runnable_threads(void)
{
    char buffer[96];
    if (sys_read_file("/proc/loadavg", buffer, sizeof buffer) <= 0)
        return 0;
    struct span rest = span_of(buffer);
    for (int field = 0; field < 3; field++)
        span_take(&rest, ' ');
    return (int)span_next_number(&rest);
}

static int busy_processes(const struct place *place, int enough)
{
    int count = 0, read = 0;
    if (runnable_threads() <= enough)
        return 0;
    registry_each (process) {
        int pid = process->pid;
        if (pid <= 0 || pid == hook_pid())
            continue;
        count += is_rival(place, pid, pid);
        if (count >= enough || ++read >= PROCESSES_READ_MOST)
            break;
    }
    return count;
}

static int smaller(int a, int b)
{
    return a < b ? a : b;
}

static int larger(int a, int b)
{
    return a > b ? a : b;
}

/* Returns when the last such call began. */
static uint64_t call_note(struct crowd_memory *memory, struct lever *lever, uint64_t now_ns)
{
    int tid = hook_tid(), at = 0;
    while (at < CROWD_CALLERS && memory->callers[at] != tid)
        at++;
    if (at == CROWD_CALLERS)
        memory->callers[memory->next++ % CROWD_CALLERS] = tid;
    lever->began_tid = tid;
    lever->began_ns = now_ns;
    return atomic_exchange(&memory->began_ns, now_ns);
}

/* Each notes its call before it looks, so of two that begin together, one sees the other. */
bool crowd_find(struct crowd *crowd, struct crowd_memory *memory, struct lever *lever,
                uint64_t size, uint64_t now_ns)
{
    const struct lever_facts *facts = &lever->facts;
    bool has_paused = now_ns > call_note(memory, lever, now_ns) + PAUSE_NS;
    int lowered = lever->lowered;
    if (lowered == 1 || lever->looks_left <= 0 || size > LEVER_SHORT_CALL)
        return false;
    bool has_callers = other_callers(memory) >= CROWD_LEAST;
    if (!has_paused && !has_callers && !team_threads(NULL, now_ns))
        return false;
    lever->looks_left--;
    memory->found_ns = memory->looked_ns = now_ns;
    memory->was_alone = false;

    struct place place;
    if (!place_read(&place))
        return false;
    int cpus = cpuset_count(&place.cpus);
    *crowd = (struct crowd){.cpus = cpus > facts->normal ? cpus : facts->normal};
    int callers = has_callers ? callers_at_work(memory, facts, &place) : 0;
    bool fill_cpus = callers + 1 >= smaller(crowd->cpus * 3 / 4, CROWD_CALLERS);
    if (callers >= CROWD_LEAST && (size <= SHARED_POOL_SIZE || fill_cpus)) {
        crowd->callers = callers;
        return true;
    }
    int spare = crowd->cpus - (lowered ? lowered : facts->normal);
    int for_size = (int)(size / SIZE_PER_THREAD);
    crowd->threads = team_threads(&place, now_ns);
    if (crowd->threads >= spare + larger(lowered ? CROWD_LEAST : 1, for_size))
        return true;
    /* One other process is no sign: a parent runs on for a moment after handing out work. */
    int enough = spare + larger(smaller(CROWD_LEAST, crowd->cpus), for_size);
    crowd->threads = has_paused ? busy_processes(&place, enough) : 0;
    return crowd->threads >= enough;
}

/* A worker between two tasks is missed by one look, but seldom by two. */
bool crowd_has_left(struct crowd_memory *memory, const struct lever_facts *facts, uint64_t now_ns)
{
    struct place place;
    if (now_ns > memory->found_ns + CROWD_IS_NEW_NS ||
        now_ns < memory->looked_ns + LOOKS_APART_NS || !place_read(&place))
        return false;
    memory->looked_ns = now_ns;
    bool is_alone = !busy_processes(&place, 1) && !callers_at_work(memory, facts, &place) &&
                    !team_threads(&place, now_ns);
    return atomic_exchange(&memory->was_alone, is_alone) && is_alone;
}

void crowd_describe(struct text *text, const struct crowd *crowd)
{
    if (crowd->callers)
        text_format(text, "%d other threads that call it were running, or waiting in it",
                    crowd->callers);
    else
        text_format(text, "its other processes had at least %d threads at work, on %d CPUs",
                    crowd->threads, crowd->cpus);
}
