/* How long an OpenMP runtime's idle threads spin. A team is never resized: the program may have cut
 * its work by the size that it was told. */
#include "shim/core/symbols.h"
#include "shim/counts/levers/calls.h"
#include "shim/counts/redirect.h"
#include "shim/counts/segments.h"

/* gomp_spin_count_var and gomp_throttled_spin_count_var, where nobody has chosen how to wait. */
#define GOMP_SPIN_DEFAULT 300000
#define GOMP_THROTTLED_DEFAULT 100
#define NEAR_WORDS 8

/* Where a thread passes between pieces of work. Their rate is the job's progress. */
#define STEPS                                                                            \
    "GOMP_parallel GOMP_parallel_start GOMP_parallel_sections GOMP_parallel_reductions " \
    "GOMP_parallel_loop_static GOMP_parallel_loop_dynamic GOMP_parallel_loop_guided "    \
    "GOMP_parallel_loop_runtime GOMP_parallel_loop_nonmonotonic_dynamic "                \
    "GOMP_parallel_loop_nonmonotonic_guided GOMP_parallel_loop_nonmonotonic_runtime "    \
    "GOMP_parallel_loop_maybe_nonmonotonic_runtime GOMP_barrier GOMP_barrier_cancel "    \
    "GOMP_loop_end GOMP_sections_end GOMP_taskwait GOMP_taskgroup_end __kmpc_fork_call " \
    "__kmpc_fork_teams __kmpc_barrier __kmpc_cancel_barrier __kmpc_omp_taskwait __kmpc_taskgroup"

/* Only one such runtime in a process is steered. */
static struct {
    const struct offer *offer;
    int (*get_blocktime)(void);
    void (*set_blocktime)(int milliseconds);
    int (*get_level)(void);
    int normal_blocktime;
} kmp;

static bool redirect_all(struct offer *offer, const char *names, redirect_handler *handler)
{
    struct redirect how = {.gate = &offer->gate, .handler = handler, .context = offer};
    bool done = true;
    for (struct span rest = span_of(names); rest.length;) {
        char name[48];
        struct text text = text_over(name, sizeof name);
        text_add_span(&text, span_take(&rest, ' '));
        done &= !symbol_in(offer->object, name, NULL) || redirect_add(offer->object, name, &how);
    }
    return done;
}

static void *gomp_count_call(const struct redirect *redirect, const uintptr_t *arguments)
{
    (void)arguments;
    offer_take_sample(redirect->context);
    offer_count_step(redirect->context);
    return redirect->target;
}

static bool has_throttled_near(const uint64_t *words, size_t count, size_t word)
{
    for (size_t at = word > NEAR_WORDS ? word - NEAR_WORDS : 0; at < count; at++)
        if (words[at] == GOMP_THROTTLED_DEFAULT)
            return at <= word + NEAR_WORDS;
    return false;
}

/* libgomp exports neither variable, but they lie close together, and it reads the first anew for
 * each wait. It counts as found only if no other word of the library has that value. */
static const uint64_t *gomp_spin_count(const struct link_map *object)
{
    struct segments segments = segments_of(object);
    const uint64_t *found = NULL;
    for (size_t at = 0; at < segments.count; at++) {
        const ElfW(Phdr) *segment = &segments.items[at];
        if (segment->p_type != PT_LOAD || !(segment->p_flags & PF_W))
            continue;
        uintptr_t start = object->l_addr + segment->p_vaddr;
        const uint64_t *words = (const uint64_t *)((start + 7) & ~(uintptr_t)7);
        size_t count = (start + segment->p_memsz - (uintptr_t)words) / 8;
        for (size_t word = 0; word < count; word++) {
            if (words[word] != GOMP_SPIN_DEFAULT)
                continue;
            if (found || !has_throttled_near(words, count, word))
                return NULL;
            found = &words[word];
        }
    }
    return found;
}

bool gomp_find_spin(struct offer *offer, const struct link_map *first)
{
    /* Linked into something else, its data is mixed with the other's. */
    bool is_alone = offer->object != first &&
                    symbol_in(offer->object, "GOMP_barrier", "GOMP_1.0") &&
                    runtime_from_path(offer->object->l_name) == RUNTIME_GNU_OPENMP;
    offer->facts.address = is_alone ? (uintptr_t)gomp_spin_count(offer->object) : 0;
    offer->facts.normal = GOMP_SPIN_DEFAULT;
    return offer->facts.address && redirect_all(offer, STEPS, gomp_count_call);
}

/* The block time belongs to each thread, and a team takes that of the thread that starts it. What
 * is set inside a region ends with it, so what was set outside is restored only outside. */
static void kmp_follow(bool is_short)
{
    unsigned outer = THREAD_HAS_OUTER_BLOCKTIME, inner = THREAD_HAS_INNER_BLOCKTIME;
    if (!is_short && !(redirect_thread_gate & (outer | inner)))
        return;
    int blocktime = kmp.get_blocktime();
    bool is_outside = kmp.get_level() == 0;
    if (!is_short) {
        if (blocktime == 0)
            kmp.set_blocktime(kmp.normal_blocktime);
        redirect_thread_gate &= is_outside ? ~(outer | inner) : ~inner;
    } else if (blocktime > 0 && blocktime < INT32_MAX) {
        kmp.normal_blocktime = blocktime;
        kmp.set_blocktime(0);
        redirect_thread_gate |= is_outside ? outer : inner;
    } else if (blocktime == 0 && kmp.normal_blocktime && !is_outside) {
        redirect_thread_gate |= inner;
    }
}

static void *kmp_before_step(const struct redirect *redirect, const uintptr_t *arguments)
{
    (void)arguments;
    offer_count_step(redirect->context);
    kmp_follow(offer_take_sample(redirect->context));
    return redirect->target;
}

/* A program that knows of the block time keeps it. */
static void *kmp_before_accessor(const struct redirect *redirect, const uintptr_t *arguments)
{
    (void)arguments;
    offer_restore(redirect->context, "the program looked at the block time, or set it");
    offer_withdraw(redirect->context);
    kmp_follow(false);
    return redirect->target;
}

bool kmp_find_spin(struct offer *offer, const struct link_map *first)
{
    (void)first;
    const struct link_map *object = offer->object;
    if (kmp.offer && kmp.offer != offer && kmp.offer->object)
        return false;
    kmp = (__typeof__(kmp)){offer, symbol_in(object, "kmp_get_blocktime", NULL),
                            symbol_in(object, "kmp_set_blocktime", NULL),
                            symbol_in(object, "omp_get_level", NULL), 0};
    struct redirect accessor = {.handler = kmp_before_accessor, .context = offer};
    offer->facts.normal = INT32_MAX;
    return kmp.get_blocktime && kmp.set_blocktime && kmp.get_level &&
           redirect_add(object, "kmp_get_blocktime", &accessor) &&
           redirect_add(object, "kmp_set_blocktime", &accessor) &&
           redirect_all(offer, STEPS, kmp_before_step);
}
