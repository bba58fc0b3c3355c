/* A worker may live for less than a window, so the stack sampler looks for new ones itself. */
#ifndef AFFSHIM_MONITOR_STACKS_NEWCOMERS_H
#define AFFSHIM_MONITOR_STACKS_NEWCOMERS_H

#include "tools/monitor/tree.h"

/* A zeroed one is ready. */
struct newcomers {
    uint64_t looked_ns, look_cost_ns;
    bool misses_threads; /* the sampler has seen a sign of some that the tree lacks */
};

/* Looks at the tree again, if it may have grown and the last look has been paid for. */
void newcomers_find(struct newcomers *newcomers, struct tree *tree);

#endif
