#include "tools/machine/libnuma.h"

#include <stddef.h>

#ifdef HAVE_NUMA_H

#include <dlfcn.h>
#include <numa.h>

/* The cast has the compiler check each pointer against libnuma's header. */
#define LOOK_UP(library, name) ((__typeof__(&(name)))dlsym(library, #name))

const struct libnuma *libnuma_load(void)
{
    static struct libnuma libnuma;
    static void *library;
    if (!library)
        library = dlopen("libnuma.so.1", RTLD_NOW | RTLD_LOCAL);
    if (!library)
        return NULL;
    int (*available)(void) = LOOK_UP(library, numa_available);
    libnuma.node_of_cpu = LOOK_UP(library, numa_node_of_cpu);
    libnuma.distance = LOOK_UP(library, numa_distance);
    libnuma.move_pages = LOOK_UP(library, numa_move_pages);
    if (!available || !libnuma.node_of_cpu || !libnuma.distance || !libnuma.move_pages)
        return NULL;
    return available() < 0 ? NULL : &libnuma;
}

#else

const struct libnuma *libnuma_load(void)
{
    return NULL;
}

#endif
