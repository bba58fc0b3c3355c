#include "tools/monitor/neighbours.h"

#include <limits.h>
#include <stdlib.h>
#include <unistd.h>

#include "tools/monitor/emit.h"

/* The loads, in CPUs, that are worth a survey and worth a name. */
#define FOREIGN_LOAD 0.2
#define NEIGHBOUR_LOAD 0.05
#define STRETCH_LEAST (200 * MILLISECOND)
#define STRETCH_MOST (10 * SECOND)
#define STRETCH_PER_PROCESS (2 * MILLISECOND)
#define LOOKED_AT_MAX 64
#define NAMED_MAX 8
#define THREADS_MAX 128

static void survey_take(struct survey *survey, const struct tree *tree)
{
    *survey = (struct survey){.time_ns = record_now()};
    int own_pid = getpid();
    struct id_listing listing;
    processes_list(&listing, 0, INT_MAX);
    for (int pid; (pid = listing_next(&listing));) {
        const struct watched_process *known = map_get(&tree->by_pid, (uint64_t)pid);
        if (pid == own_pid || (known && known->standing != STANDING_APART))
            continue;
        *list_add(&survey->arena, &survey->times) = (struct process_time){pid, process_cpu_ns(pid)};
    }
}

/* Notes where its runnable threads are, or else its main thread, and returns the part of them that
 * is on the job's CPUs. */
static double neighbour_locate(int pid, const struct task_stat *main, const struct cpuset *ours,
                               struct cpuset *cpus)
{
    int runnable = 0;
    int here = 0;
    int read = 0;
    struct id_listing listing;
    threads_list(&listing, pid);
    for (int tid; (tid = listing_next(&listing));) {
        struct task_stat stat;
        if (++read > THREADS_MAX || !task_stat_read(&stat, pid, tid) || stat.state != 'R')
            continue;
        runnable++;
        here += cpuset_has(ours, stat.cpu);
        cpuset_add(cpus, stat.cpu);
    }
    if (runnable)
        return (double)here / runnable;
    cpuset_add(cpus, main->cpu);
    return cpuset_has(ours, main->cpu);
}

static bool neighbour_record(const struct neighbours *neighbours, const struct process_time *busy,
                             uint64_t time_ns)
{
    struct task_stat stat;
    struct cpuset cpus = {0};
    if (!task_stat_read(&stat, busy->pid, busy->pid))
        return false;
    double share = neighbour_locate(busy->pid, &stat, &neighbours->cpus, &cpus);
    if (share == 0)
        return false;
    cpuset_intersect(&cpus, &neighbours->cpus);
    struct record_neighbour body = {microseconds(time_ns - neighbours->last.time_ns),
                                    microseconds((uint64_t)((double)busy->cpu_ns * share))};
    struct record_builder *record =
        emit_begin(RECORD_NEIGHBOUR, time_ns, busy->pid, busy->pid, &body);
    record_add_text(record, TAG_TEXT, stat.name);
    record_add_mask(record, TAG_MASK, &cpus);
    emit_periodic(record);
    return true;
}

static int busier_first(const void *a, const void *b)
{
    uint64_t first = ((const struct process_time *)a)->cpu_ns;
    uint64_t second = ((const struct process_time *)b)->cpu_ns;
    return (first < second) - (first > second);
}

static void surveys_compare(const struct neighbours *neighbours, const struct survey *now)
{
    const struct survey *last = &neighbours->last;
    struct arena arena = {0};
    LIST(struct process_time) busy = {0};
    size_t at = 0;
    list_each (time, &now->times) {
        while (at < last->times.count && last->times.items[at].pid < time->pid)
            at++;
        bool is_old = at < last->times.count && last->times.items[at].pid == time->pid;
        uint64_t used_ns = excess(time->cpu_ns, is_old ? last->times.items[at].cpu_ns : 0);
        if ((double)used_ns >= NEIGHBOUR_LOAD * (double)(now->time_ns - last->time_ns))
            *list_add(&arena, &busy) = (struct process_time){time->pid, used_ns};
    }
    if (busy.count)
        qsort(busy.items, busy.count, sizeof *busy.items, busier_first);
    int named = 0;
    for (at = 0; at < least(busy.count, LOOKED_AT_MAX) && named < NAMED_MAX; at++)
        named += neighbour_record(neighbours, &busy.items[at], now->time_ns);
    arena_free(&arena);
}

static double foreign_ns(const struct tree *tree, uint64_t length_ns, const struct cpuset *cpus,
                         const uint8_t *busy)
{
    double total_ns = 0;
    cpuset_each (cpu, cpus)
        total_ns += busy[cpu] <= 100 ? (double)length_ns * busy[cpu] / 100 : 0;
    tree_each_process (process, tree)
        total_ns -= (double)process->window_run_ns;
    return total_ns;
}

/* A job that has its CPUs to itself never pays for a survey. */
void neighbours_record(struct neighbours *neighbours, const struct tree *tree, uint64_t length_ns,
                       const struct cpuset *cpus, const uint8_t *busy)
{
    cpuset_unite(&neighbours->cpus, cpus);
    neighbours->foreign_ns += foreign_ns(tree, length_ns, cpus, busy);
    uint64_t passed_ns = tree->time_ns - neighbours->since_ns;
    uint64_t stretch_ns = most(least(tree->time_ns / 4, STRETCH_MOST),
                               neighbours->last.times.count * STRETCH_PER_PROCESS);
    if (passed_ns < most(neighbours->last.time_ns ? stretch_ns : 0, STRETCH_LEAST))
        return;

    struct survey now = {0};
    if (neighbours->foreign_ns >= FOREIGN_LOAD * (double)passed_ns)
        survey_take(&now, tree);
    if (now.time_ns && neighbours->last.time_ns)
        surveys_compare(neighbours, &now);
    neighbours_free(neighbours);
    *neighbours = (struct neighbours){.last = now, .since_ns = tree->time_ns};
}

void neighbours_free(struct neighbours *neighbours)
{
    arena_free(&neighbours->last.arena);
}
