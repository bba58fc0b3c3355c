#include "tools/views/groups.h"

#include <stdlib.h>

void groups_add(struct arena *arena, struct groups *groups, uint64_t key, const void *item,
                double weight)
{
    struct group *group = map_get(&groups->by_key, key);
    if (!group) {
        group = arena_allocate(arena, 1, sizeof *group);
        map_set(&groups->by_key, key, group);
        *list_add(arena, groups) = group;
    }
    *list_add(arena, group) = item;
    group->weight += weight;
}

void groups_finish(struct groups *groups)
{
    map_free(&groups->by_key);
}

static int compare_weights(const void *a, const void *b)
{
    double first = (*(struct group *const *)a)->weight;
    double second = (*(struct group *const *)b)->weight;
    return (first < second) - (first > second);
}

void groups_sort_heaviest_first(struct groups *groups)
{
    if (groups->count)
        qsort(groups->items, groups->count, sizeof(struct group *), compare_weights);
}
