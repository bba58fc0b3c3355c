/* Steering: the part of a policy that runs in the monitor, on measured load. */
#ifndef AFFSHIM_STEER_STEER_H
#define AFFSHIM_STEER_STEER_H

#include "shim/common/base/options.h"
#include "tools/machine/topology.h"

#define MILLISECONDS UINT64_C(1000000)

struct thread_reading {
    int pid;
    int tid;
    int parent_pid; /* of its process */
    int cpu;        /* where it last ran; -1 where unknown */
    int nice;
    bool has_snapshots;
    bool keeps_yielding; /* as far as samples of it show */
    uint64_t run_ns;     /* both since the thread began */
    uint64_t wait_ns;    /* 0 where the kernel does not tell */
    uint64_t system_ns;  /* the kernel's part of run_ns, in steps of 10 ms */
    uint64_t turns;      /* times that it was given a CPU */
};

enum line_use {
    LINE_UNSHARED,
    LINE_UNSEEN, /* too few samples came */
    LINE_ATOMIC,
    LINE_PLAIN, /* which may be right only while they never run at once */
};

struct steer_tick {
    uint64_t time_ns;                     /* record_now() */
    const struct thread_reading *threads; /* every live thread of the job, asleep or not */
    size_t thread_count;
    /* For each CPU below the topology's cpu_limit, the percentage of the time since the last tick
     * that anything on the host kept it busy; CPU_BUSY_UNKNOWN where unknown. */
    const uint8_t *cpu_busy;
    const struct cpuset *cpuset; /* the cgroup's online CPUs, as last read */
    double quota;                /* in CPUs; 0 where there is none */
    /* How two threads are updating one cache line, by a look at them. May be NULL. */
    enum line_use (*contend)(const void *observer, int tid, int other_tid);
    /* The futex that a thread sleeps on, or 0. May be NULL. */
    uint64_t (*futex_of)(const void *observer, int tid);
    const void *observer;
    bool was_suspended; /* since the last tick, whose loads therefore still stand */
};

/* NULL where there is nothing to steer. The job must be joined, and both arguments must outlive
 * the result. */
struct steer *steer_begin(const struct options *options, const struct topology *topology);
/* Returns how many nanoseconds should pass before the next tick, whatever the sampling period. */
uint64_t steer_tick(struct steer *steer, const struct steer_tick *tick);
/* Releases every pin and restores every lever. Takes NULL. */
void steer_end(struct steer *steer);

#endif
