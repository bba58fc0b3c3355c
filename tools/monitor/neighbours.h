/* Naming the processes outside the job that keep its CPUs busy.
 *
 * survey  a reading of every process's CPU time; two of them show who was busy in between */
#ifndef AFFSHIM_MONITOR_NEIGHBOURS_H
#define AFFSHIM_MONITOR_NEIGHBOURS_H

#include "tools/monitor/tree.h"
#include "tools/util/memory.h"

struct process_time {
    int pid;
    uint64_t cpu_ns;
};

struct survey {
    struct arena arena;
    uint64_t time_ns;
    LIST(struct process_time) times; /* by rising pid */
};

/* A zeroed one is ready. */
struct neighbours {
    struct survey last;
    struct cpuset cpus; /* on which the job has run since */
    double foreign_ns;  /* the time that others have had on them since */
    uint64_t since_ns;
};

/* Call it after each window, with the CPUs that the job ran on and each CPU's busy percentage. */
void neighbours_record(struct neighbours *neighbours, const struct tree *tree, uint64_t length_ns,
                       const struct cpuset *cpus, const uint8_t *busy);
void neighbours_free(struct neighbours *neighbours);

#endif
