#include "tools/machine/environment.h"

#include "tools/machine/proc.h"

#define SIZE_FIRST 16384
#define SIZE_LAST (16 << 20)

char *const *environment_read(struct arena *arena, int pid)
{
    struct span text;
    size_t size = SIZE_FIRST / 4;
    do {
        size *= 4;
        text = proc_read(pid, 0, "environ", arena_allocate(arena, size, 1), size);
    } while (text.length + 1 == size && size < SIZE_LAST);

    LIST(char *) variables = {0};
    while (text.length)
        *list_add(arena, &variables) = (char *)span_take(&text, '\0').start;
    *list_add(arena, &variables) = NULL;
    return variables.items;
}
