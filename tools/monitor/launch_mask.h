#ifndef AFFSHIM_MONITOR_LAUNCH_MASK_H
#define AFFSHIM_MONITOR_LAUNCH_MASK_H

#include "tools/monitor/context.h"
#include "tools/monitor/tree.h"

/* For a job that began before the trace: records the mask that it most likely began with, since a
 * library may have narrowed its main thread's by now. */
void launch_mask_record(const struct tree *tree, const struct context *context);

#endif
