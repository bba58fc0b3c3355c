/* Sleeping in a way that the end of one process cuts short, where the kernel has pidfds. */
#ifndef AFFSHIM_MONITOR_PAUSE_H
#define AFFSHIM_MONITOR_PAUSE_H

#include <stdbool.h>
#include <stdint.h>

/* A zeroed one is ready. */
struct pause {
    int pid;
    int descriptor_plus_one;
};

/* False where a signal handler has run. A process's end cuts short only one pause. */
bool pause_for(struct pause *pause, uint64_t duration_ns, int pid);
/* Whether that process was alive at the end of the last pause, and its end will cut one short. */
bool pause_watches(const struct pause *pause, int pid);
void pause_close(struct pause *pause);

#endif
