/* Sleeping in a way that the end of one process cuts short, where the kernel has pidfds. */
#ifndef AFFSHIM_MONITOR_PAUSE_H
#define AFFSHIM_MONITOR_PAUSE_H

#include <stdint.h>

/* A zeroed one is ready. */
struct pause {
    int pid;
    int descriptor_plus_one;
};

enum pause_end {
    PAUSE_PASSED,
    PAUSE_PROCESS_ENDED, /* told once for a process */
    PAUSE_INTERRUPTED,
};

enum pause_end pause_for(struct pause *pause, uint64_t duration_ns, int pid);
void pause_close(struct pause *pause);

#endif
