/* Steering the counts and the spinning of running pools. A tick measures each process that offers a
 * lever, asks decide.h, and moves the levers. */
#ifndef AFFSHIM_STEER_COUNTS_POOLS_H
#define AFFSHIM_STEER_COUNTS_POOLS_H

#include "shim/common/counts/levers.h"
#include "tools/steer/counts/decide.h"
#include "tools/steer/threads.h"

#define PROCESS_LEVERS_MAX 16

struct thread_sum {
    int size, in_use;
    double run, demand, queued;
};

struct steered_lever {
    struct lever *shared;
    struct lever_facts facts;
    bool is_offered; /* at this tick */
    int lowered;     /* as the monitor has set it, or in a dry run would have */
    unsigned reads;
    bool is_chosen; /* by the program, until it next sets or reads it */
    bool is_denied;
    /* When the monitor first saw it, and when its library was last called, and seen at work. */
    uint64_t offered_ns, called_ns, used_ns;
    struct thread_sum pool; /* the threads that the library started */
    int blas_callers;       /* among those in use */
};

struct steered_process {
    int pid;
    const struct cpuset *home;
    size_t lever_count;
    struct steered_lever levers[PROCESS_LEVERS_MAX];
    /* Of the threads that ever called a BLAS, and that did within a second. */
    uint64_t caller_bits, late_caller_bits;
    uint64_t earlier_caller_bits, looked_ns; /* when the levers' bits were last cleared */
    bool has_blas, has_blas_in_use;          /* as of the last tick */
    struct thread_sum callers;
    double blas_run; /* theirs, and their teams' */
    double queued;   /* their sleep on a shared pool, where it counts as demand */
    struct process_load load;
    struct pool_history history;
};

/* A zeroed one is ready. */
struct pools {
    struct map by_pid;
    struct steered_process **items;
    size_t count;
    int short_spin_count;
    bool has_told_denial;
};

struct steer;

/* Returns how soon the next tick should come. */
uint64_t pools_tick(struct steer *steer, const struct steer_tick *tick);
void pools_end(struct pools *pools);

/* measure.c: fills in each process's load. */
void pools_measure(struct steer *steer, const struct steer_tick *tick);
bool lever_is_in_use(const struct steered_lever *lever, uint64_t now_ns);

/* home_load.c: once each process's is known. */
struct shared_load pools_measure_home(struct steer *steer, const struct cpuset *home,
                                      const struct steer_tick *tick);

/* apply.c: moves the levers to the process's setting, and records why. */
void pools_apply(struct steer *steer, struct steered_process *process,
                 const struct shared_load *shared, enum pool_reason reason);
/* The kernel logs each denial, so the lever is not tried again. */
void lever_note_denial(struct pools *pools, struct steered_lever *lever);

#endif
