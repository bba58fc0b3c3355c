/* libnuma, loaded on demand so that one afftrace runs on hosts with and without it. */
#ifndef AFFSHIM_MACHINE_LIBNUMA_H
#define AFFSHIM_MACHINE_LIBNUMA_H

struct libnuma {
    int (*node_of_cpu)(int cpu);
    int (*distance)(int from, int to);
    int (*move_pages)(int pid, unsigned long count, void **pages, const int *nodes, int *status,
                      int flags);
};

/* NULL where it is not installed, was left out of the build, or finds no NUMA in the kernel. */
const struct libnuma *libnuma_load(void);

#endif
