/* What the job's processes tell each other so that each can find its siblings; see role.h. */
#ifndef AFFSHIM_COMMON_RULES_SIBLINGS_H
#define AFFSHIM_COMMON_RULES_SIBLINGS_H

#include <stdbool.h>
#include <stdint.h>

/* Times are CLOCK_MONOTONIC. */
struct lineage {
    int32_t pid;
    int32_t parent_pid;
    uint32_t sibling_key;  /* the same among siblings; 0 for a process that can have none */
    uint32_t rank;         /* tells the ranks of a host apart; 0 outside any */
    int32_t launcher_cpus; /* how many CPUs its rank's launcher had to deal out */
    int32_t forks_under_way;
    int32_t spawn_tid; /* the thread that last made a process */
    bool is_shell;
    bool is_worker;
    uint64_t born_ns;
    uint64_t sized_ns;     /* when it or a descendant last sized a pool */
    uint64_t spawn_ns;     /* when it last began or finished making a process, */
    uint64_t spawn_cpu_ns; /* and that thread's CPU time then */
};

#define each_sibling(sibling, lineage)                                             \
    for (struct lineage *sibling = lineage_next_sibling(lineage, NULL); (sibling); \
         (sibling) = lineage_next_sibling(lineage, sibling))

/* NULL for a process that has not joined. */
struct lineage *lineage_find(int pid);
/* Puts in the entry of a process of the registry, if there is room. */
void lineage_join(const struct lineage *lineage);
/* The living siblings after that one, or the first. */
struct lineage *lineage_next_sibling(const struct lineage *lineage, const struct lineage *after);
/* The parent, or NULL. It is always older, so a walk upwards ends. */
struct lineage *lineage_parent(const struct lineage *lineage);

#endif
