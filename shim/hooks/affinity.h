/* The affinity system calls, as all their routes share them. Each returns the kernel's result. */
#ifndef AFFSHIM_HOOKS_AFFINITY_H
#define AFFSHIM_HOOKS_AFFINITY_H

#include <errno.h>

#include "affshim/trace.h"

long affinity_set(enum route route, const void *caller, int tid, size_t size, const void *mask);
long affinity_get(enum route route, const void *caller, int tid, size_t size, void *mask);

/* The kernel's result in the C library's way. */
static inline long result_with_errno(long result)
{
    if (result >= 0)
        return result;
    errno = (int)-result;
    return -1;
}

#endif
