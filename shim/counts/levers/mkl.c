/* MKL's entry points call the routines proper, whose threaded parts ask one function how many
 * threads to use. For the length of one routine's call, that function gives the calling thread the
 * lowered count. So a count never changes within a call, and neither the getters nor the FFTs and
 * sparse solvers, which keep theirs from call to call, ever see it. */
#include "shim/core/symbols.h"
#include "shim/counts/budget.h"
#include "shim/counts/levers/calls.h"
#include "shim/counts/levers/routines.h"
#include "shim/counts/limit.h"
#include "shim/counts/objects.h"
#include "shim/counts/segments.h"
#include "shim/counts/setters.h"
#include "shim/counts/variables.h"

#define ENTRY_FRAME_SIZE 192 /* redirect_entry.S uses a little more */
#define COUNT_FUNCTION "mkl_serv_domain_get_max_threads"

static struct offer *mkl; /* one serves all the copies in a process */
static int largest_default;
static _Thread_local struct {
    const void *frame; /* of the outermost routine's call; NULL outside one */
    void *routine;
    uint64_t size;
    int cap;
    bool has_asked;
    int (*real_count)(int domain);
} call;

/* More than any routine takes, and all are pointers or lengths. Passed by value, they are the
 * caller's stack. */
struct stack_arguments {
    long words[24];
};

/* A routine's result is in one or the other. */
struct result {
    long integer;
    double real;
};

static struct result call_with_cap(long a, long b, long c, long d, long e, long f,
                                   struct stack_arguments rest)
{
    call.frame = (const char *)__builtin_frame_address(0) - sizeof rest - ENTRY_FRAME_SIZE;
    redirect_thread_gate |= THREAD_IS_IN_MKL;
    struct result result = ((__typeof__(&call_with_cap))call.routine)(a, b, c, d, e, f, rest);
    redirect_thread_gate &= ~(unsigned)THREAD_IS_IN_MKL;
    call.frame = NULL;
    return result;
}

/* An error handler may have left the last call by longjmp(), so the frame must lie above. */
static bool is_inside_call(const uintptr_t *arguments)
{
    return call.frame && (const void *)arguments < call.frame;
}

static void *before_routine(const struct redirect *redirect, const uintptr_t *arguments)
{
    if (is_inside_call(arguments))
        return redirect->target;
    call.routine = redirect->target;
    call.size = routine_size(redirect, arguments, false);
    call.cap = offer_take_sample(redirect->context);
    call.has_asked = false;
    return (void *)call_with_cap;
}

/* GNU OpenMP ends the threads that a smaller team leaves out, and their threadprivate data with
 * them. A call on one thread starts no team. */
static bool may_have_threadprivate(const struct link_map *object)
{
    if (runtime_from_path(object->l_name) ||
        !(object_needs_version(object, "GOMP_4.0") || object_needs_version(object, "GOMP_1.0")))
        return false;
    struct segments segments = segments_of(object);
    for (size_t at = 0; at < segments.count; at++)
        if (segments.items[at].p_type == PT_TLS)
            return true;
    return false;
}

static void threadprivate_find(const struct link_map *first_new)
{
    for (const struct link_map *object = first_new; object; object = object->l_next)
        mkl->facts.is_all_or_one |= may_have_threadprivate(object);
    struct lever *lever = mkl->lever;
    if (lever && mkl->facts.is_all_or_one)
        lever->facts.is_all_or_one = true;
}

/* Such code may be loaded at any time, and the monitor learns of it only at its next tick. */
static bool cap_is_safe(int cap)
{
    return cap <= 1 || (offers_visit_new_objects(threadprivate_find) && !mkl->facts.is_all_or_one);
}

/* A count outside the range of MKL's defaults is the program's choice, or that of a call inside a
 * parallel region. */
static int capped_count(int domain)
{
    int count = call.real_count(domain);
    if (count < mkl->facts.normal || count > largest_default || setter_was_called_anywhere())
        return count;
    if (!call.has_asked) {
        call.has_asked = true;
        offer_count_step(mkl);
        call.cap = offer_begin_call(mkl, call.size) || !cap_is_safe(call.cap) ? 0 : call.cap;
    }
    return call.cap && call.cap < count ? call.cap : count;
}

static void *before_count(const struct redirect *redirect, const uintptr_t *arguments)
{
    call.real_count = (int (*)(int))redirect->target;
    return is_inside_call(arguments) ? (void *)capped_count : redirect->target;
}

static bool object_redirect(const struct link_map *object)
{
    struct redirect how = {.gate = &mkl->gate, .handler = before_routine, .context = mkl};
    if (symbol_entry_in(object, "mkl_blas_dgemm", NULL) ||
        symbol_entry_in(object, "mkl_lapack_dgesv", NULL))
        routines_redirect(object, (struct routine_naming){"mkl_blas_", "mkl_lapack_", ""}, how);
    how.handler = before_count;
    return redirect_add(object, COUNT_FUNCTION, &how);
}

bool mkl_find_count(struct offer *offer, const struct link_map *first)
{
    largest_default = limit_natural_threads();
    offer->facts.normal = budget_of_rank() < largest_default ? budget_of_rank() : largest_default;
    /* That variable asks for the same bits in every run, which needs the same count. */
    if (offer->facts.normal < 2 || variables_any_is_set("MKL_CBWR"))
        return false;
    if (!mkl || mkl->runtime != RUNTIME_MKL || !mkl->facts.normal)
        mkl = offer;
    bool found = false;
    for (const struct link_map *object = first; object; object = object->l_next) {
        found |= object_redirect(object);
        offer->facts.is_all_or_one |= may_have_threadprivate(object);
    }
    return found && mkl == offer;
}
