#include "shim/counts/offers.h"

#include "shim/common/base/atomic.h"
#include "shim/common/base/layout.h"
#include "shim/common/base/process.h"
#include "shim/common/base/sys.h"
#include "shim/core/hook.h"
#include "shim/core/peek.h"
#include "shim/core/symbols.h"
#include "shim/counts/counts.h"
#include "shim/counts/levers/calls.h"
#include "shim/counts/library.h"
#include "shim/counts/limit.h"
#include "shim/counts/objects.h"
#include "shim/counts/redirect.h"
#include "shim/counts/variables.h"

#define OFFERS_MAX 16
#define FIRST_CALLS 4096
#define CHANGE_POLL_NS 50000
#define CHANGE_POLLS_MAX 2000
#define each_offer(offer) \
    for (struct offer *offer = offers; (offer) < offers + shared_load(&offer_count); (offer)++)

static const struct {
    enum runtime runtime;
    lever_finder *find;
} finders[] = {
    {RUNTIME_OPENBLAS, openblas_find_count}, {RUNTIME_MKL, mkl_find_count},
    {RUNTIME_GNU_OPENMP, gomp_find_spin},    {RUNTIME_LLVM_OPENMP, kmp_find_spin},
    {RUNTIME_INTEL_OPENMP, kmp_find_spin},
};

static struct offer offers[OFFERS_MAX] SELDOM_USED;
static size_t offer_count;
static uint64_t cookie;
static _Atomic bool is_changing; /* a thread is changing the offers and the redirects */
static _Atomic int unloading;    /* threads in dlclose() */

static const struct link_map *_Atomic last_visited;

struct look {
    struct offer wanted;
    const void *caller;
    lever_finder *find;
};

/* What the user has chosen stands. */
static bool lever_is_allowed(uint32_t library, enum runtime runtime, enum lever_kind kind)
{
    if (!policy_has(job.options.policy, kind == LEVER_COUNT ? SIZES_POOLS : STEERS_SPIN))
        return false;
    if (kind == LEVER_SPIN)
        return !job.options.wait_passive && !variables_choose_wait(runtime) &&
               !limit_rule_keeps(library);
    return limit_for(library, library).kind == LIMIT_DEFAULT && !variables_choose_count(runtime);
}

/* An offer without a normal value only says that the library was looked at. */
static void offer_find(const struct link_map *first, const struct look *look)
{
    const struct link_map *object = object_holding(first, look->caller);
    struct offer *place = &offers[offer_count];
    each_offer (offer) {
        if (offer->object == object && offer->runtime == look->wanted.runtime)
            return;
        place = offer->object ? place : offer;
    }
    if (place == offers + OFFERS_MAX)
        return;
    *place = look->wanted;
    place->object = object;
    place->gate = &redirect_gate_closed;
    bool found = look->find(place, first);
    if (!redirects_apply(first) || !found)
        place->facts.normal = 0;
    shared_add(&offer_count, place == offers + offer_count);
}

/* In a forked child, it is a call that starts the pool again. */
static void offer_open(struct offer *offer, bool is_inherited)
{
    offer->lever->used = is_inherited && offer->facts.address;
    offer->gate = &offer->lever->samples_left;
}

static void offers_update(const struct link_map *first, void *context)
{
    const struct look *look = context;
    if (look->find)
        offer_find(first, look);
    if (!cookie)
        cookie = sys_clock_ns(CLOCK_MONOTONIC) << 22 ^ (uint64_t)hook_pid();
    each_offer (offer) {
        bool is_inherited = offer->facts.cookie;
        offer->facts.cookie_address = (uintptr_t)&cookie;
        offer->facts.cookie = cookie;
        if (!offer->object || !offer->facts.normal || offer->lever)
            continue;
        offer->lever = lever_add(hook_pid(), &offer->facts);
        job_note_steerable();
        if (offer->lever)
            offer_open(offer, is_inherited);
    }
}

void offers_look_at(uint32_t library, enum runtime runtime, const void *caller)
{
    if (!runtime_has(runtime, COUNT_STEERED | SPIN_STEERED) || !levers_open())
        return;
    enum lever_kind kind = runtime_has(runtime, COUNT_STEERED) ? LEVER_COUNT : LEVER_SPIN;
    struct look look = {
        {.runtime = runtime, .facts = {.kind = kind, .library = library}}, caller, NULL};
    for (size_t row = 0; row < ARRAY_LENGTH(finders); row++)
        if (finders[row].runtime == runtime && lever_is_allowed(library, runtime, kind))
            look.find = finders[row].find;
    /* Missing a lever only costs its cure, so nothing waits here. */
    if (atomic_exchange(&is_changing, true))
        return;
    if (!unloading)
        objects_visit(offers_update, &look);
    is_changing = false;
}

void offers_resume(void)
{
    if (atomic_exchange(&is_changing, true))
        return;
    if (!unloading)
        offers_update(NULL, &(struct look){0});
    is_changing = false;
}

static void new_objects_visit(const struct link_map *first, void *visit)
{
    const struct link_map *last = last_visited;
    first = last && object_is_loaded(first, last) ? last->l_next : first;
    for (const struct link_map *object = first; object; object = object->l_next)
        last = object;
    ((void (*)(const struct link_map *))visit)(first);
    last_visited = last;
}

/* The loader appends to its list, so most calls need no lock. */
bool offers_visit_new_objects(void (*visit)(const struct link_map *first_new))
{
    const struct link_map *last = last_visited;
    if (last && peek_is_readable(&(struct peeker){0}, last, sizeof *last) && !last->l_next)
        return true;
    if (atomic_exchange(&is_changing, true))
        return false;
    bool can_look = !unloading;
    if (can_look)
        objects_visit(new_objects_visit, (void *)visit);
    is_changing = false;
    return can_look;
}

void offer_withdraw(struct offer *offer)
{
    offer->facts.normal = 0;
    offer->gate = &redirect_gate_closed;
    struct lever *lever = atomic_exchange(&offer->lever, NULL);
    if (lever && lever->pid == sys_call(SYS_getpid))
        lever_remove(lever);
}

/* While `is_changing` is held, nothing is unloaded. */
bool counts_is_in_region(uint32_t openmp)
{
    if (atomic_exchange(&is_changing, true))
        return false;
    int (*get_level)(void) = NULL;
    each_offer (offer)
        if (!unloading && offer->object && offer->facts.library == openmp)
            get_level = symbol_in(offer->object, "omp_get_level", NULL);
    bool is_inside = get_level && get_level() > 0;
    is_changing = false;
    return is_inside;
}

void offers_image_start(void)
{
    for (int index = 0; levers_open() && index < levers_used(); index++)
        if (levers_at(index) && levers_at(index)->pid == hook_pid())
            lever_remove(levers_at(index));
}

/* A fork ends OpenBLAS's pool, and the next call that needs one sizes its buffers by the count. */
void offers_before_fork(void)
{
    each_offer (offer) {
        struct lever *lever = offer->lever;
        if (lever && offer->runtime == RUNTIME_OPENBLAS && lever->lowered > 1)
            offer_restore(offer, "the program starts a process");
        if (lever && lever->began_ns)
            lever->began_ns = 0;
        /* A write would copy the page again after each fork. */
        if (offer->was_lowered != (lever && lever->lowered))
            offer->was_lowered = !offer->was_lowered;
    }
}

/* A child starts as it would without the policy, and offers its levers when it starts a pool. The
 * call that would start one may meet a crowd, so the first calls of a BLAS are still watched. */
void offers_forked_child(void)
{
    if (!shared_load(&offer_count) && !is_changing)
        return;
    each_offer (offer) {
        const struct lever *lever = atomic_exchange(&offer->lever, NULL);
        offer->first_calls_left =
            offer->facts.minds_crowds && offer->facts.normal ? FIRST_CALLS : 0;
        offer->gate = &offer->first_calls_left;
        offer->crowd = (struct crowd_memory){0};
        offer->restored_ns = 0;
        if (lever && offer->facts.address && !unloading && (offer->was_lowered || lever->lowered))
            *(int *)offer->facts.address = offer->facts.normal;
    }
    cookie = 0;
    /* What another thread left half done rules out any more changes. */
    unloading += atomic_exchange(&is_changing, false);
}

/* In a forked child no lock of the loader's keeps a change apart from an unloading. */
static bool change_begin(void)
{
    for (int polls = 0; polls < CHANGE_POLLS_MAX; polls++) {
        if (!atomic_exchange(&is_changing, true))
            return true;
        process_sleep(CHANGE_POLL_NS);
    }
    return false;
}

bool offers_before_unload(void)
{
    if (!shared_load(&offer_count) || !change_begin())
        return false;
    unloading++;
    last_visited = NULL;
    each_offer (offer)
        if (offer->lever)
            lever_hold(offer->lever);
    is_changing = false;
    return true;
}

static void offers_forget_unloaded(const struct link_map *first, void *unused)
{
    (void)unused;
    redirects_forget_unloaded(first);
    each_offer (offer) {
        if (offer->object && !object_is_loaded(first, offer->object)) {
            redirects_close(offer);
            offer_withdraw(offer);
            offer->object = NULL;
            offer->runtime = RUNTIME_NONE;
        } else if (offer->lever) {
            lever_unhold(offer->lever);
        }
    }
}

/* Where it cannot look, the levers stay held, and so are never written again. */
void offers_after_unload(void)
{
    if (change_begin()) {
        objects_visit(offers_forget_unloaded, NULL);
        is_changing = false;
    }
    unloading--;
}
