/* One thread's program-counter samples, counted by library and by what they were doing. */
#ifndef AFFSHIM_MONITOR_PROFILE_TALLY_H
#define AFFSHIM_MONITOR_PROFILE_TALLY_H

#include "affshim/profile.h"
#include "tools/monitor/tree.h"

#define TALLY_LIBRARIES 12

struct tally_entry {
    uint64_t file_key;
    enum runtime_class class;
    struct record_profile counts;
    uint32_t after_calls; /* samples just after a system call */
};

/* A zeroed one is empty. */
struct tally {
    size_t count;
    struct tally_entry entries[TALLY_LIBRARIES];
};

void tally_add(struct tally *tally, const struct watched_thread *thread,
               const struct pc_sample *sample);
/* Of this many samples in all, those that were not added fell in the kernel. */
void tally_add_kernel(struct tally *tally, uint64_t total);
/* Records the tally, and empties it. */
void tally_record(struct tally *tally, const struct watched_thread *thread, uint64_t from_ns,
                  uint64_t to_ns);

#endif
