/* The job's live processes and threads.
 *
 * look    one pass that finds new tasks, reads every thread's counters and drops those that ended
 * window  the time between two looks that are recorded; a policy has more looks in between */
#ifndef AFFSHIM_MONITOR_TREE_H
#define AFFSHIM_MONITOR_TREE_H

#include "affshim/trace.h"
#include "tools/machine/proc.h"
#include "tools/monitor/code_map.h"
#include "tools/util/map.h"

/* Since the thread began. */
struct counters {
    uint64_t run_ns, system_ns, wait_ns, turns, sleeps;
};

struct watched_thread {
    struct watched_thread *next;
    struct watched_process *process;
    int tid;
    struct held_file schedstat_file, stat_file, status_file, call_file;
    struct task_stat stat;
    struct counters counters;

    /* What the trace has been told. */
    bool introduced;
    struct counters recorded;
    struct record_sample sample; /* of the last window, even if it was left out */
    uint64_t seen_run_ns, seen_turns;
    uint64_t still_since_ns; /* 0 once a long sleep has been looked into */
    uint8_t light_windows;   /* in a row, since its sleep was read */
    uint64_t mask_hash;
    char name[TASK_NAME_SIZE];

    struct turn *turn; /* while it is being profiled */
    uint64_t next_turn_ns, rests_until_ns;
    struct thread_stacks *stacks;
};

enum standing {
    STANDING_NEW,      /* the shim in it may yet announce it */
    STANDING_HOOKED,   /* the shim records its threads and images */
    STANDING_OBSERVED, /* the monitor must */
    STANDING_APART,    /* it and its descendants are not this job's */
};

struct watched_process {
    struct watched_process *next;
    struct watched_thread *threads;
    int pid;
    int parent_pid;
    int thread_count;
    uint64_t start_ns;   /* on CLOCK_BOOTTIME */
    uint64_t image;      /* as last read */
    uint64_t library_kb; /* likewise; 0 where unknown */
    bool is_bare_fork;   /* likewise */
    bool needs_listing;
    enum standing standing;
    bool introduced;
    uint64_t described_image;
    uint64_t unhooked_since_ns;
    struct code_map code;
    uint64_t window_run_ns;
    uint64_t next_memory_ns;
    struct process_stacks *stacks;

    /* For access.c. */
    bool was_allowed;
    int refusals;
    uint64_t retry_ns;
};

/* Zeroed but for `attached` and the callbacks, it is ready for tree_begin(). */
struct tree {
    struct watched_process *processes; /* in the order found */
    struct watched_process **last;
    struct map by_pid, by_tid;
    size_t thread_count;
    bool attached;
    bool is_sparing; /* the job is here for a policy, and not to be looked at closely */
    bool has_schedstat;
    uint64_t time_ns;   /* of the last look */
    uint64_t origin_ns; /* the trace's start, on CLOCK_BOOTTIME */
    int newest_ids[2];  /* at the last two looks, the older first */
    uint32_t births;    /* the registry's count, at the last look */
    uint64_t next_census_ns, next_prune_ns;
    void (*on_thread_end)(struct tree *tree, struct watched_thread *thread);
    void (*on_process_end)(struct watched_process *process);
};

#define tree_each_process(process, tree)                                 \
    for (struct watched_process *process = (tree)->processes; (process); \
         (process) = (process)->next)
#define process_each_thread(thread, process) \
    for (struct watched_thread *thread = (process)->threads; (thread); (thread) = (thread)->next)

void tree_begin(struct tree *tree);
void tree_look(struct tree *tree);
void tree_free(struct tree *tree);

struct watched_process *tree_add_process(struct tree *tree, int pid, const struct task_stat *stat);
/* Adds the processes that have joined the job or were born into it. */
void tree_discover(struct tree *tree);
/* A cheap guess at whether tree_discover() would find any. */
bool tree_may_grow(const struct tree *tree);
/* A task's start as a time in the trace; 0 where it came before. */
uint64_t tree_trace_time(const struct tree *tree, uint64_t start_ns);

/* Whether the trace takes samples of it. */
static inline bool process_is_sampled(const struct watched_process *process)
{
    return process->introduced && process->standing != STANDING_APART && process->threads;
}

#endif
