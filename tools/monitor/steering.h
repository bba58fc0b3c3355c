/* Feeding a mask policy with the threads' and the CPUs' loads. */
#ifndef AFFSHIM_MONITOR_STEERING_H
#define AFFSHIM_MONITOR_STEERING_H

#include "tools/machine/cpu_load.h"
#include "tools/monitor/context.h"
#include "tools/monitor/tree.h"
#include "tools/steer/steer.h"

struct steering {
    struct steer *steer; /* NULL where there is nothing to steer */
    struct cpu_load load;
    struct thread_reading *threads;
    size_t room;
    uint64_t looked_ns; /* when the last tick's look began */
};

void steering_begin(struct steering *steering, const struct options *options,
                    const struct context *context);
/* Steers by the tree's last look. Returns how long the policy wants until the next. */
uint64_t steering_tick(struct steering *steering, const struct tree *tree,
                       const struct context *context);
void steering_end(struct steering *steering);

#endif
