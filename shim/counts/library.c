#include "shim/counts/library.h"

#include "shim/counts/objects.h"
#include "shim/hooks/hook.h"
#include "shim/origin/origin.h"

/* They index tables by CPU number, read the topology, or pass a count on to `make -j`. */
#define TRUTH_GLOBS                                                                     \
    "libhwloc* libnuma* libtbbbind* libtcm* libpmix* libuc?.so* libnccl* libjemalloc* " \
    "libtcmalloc* libmimalloc* libasan* libtsan* nproc lscpu getconf top htop perf stress-ng"

/* For each library: its runtime plus one, or 0 until it is known. */
static uint8_t identities[CONTROL_NAMES];

const char *library_path(uint32_t library)
{
    return library ? record_name_text(library) : NULL;
}

enum runtime library_runtime(uint32_t library)
{
    if (!library || library >= CONTROL_NAMES)
        return RUNTIME_NONE;
    if (identities[library])
        return identities[library] - 1;
    enum runtime runtime = runtime_identify(library_path(library));
    if (__atomic_exchange_n(&identities[library], runtime + 1, __ATOMIC_RELAXED) || !runtime)
        return runtime;
    struct record_library body = {library, runtime};
    RECORD_BUILDER(record, 64);
    record_begin(&record, RECORD_LIBRARY, record_now(), hook_pid(), hook_tid(), &body, sizeof body);
    record_commit(&record);
    return runtime;
}

enum runtime_class library_class(uint32_t library)
{
    return runtime_info(library_runtime(library))->class;
}

bool library_needs_truth(uint32_t library)
{
    enum runtime_class class = library_class(library);
    return job.binder != NOT_A_BINDER || class == CLASS_MPI || class == CLASS_GPU ||
           (library && file_matches_any(library_path(library), TRUTH_GLOBS));
}
