/* How long the next window is: short while the job is young, and never more costly than allowed.
 *
 * debt  what has been spent beyond an allowance that grows with time; below zero it is a credit */
#ifndef AFFSHIM_MONITOR_PACE_H
#define AFFSHIM_MONITOR_PACE_H

#include "shim/common/base/options.h"

/* The lengths in a record have 32 bits of microseconds. */
#define WINDOW_MAX_NS UINT64_C(3600000000000)

struct pace {
    uint64_t time_ns;
    uint64_t recent_cpu_ns[2];
    double cpu_debt_ns, byte_debt, limit_debt;
};

/* What sampling has cost since the last call. */
struct pace_costs {
    uint64_t time_ns; /* the job's age */
    uint64_t cpu_ns;
    uint64_t bytes;
    uint64_t trace_size;
    size_t threads;
    size_t running;  /* of those, at the last sample of stacks */
    bool is_sparing; /* as in tree.h */
};

struct pace pace_begin(void);
uint64_t pace_first_window(const struct options *options);
uint64_t pace_next_window(struct pace *pace, const struct options *options,
                          const struct pace_costs *costs);

/* Returns the seconds that pay off half of the debt, so that one high cost makes no long gap. */
double pace_debt_update(double *debt, double cost, double per_s, double elapsed_s, double credit);
/* What the size limit allows. */
double pace_limit_bytes_per_s(const struct options *options, const struct pace_costs *costs);

#endif
