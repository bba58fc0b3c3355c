/* A hash table from 64-bit keys to pointers. A zeroed one is empty. */
#ifndef AFFSHIM_UTIL_MAP_H
#define AFFSHIM_UTIL_MAP_H

#include <stddef.h>
#include <stdint.h>

struct map {
    struct map_slot *slots;
    size_t capacity;
    size_t count;
};

/* NULL where the key is absent. */
void *map_get(const struct map *map, uint64_t key);
/* A NULL value removes the key. */
void map_set(struct map *map, uint64_t key, void *value);
void map_free(struct map *map);

uint64_t hash_bytes(uint64_t seed, const void *bytes, size_t size);

#endif
