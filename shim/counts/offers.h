/* The levers that this process offers to the monitor; see shim/common/counts/levers.h. A runtime
 * that has one is marked in runtimes.def, and has a function in shim/counts/levers/ that finds it.
 */
#ifndef AFFSHIM_COUNTS_OFFERS_H
#define AFFSHIM_COUNTS_OFFERS_H

#include <link.h>

#include "shim/common/base/runtime.h"
#include "shim/common/counts/levers.h"
#include "shim/counts/levers/crowd.h"

struct offer {
    const struct link_map *object; /* NULL where the entry is free */
    enum runtime runtime;
    struct lever_facts facts;
    struct lever *_Atomic lever;  /* NULL until it is offered, and again in a forked child */
    const _Atomic int *gate;      /* of its redirects */
    bool was_lowered;             /* just before the last fork */
    _Atomic int first_calls_left; /* the gate of a forked child, until it has a lever */
    _Atomic uint64_t restored_ns;
    struct crowd_memory crowd;
    /* Where the library has a pool of its own, which a fork ends. False unless it then runs. */
    bool (*start_pool)(const struct offer *offer);
};

/* Given the object, the runtime and the library's name, it finds the lever, fills in its normal
 * value and address, and adds the redirects that it needs. False where there is any doubt. */
typedef bool lever_finder(struct offer *offer, const struct link_map *first);
lever_finder openblas_find_count, mkl_find_count, gomp_find_spin, kmp_find_spin;

/* Takes the lever away for good. */
void offer_withdraw(struct offer *offer);

/* A runtime is starting a thread or reading its count; `caller` is an address in it. */
void offers_look_at(uint32_t library, enum runtime runtime, const void *caller);
/* Calls `visit` with the first object that it has not yet been given, if there is one. After an
 * unloading, all are new. False where it cannot look just now. */
bool offers_visit_new_objects(void (*visit)(const struct link_map *first_new));
/* In a forked child, offers the levers before any pool has started. */
void offers_resume(void);
void offers_image_start(void);
void offers_before_fork(void);
void offers_forked_child(void);
/* Around dlclose, which may unmap a lever. The first returns whether the second is needed. */
bool offers_before_unload(void);
void offers_after_unload(void);

#endif
