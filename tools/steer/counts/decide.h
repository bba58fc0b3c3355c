/* When to lower and to restore one process's thread count and spinning: a pure function of what was
 * measured and of what was decided before. Loads are in CPUs.
 *
 * demand  the time that threads ran or waited for a CPU
 * pool    the threads that a steered library started. They spin, so their demand says little
 * fixed   any other thread. Its demand is real, and no lever changes it
 * team    the pool threads that work on one BLAS call: one less than the count */
#ifndef AFFSHIM_STEER_COUNTS_DECIDE_H
#define AFFSHIM_STEER_COUNTS_DECIDE_H

#include "tools/steer/counts/trial.h"

/* Of all the job's processes that have the same CPUs. */
struct shared_load {
    int cpus;
    int capacity;   /* less than `cpus` under a quota or AFFSHIM_BUDGET */
    bool is_capped; /* by AFFSHIM_BUDGET, beyond which nothing waits, but nothing should run */
    double fixed;
    double contenders; /* the fixed demand, and 1 for each pool thread that is in use */
    int teams;
    double callers;
    double blas_run;
    double foreign; /* what other programs ran there */
};

struct process_load {
    double run, wait;
    double fixed;
    int teams;
    double callers;    /* the demand of the threads that call its BLAS */
    bool shares_pool;  /* among so many of them that its count should be 1, if it is to be lower */
    int count;         /* the normal one of the libraries in use whose count can be lowered, or 0 */
    bool minds_crowds; /* as in levers.h */
    bool is_all_or_one; /* one of them has no count between */
    uint64_t call_size; /* of their last call, where that was long */
    bool spins;         /* it uses a pool whose spinning can be shortened */
    unsigned steps[STEP_KINDS];
};

/* A zeroed one leaves the process as it is. */
struct pool_setting {
    int count;
    bool short_spin;
};

enum pool_reason {
    REASON_NONE,
    REASON_JOB_QUEUES,   /* lowered: the job's own threads outnumber its CPUs */
    REASON_OTHERS_QUEUE, /* lowered: with other programs', they do */
    REASON_MISJUDGED,    /* lowered again: it was slower still without */
    REASON_ROOM,         /* raised */
    REASON_DID_NOT_HELP, /* undone */
    REASON_TRY_WITHOUT,  /* undone, to see whether it is still needed */
};

enum pool_stage {
    STAGE_STEADY,
    STAGE_QUEUEING, /* but not yet for long enough */
    STAGE_ON_TRIAL,
    STAGE_UNDONE, /* a moment ago, and being compared with the trial */
};

/* A zeroed one is ready. */
struct pool_history {
    struct pool_setting setting;
    struct progress now;
    enum pool_stage stage;
    struct progress stage_began;
    int queueing_count;                  /* the most that any tick of that stage would leave */
    uint64_t crowded_ns, crowded_end_ns; /* the latest spell of queueing, or of being lowered */
    double without_room_s;               /* within it, less a multiple of the time with room */

    /* Of the last lowering. */
    struct trial trial;
    struct pool_setting tried, before_trial;
    double foreign;
    bool has_helped;
    int teams_most;      /* on its CPUs, while its count has been lowered */
    uint64_t settled_ns; /* when there was last no point in trying without */
    uint64_t yielded_ns; /* while its count is the one that it gave itself */

    /* Each of these times grows while the mistake that it guards against recurs. */
    uint64_t extra_proof_ns;          /* the queueing was over at once */
    uint64_t bar_ns, barred_until_ns; /* the trial failed */
    uint64_t recheck_ns, recheck_at_ns;
    uint64_t patience_ns, room_ns, raised_ns; /* the room was gone at once */
    uint64_t yield_bar_ns, yields_from_ns;    /* the process yielded, but had room at once */
};

/* Takes in one tick, and updates `history->setting`. `now_ns` is CLOCK_MONOTONIC, by which separate
 * jobs keep their retries in step. Without `judges`, as in a dry run, there are no trials. */
enum pool_reason pool_decide(struct pool_history *history, const struct process_load *process,
                             const struct shared_load *shared, uint64_t now_ns, bool judges);
/* The process has restored its own count, which stays until there is new evidence. */
void pool_forget_count(struct pool_history *history);
/* The process has lowered its own count to 1 before a call. */
void pool_take_yield(struct pool_history *history, uint64_t now_ns);
/* Whether it may do so now. */
bool pool_may_yield(const struct pool_history *history);
/* The longest call, in multiplications, that may run on a lowered count. The others may leave while
 * it runs, so it must be short beside the time for which they have been there. */
uint64_t pool_size_limit(const struct pool_history *history);

#endif
