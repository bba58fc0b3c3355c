/* Sorting things into groups by a key, in the order in which the keys first come. */
#ifndef AFFSHIM_VIEWS_GROUPS_H
#define AFFSHIM_VIEWS_GROUPS_H

#include "tools/util/map.h"
#include "tools/util/memory.h"

struct group {
    const void **items;
    size_t count;
    double weight;
};

/* A zeroed one is empty. */
struct groups {
    struct group **items;
    size_t count;
    struct map by_key;
};

void groups_add(struct arena *arena, struct groups *groups, uint64_t key, const void *item,
                double weight);
/* After the last groups_add(). The groups last as long as the arena. */
void groups_finish(struct groups *groups);
void groups_sort_heaviest_first(struct groups *groups);

#endif
