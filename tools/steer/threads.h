/* What steering remembers of each live thread, and how it judges load.
 *
 * load    the part of the recent time in which a thread ran or waited for a CPU
 * lasted  the thread has worked or slept in its mask for so long that it is not probing */
#ifndef AFFSHIM_STEER_THREADS_H
#define AFFSHIM_STEER_THREADS_H

#include "shim/common/masks/thread_table.h"
#include "tools/steer/steer.h"
#include "tools/util/map.h"
#include "tools/util/memory.h"

#define RECENT_NS (20 * MILLISECONDS)

/* For masks/harm.c. */
struct thread_harm {
    uint64_t since_ns;             /* the start of the stretch that is being measured, or 0 */
    struct thread_reading reading; /* then */
    double peers_run_s;            /* since then, of all the threads that asked for its mask */
    uint64_t sleeps;               /* then, while it is on trial */
    double peers_run_before, turn_before_ns;
    uint64_t adopted_ns; /* while the move is on trial */
    uint64_t looked_at_ns;
    bool by_others;
    uint64_t barred_until_ns, bar_ns;
};

struct steered_thread {
    struct thread_reading reading;
    struct mask_state *state; /* NULL for a thread that no hook saw */
    uint64_t seen_ns;

    double run_share; /* these three: of the last tick */
    double wait_share;
    double turns_per_s;
    double recent_run; /* these three: of the last few */
    double recent_wait;
    double recent_queued; /* asleep in a BLAS, until another caller has done with its pool */
    double usual_run;     /* these three: of a longer time */
    double usual_system;
    double load;
    bool is_background;      /* nicer than another busy thread, and so not to be made way for */
    uint64_t polls_until_ns; /* it is taken to poll and yield, and so to be in nobody's way */
    bool busy;
    uint64_t busy_ns;     /* when it became so */
    uint64_t patience_ns; /* how long it must have been busy to be pinned */

    int pin;
    uint64_t pinned_ns;
    const char *reason; /* for the last change of `pin` */
    int held_ticks;
    bool worker;

    unsigned changes; /* its state's, when they were last seen to change */
    uint64_t changed_ns;
    uint64_t changed_run_ns;
    bool unchecked; /* its real mask may not be the intended one */
    uint64_t last_move;

    struct thread_harm harm;
    const char *gives_back; /* why the program's own mask is to return, or NULL */
    uint32_t adopted;       /* the request that a cautious policy has overruled */
    bool follows_cpuset;
};

struct steered_threads {
    struct map by_tid;
    struct steered_thread **items;
    size_t count;
    uint64_t now_ns;
    uint64_t tick_ns;    /* since the tick before */
    uint64_t changed_ns; /* when a thread last came, changed its mask or became busy or idle */
};

/* Takes in a tick's threads, and forgets those that have gone. */
void steered_threads_update(struct steered_threads *threads, const struct steer_tick *tick);
void steered_threads_free(struct steered_threads *threads);

bool process_runs_shim(int pid);
bool thread_has_lasted(const struct steered_thread *thread, uint64_t now_ns);
/* `cpu` may be PLAN_FLOATS. A thread whose pins keep ending early waits longer for the next. */
void thread_set_pin(struct steered_thread *thread, int cpu, const char *reason, uint64_t now_ns);

/* Moves an average towards a value; `memory_ns` is its time constant. */
static inline double average_after(double average, double value, uint64_t tick_ns,
                                   uint64_t memory_ns)
{
    return average + (value - average) * (double)tick_ns / (double)(tick_ns + memory_ns);
}

#endif
