#include "tools/util/map.h"

#include <stdlib.h>
#include <string.h>

#include "tools/util/memory.h"

struct map_slot {
    uint64_t key;
    void *value;
};

static uint64_t mix(uint64_t word)
{
    word = (word ^ word >> 32) * 0x9e3779b97f4a7c15U;
    return word ^ word >> 29;
}

uint64_t hash_bytes(uint64_t seed, const void *bytes, size_t size)
{
    uint64_t hash = mix(mix(seed) + size + 1);
    const unsigned char *next = bytes;
    uint64_t word;
    for (; size >= 8; size -= 8, next += 8) {
        memcpy(&word, next, 8);
        hash = mix(hash ^ mix(word));
    }
    if (!size)
        return hash;
    for (word = 0; size; size--)
        word = word << 8 | *next++;
    return mix(hash ^ mix(word));
}

static size_t map_find(const struct map *map, uint64_t key)
{
    size_t at = mix(key) & (map->capacity - 1);
    while (map->slots[at].value && map->slots[at].key != key)
        at = (at + 1) & (map->capacity - 1);
    return at;
}

void *map_get(const struct map *map, uint64_t key)
{
    return map->count ? map->slots[map_find(map, key)].value : NULL;
}

static void map_grow(struct map *map)
{
    struct map old = *map;
    map->capacity = old.capacity ? old.capacity * 2 : 16;
    map->slots = memory_allocate(map->capacity, sizeof *map->slots);
    for (size_t at = 0; at < old.capacity; at++)
        if (old.slots[at].value)
            map->slots[map_find(map, old.slots[at].key)] = old.slots[at];
    free(old.slots);
}

/* Places again the slots that follow a new gap, so that no search stops short of them. */
static void map_close_gap(struct map *map, size_t gap)
{
    size_t last = map->capacity - 1;
    for (size_t at = (gap + 1) & last; map->slots[at].value; at = (at + 1) & last) {
        struct map_slot moved = map->slots[at];
        map->slots[at].value = NULL;
        map->slots[map_find(map, moved.key)] = moved;
    }
}

void map_set(struct map *map, uint64_t key, void *value)
{
    if (map->count * 2 >= map->capacity)
        map_grow(map);
    size_t at = map_find(map, key);
    bool present = map->slots[at].value != NULL;
    map->slots[at] = (struct map_slot){key, value};
    if (value && !present)
        map->count++;
    if (!value && present) {
        map->count--;
        map_close_gap(map, at);
    }
}

void map_free(struct map *map)
{
    free(map->slots);
    *map = (struct map){0};
}
