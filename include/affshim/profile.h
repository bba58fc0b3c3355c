/* Program-counter samples, and the ring through which the shim's timers hand them to the monitor.
 */
#ifndef AFFSHIM_PROFILE_H
#define AFFSHIM_PROFILE_H

#include <stdint.h>

#define PROFILE_AREA "profile"
#define PROFILE_SLOTS 1024
#define PROFILE_STACK_WORDS 16

struct pc_sample {
    uint64_t pc;
    uint64_t result;      /* the register in which a system call returns */
    uint64_t call_number; /* aarch64's x8 */
    /* Where return addresses may be: aarch64's link register, then the top of the stack. */
    uint64_t callers[1 + PROFILE_STACK_WORDS];
};

struct profile_slot {
    uint64_t sequence; /* one more than its place in the order of all samples; 0 while written */
    int32_t tid;
    struct pc_sample sample;
};

enum timer_need {
    TIMERS_UNDECIDED,
    TIMERS_NEEDED,
    TIMERS_NEEDLESS, /* the monitor has perf events, or does not sample */
};

/* New samples overwrite old ones. */
struct profile_ring {
    uint32_t need; /* enum timer_need */
    uint64_t count;
    struct profile_slot slots[PROFILE_SLOTS];
};

#endif
