/* OpenBLAS reads blas_cpu_number at the top of each routine and passes the count down, and its own
 * setter only stores one there that is no larger than the pool. So the monitor can store one too,
 * at any moment. A build on OpenMP starts no thread itself, and never comes here. */
#include "shim/common/base/exports.h"
#include "shim/core/symbols.h"
#include "shim/counts/levers/calls.h"
#include "shim/counts/levers/routines.h"
#include "shim/counts/objects.h"
#include "shim/counts/segments.h"

/* The kernel may write the count a byte at a time. */
#define POOL_MAX 255
#define NAME_SIZE 48

/* What a packager adds to every name. */
struct affixes {
    const char *prefix, *suffix;
};

static const char *name_make(char *name, const char *first, const char *second, const char *third)
{
    struct text text = text_over(name, NAME_SIZE);
    text_format(&text, "%s%s%s", first, second, third);
    return name;
}

/* threadpoolctl saves the count and later puts it back, so it must never see a lowered one. */
static void *before_accessor(const struct redirect *redirect, const uintptr_t *arguments)
{
    (void)arguments;
    offer_restore(redirect->context, "the program looked at the count, or set it");
    return redirect->target;
}

static bool accessors_redirect(struct offer *offer, struct affixes affixes)
{
    static const char stems[][32] = {
        "openblas_get_num_threads_", "openblas_set_num_threads_", "openblas_set_num_threads_local",
        "goto_set_num_threads",      "openblas_get_num_threads",  "openblas_set_num_threads",
    };
    struct redirect how = {.handler = before_accessor, .context = offer};
    bool done = true;
    for (size_t at = 0; at < 2 * ARRAY_LENGTH(stems); at++) {
        char name[NAME_SIZE];
        name_make(name, at % 2 ? affixes.prefix : "", stems[at / 2], at % 2 ? affixes.suffix : "");
        done &= !symbol_in(offer->object, name, NULL) || redirect_add(offer->object, name, &how);
    }
    return done;
}

static void *before_routine(const struct redirect *redirect, uint64_t size)
{
    struct offer *offer = redirect->context;
    bool is_lowered = offer_take_sample(offer);
    offer_count_step(offer);
    if (offer_begin_call(offer, size) && is_lowered)
        offer_restore(offer, "a long call gets every thread, since it could not get them midway");
    return redirect->target;
}

static void *before_fortran(const struct redirect *redirect, const uintptr_t *arguments)
{
    bool is_composite = routine_class_of(redirect) == ROUTINE_COMPOSITE;
    return before_routine(redirect, is_composite ? 0 : routine_size(redirect, arguments, false));
}

static void *before_cblas(const struct redirect *redirect, const uintptr_t *arguments)
{
    return before_routine(redirect, routine_size(redirect, arguments, true));
}

static bool is_the_object(const struct link_map *object, const void *wanted)
{
    return object == wanted;
}

/* Debian's libblas.so.3 and liblapack.so.3 have entry points of their own, which use its count. */
static bool entry_points_redirect(struct offer *offer, const struct link_map *first,
                                  struct affixes affixes)
{
    char cblas[NAME_SIZE], suffix[NAME_SIZE], gemm[NAME_SIZE], gesv[NAME_SIZE];
    name_make(cblas, affixes.prefix, "cblas_", "");
    name_make(suffix, "_", affixes.suffix, "");
    name_make(gemm, affixes.prefix, "dgemm", suffix);
    name_make(gesv, affixes.prefix, "dgesv", suffix);
    bool found = false;
    for (const struct link_map *object = first; object; object = object->l_next) {
        if ((!symbol_entry_in(object, gemm, NULL) && !symbol_entry_in(object, gesv, NULL)) ||
            !object_search(object, is_the_object, offer->object))
            continue;
        struct redirect how = {.gate = &offer->gate, .handler = before_fortran, .context = offer};
        found |= routines_redirect(
            object, (struct routine_naming){affixes.prefix, affixes.prefix, suffix}, how);
        how.handler = before_cblas;
        routines_redirect(object, (struct routine_naming){cblas, NULL, affixes.suffix}, how);
    }
    return found;
}

static const int *integer_in(const struct link_map *object, const char *name)
{
    const ElfW(Sym) *symbol = symbol_entry_in(object, name, NULL);
    return symbol && ELF64_ST_TYPE(symbol->st_info) == STT_OBJECT && symbol->st_size == sizeof(int)
               ? symbol_in(object, name, NULL)
               : NULL;
}

static void do_nothing(void *unused)
{
    (void)unused;
}

/* After a fork, as the call would have: the program may go on to limit its memory or its threads.
 * The caller holds a buffer, and each thread has taken one once it has run. */
static bool pool_start(const struct offer *offer)
{
    void *(*buffer_take)(int) = symbol_in(offer->object, "blas_memory_alloc", NULL);
    void (*buffer_give)(void *) = symbol_in(offer->object, "blas_memory_free", NULL);
    int (*run_on_each)(int threads, void (*function)(void *), void *argument, int stride) =
        symbol_in(offer->object, "gotoblas_pthread", NULL);
    const int *has_pool = integer_in(offer->object, "blas_server_avail");
    bool can_start = has_pool && !*has_pool && buffer_take && buffer_give && run_on_each;
    void *buffer = can_start ? buffer_take(0) : NULL;
    if (buffer) {
        run_on_each(offer->facts.normal, do_nothing, buffer, 0);
        buffer_give(buffer);
    }
    return has_pool && *has_pool;
}

static void data_find(struct offer *offer)
{
    struct segments segments = segments_of(offer->object);
    for (size_t at = 0; at < segments.count; at++) {
        uintptr_t start = offer->object->l_addr + segments.items[at].p_vaddr;
        if (segments.items[at].p_type == PT_LOAD &&
            offer->facts.address - start < segments.items[at].p_memsz) {
            offer->facts.data_start = start;
            offer->facts.data_end = start + segments.items[at].p_memsz;
        }
    }
}

bool openblas_find_count(struct offer *offer, const struct link_map *first)
{
    const int *in_use = integer_in(offer->object, "blas_cpu_number");
    const int *pool_size = integer_in(offer->object, "blas_num_threads");
    if (!in_use || !pool_size || *in_use < 2 || *in_use > POOL_MAX || *in_use != *pool_size)
        return false;
    offer->facts.normal = *in_use;
    offer->facts.address = (uintptr_t)in_use;
    offer->start_pool = pool_start;
    /* Threads that yield as they spin make way for each other. */
    offer->facts.minds_crowds = !file_has_import(offer->object->l_name, "sched_yield");
    data_find(offer);
    for (int way = 0; way < 4; way++) {
        struct affixes affixes = {way & 1 ? "scipy_" : "", way & 2 ? "64_" : ""};
        char getter[NAME_SIZE];
        name_make(getter, affixes.prefix, "openblas_get_num_threads", affixes.suffix);
        if (symbol_in(offer->object, getter, NULL))
            return accessors_redirect(offer, affixes) &&
                   entry_points_redirect(offer, first, affixes);
    }
    return false;
}
