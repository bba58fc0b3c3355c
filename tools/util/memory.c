#include "tools/util/memory.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    BLOCK_SIZE = 64 * 1024,
    ALIGNMENT = 8
};

struct arena_block {
    struct arena_block *next;
    size_t used;
    size_t size;
    char bytes[];
};

static _Noreturn void run_out(void)
{
    fputs("afftrace: out of memory\n", stderr);
    exit(2);
}

static size_t product(size_t count, size_t size)
{
    size_t bytes;
    if (__builtin_mul_overflow(count, size, &bytes) || bytes > PTRDIFF_MAX / 2)
        run_out();
    return bytes ? bytes : 1;
}

void *memory_allocate(size_t count, size_t size)
{
    void *items = calloc(1, product(count, size));
    if (!items)
        run_out();
    return items;
}

void *memory_resize(void *items, size_t old_count, size_t new_count, size_t size)
{
    char *resized = realloc(items, product(new_count, size));
    if (!resized)
        run_out();
    if (new_count > old_count)
        memset(resized + old_count * size, 0, (new_count - old_count) * size);
    return resized;
}

void *arena_allocate(struct arena *arena, size_t count, size_t size)
{
    size_t bytes = (product(count, size) + ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT;
    struct arena_block *block = arena->blocks;
    if (!block || block->size - block->used < bytes) {
        /* A large allocation goes behind the first block, which then still serves small ones. */
        bool large = block && bytes > BLOCK_SIZE / 4;
        struct arena_block **link = large ? &block->next : &arena->blocks;
        size_t room = large || bytes > BLOCK_SIZE ? bytes : BLOCK_SIZE;
        block = memory_allocate(1, sizeof *block + room);
        block->size = room;
        arena->size += room;
        block->next = *link;
        *link = block;
    }
    block->used += bytes;
    return block->bytes + block->used - bytes;
}

/* A list's room is its count rounded up to a power of two, so it needs no field of its own. */
void *arena_grow(struct arena *arena, void *items, size_t count, size_t size)
{
    if (count & (count - 1)) {
        memset((char *)items + count * size, 0, size);
        return items;
    }
    void *grown = arena_allocate(arena, count ? count * 2 : 1, size);
    if (count)
        memcpy(grown, items, count * size);
    return grown;
}

char *arena_string(struct arena *arena, struct span span)
{
    char *string = arena_allocate(arena, span.length + 1, 1);
    if (span.length)
        memcpy(string, span.start, span.length);
    return string;
}

char *arena_format(struct arena *arena, const char *format, ...)
{
    va_list arguments;
    char *formatted;
    va_start(arguments, format);
    int length = vasprintf(&formatted, format, arguments);
    va_end(arguments);
    if (length < 0)
        run_out();
    char *string = arena_string(arena, (struct span){formatted, (size_t)length});
    free(formatted);
    return string;
}

char *arena_cpu_list(struct arena *arena, const struct cpuset *cpus)
{
    char buffer[CPUSET_MAX * 4];
    struct text list = text_over(buffer, sizeof buffer);
    cpuset_format(&list, cpus);
    return arena_string(arena, span_of(buffer));
}

void arena_free(struct arena *arena)
{
    while (arena->blocks) {
        struct arena_block *next = arena->blocks->next;
        free(arena->blocks);
        arena->blocks = next;
    }
    arena->size = 0;
}
