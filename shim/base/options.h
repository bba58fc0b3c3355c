/* The AFFSHIM_ variables of options.def, parsed. */
#ifndef AFFSHIM_BASE_OPTIONS_H
#define AFFSHIM_BASE_OPTIONS_H

#include "shim/base/cpuset.h"

#define THREADS_AUTO (-1)
#define INTERVAL_OFF (-1)

enum policy {
    POLICY_OBSERVE,
    POLICY_SPREAD,
    POLICY_COMPACT,
    POLICY_NUMA,
    POLICY_UNPIN,
    POLICY_AUTO,
};

enum cpus_choice {
    CPUS_UNSET,
    CPUS_LIST,
    CPUS_ALL,
};

/* A setting that is unset or bad is zero. Strings point into the environment that was parsed. */
struct options {
    const char *trace_directory;
    bool trace_off;
    enum policy policy;
    enum cpus_choice cpus_choice;
    struct cpuset cpus;
    int budget;
    int threads; /* or THREADS_AUTO */
    int worker_threads;
    bool wait_passive;
    const char *rules;
    bool dry_run;
    int64_t interval_ns; /* or INTERVAL_OFF */
    bool profile;
    uint64_t max_size; /* never zero: it has a default */
    bool verbose;
    bool disable;
};

/* Calls `complain`, which may be NULL, with one line for each bad value or unknown name. */
void options_parse(struct options *options, char *const *environment,
                   void (*complain)(const char *line));

#endif
