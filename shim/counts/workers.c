/* Counting the siblings that share a budget. */
#include "shim/counts/workers.h"

#include "shim/common/base/atomic.h"
#include "shim/common/base/directory.h"
#include "shim/common/base/process.h"
#include "shim/common/base/sys.h"
#include "shim/common/job/registry.h"
#include "shim/common/rules/siblings.h"
#include "shim/core/hook.h"

#define MILLISECONDS(count) ((count)*1000000ULL)
/* A parent has finished its pool once it has made no process for this long, awake or asleep. */
#define LULL MILLISECONDS(10)
#define LULL_ASLEEP MILLISECONDS(3)
#define POLL_NS 100000
#define PATIENCE MILLISECONDS(500)
/* Siblings that have just started, or just sized a pool, are about to be busy. */
#define NEWBORN MILLISECONDS(20)
#define JUST_SIZED MILLISECONDS(1000)
/* One library's questions must all get the same answer. */
#define ANSWER_LASTS MILLISECONDS(500)

static uint64_t now(void)
{
    return sys_clock_ns(CLOCK_MONOTONIC);
}

/* The kernel gives a thread's CPU clock only to its own process. Its schedstat reads 0 where that
 * accounting is off. */
static bool has_run_less_than(int tid, uint64_t limit_ns)
{
    char path[32], line[64];
    struct text text = text_over(path, sizeof path);
    text_format(&text, "/proc/%d/schedstat", tid);
    if (sys_read_file(path, line, sizeof line) <= 0)
        return false;
    struct span fields = span_of(line);
    uint64_t run_ns;
    return span_take_number(&fields, &run_ns) && run_ns > 0 && run_ns < limit_ns;
}

static bool sibling_is_starting(const struct lineage *lineage)
{
    uint64_t boot_time = sys_clock_ns(CLOCK_BOOTTIME);
    registry_each (process) {
        if (process->parent_pid != lineage->parent_pid || process->known_ns + PATIENCE < boot_time)
            continue;
        bool has_joined = process->flags & PROCESS_HOOKED && lineage_find(process->pid);
        if (!has_joined && process_is_running(process->pid))
            return true;
    }
    return false;
}

static bool waits_for_a_child(int tid)
{
    char path[32], function[32];
    struct text text = text_over(path, sizeof path);
    text_format(&text, "/proc/%d/wchan", tid);
    return sys_read_file(path, function, sizeof function) > 0 &&
           span_equals(span_of(function), "do_wait");
}

/* A lull in wall time may only mean that the forking thread has had no CPU, perhaps because its
 * own pool spins. */
static bool parent_is_spawning(const struct lineage *parent)
{
    if (shared_load(&parent->forks_under_way) > 0)
        return true;
    if (process_is_running(parent->spawn_tid))
        return now() < parent->spawn_ns + LULL ||
               has_run_less_than(parent->spawn_tid, parent->spawn_cpu_ns + LULL);
    return now() < parent->spawn_ns + LULL_ASLEEP && !waits_for_a_child(parent->spawn_tid);
}

static bool more_siblings_may_come(const struct lineage *lineage)
{
    const struct lineage *parent = lineage_parent(lineage);
    return lineage->sibling_key && parent && now() <= lineage->born_ns + PATIENCE &&
           (parent_is_spawning(parent) || sibling_is_starting(lineage));
}

static bool has_siblings(const struct lineage *lineage, int enough)
{
    each_sibling (sibling, lineage)
        if (--enough <= 0)
            return true;
    return false;
}

static void wait_for_siblings(const struct lineage *lineage, int enough)
{
    while (more_siblings_may_come(lineage) && !has_siblings(lineage, enough))
        process_sleep(POLL_NS);
}

enum role workers_role(bool may_wait)
{
    const struct lineage *lineage = may_wait ? lineage_find(hook_pid()) : NULL;
    for (; lineage && role_of(hook_pid()) == ROLE_MAIN; lineage = lineage_parent(lineage))
        wait_for_siblings(lineage, 1);
    return role_of(hook_pid());
}

/* A process whose main thread sleeps may still be working on others. */
static bool has_running_thread(int pid)
{
    char path[32];
    struct text text = text_over(path, sizeof path);
    text_format(&text, "/proc/%d/task", pid);
    struct directory directory;
    directory_open(&directory, path);
    bool running = false;
    for (const char *name; !running && (name = directory_next(&directory));) {
        struct span digits = span_of(name);
        uint64_t tid;
        running = span_take_number(&digits, &tid) && process_is_running((int)tid);
    }
    directory_close(&directory);
    return running;
}

static int count_busy_siblings(const struct lineage *lineage, int enough)
{
    int busy = 0;
    uint64_t time = now();
    each_sibling (sibling, lineage) {
        busy += time < sibling->born_ns + NEWBORN || time < sibling->sized_ns + JUST_SIZED ||
                has_running_thread(sibling->pid);
        if (busy >= enough)
            break;
    }
    return busy;
}

static int count_parts(int enough, bool may_wait)
{
    int parts = 1;
    struct lineage *lineage = lineage_find(hook_pid());
    for (; lineage && parts < enough; lineage = lineage_parent(lineage)) {
        /* With more than half as many siblings as threads, each has one. */
        int enough_siblings = enough / parts / 2;
        if (may_wait) {
            lineage->sized_ns = now();
            wait_for_siblings(lineage, enough_siblings);
        }
        parts *= 1 + count_busy_siblings(lineage, enough_siblings);
    }
    return parts;
}

int workers_sharing(int enough, bool may_wait)
{
    static struct {
        const struct lineage *lineage;
        int parts;
        uint64_t until;
    } answer;
    const struct lineage *lineage = lineage_find(hook_pid());
    if (answer.lineage == lineage && now() < answer.until)
        return answer.parts;
    int parts = count_parts(enough, may_wait);
    if (may_wait)
        answer = (__typeof__(answer)){lineage, parts, now() + ANSWER_LASTS};
    return parts;
}
