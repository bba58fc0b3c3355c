/* What /proc tells of a program image that runs without the shim. Any live thread will do. */
#ifndef AFFSHIM_MONITOR_IMAGE_H
#define AFFSHIM_MONITOR_IMAGE_H

#include <stdbool.h>
#include <stdint.h>

/* It has no dynamic loader, so no preload can reach it. */
bool image_is_static(int tid);
bool image_in_other_namespace(int tid);
/* Records its program, masked command line and listed variables. False in the midst of an exec. */
bool image_describe(int pid, int tid, uint64_t time_ns, uint8_t flags);

#endif
