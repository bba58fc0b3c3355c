#include "tools/findings/causes/count.h"

#include <limits.h>
#include <math.h>

#include "tools/findings/causes/binding.h"
#include "tools/findings/causes/pools.h"

int variable_count(const struct variable *variable)
{
    uint64_t count = 0;
    struct span value = span_trim(span_of(variable ? variable->value : NULL));
    return span_take_number(&value, &count) && count <= INT_MAX ? (int)count : 0;
}

const struct variable *count_next_variable(const struct process *process, struct span *names)
{
    while (names->length > 0) {
        struct span name = span_take(names, ' ');
        list_each (variable, &process->variables)
            if (span_equals(name, variable->name) && variable_count(variable) > 0)
                return variable;
    }
    return NULL;
}

/* By program counters where there are any, since a process may load more than it uses. */
static bool pool_worked_in(const struct process *process, const struct library *pool,
                           enum runtime runtime)
{
    uint64_t inside = 0, outside = 0;
    list_each (thread, &process->threads) {
        list_each (entry, &(*thread)->profile) {
            if (entry->library && entry->library->runtime == runtime)
                inside += entry->samples;
            else if (entry->library != pool && (*thread)->origin->library == pool)
                outside += entry->samples;
        }
    }
    return inside >= outside;
}

/* A framework that drives an OpenMP team sizes it by its own settings. */
static enum runtime governing_runtime(const struct process *process, const struct library *library)
{
    static const enum runtime drivers[] = {RUNTIME_PYTORCH, RUNTIME_NUMBA_POOL, RUNTIME_MKL};
    list_each (loaded, &process->runtimes) {
        enum runtime other = loaded->library->runtime;
        if (runtime_has(library->runtime, HAS_BACKEND) && other != library->runtime &&
            library_class(loaded->library) == CLASS_BLAS)
            return other;
        if (library_class(library) == CLASS_OPENMP && runtime_has(other, SIZES_OWN_TEAM) &&
            pool_worked_in(process, library, other))
            return other;
    }
    if (library_class(library) == CLASS_OPENMP || library->runtime == RUNTIME_TBB)
        for (size_t index = 0; index < ARRAY_LENGTH(drivers); index++)
            if (process_runtime(process, drivers[index]) &&
                (library->runtime != RUNTIME_TBB || drivers[index] == RUNTIME_NUMBA_POOL))
                return drivers[index];
    return library->runtime;
}

static bool runs_on_openmp(const struct library *library)
{
    return library_class(library) == CLASS_OPENMP || library_runs_on_openmp(library);
}

int count_seen_threads(const struct count *count)
{
    const struct pool *pool = process_pool(count->process, count->library);
    if (!pool && runtime_has(count->governor, SIZES_OWN_TEAM))
        pool = process_pool(count->process, process_library(count->process, CLASS_OPENMP));
    bool caller_works =
        library_has_team(count->library) || runtime_has(count->governor, CALLER_WORKS);
    int seen = pool ? pool->size + caller_works : 0, online = count->process->host->online;
    /* GNU OpenMP replaces threads as its teams shrink and grow, and the old ones take time to end.
     */
    bool is_renewed =
        pool && pool->created > 2 * pool->size && pool->library->runtime == RUNTIME_GNU_OPENMP;
    return is_renewed && seen > online && seen < 2 * online ? online : seen;
}

/* Whether the pool, or several of the same size, can have had this count. */
static bool pool_agrees(const struct count *count, int threads)
{
    int seen = count_seen_threads(count);
    if (!runtime_has(count->governor, VARIABLE_MAY_LOSE) ||
        library_class(count->library) == CLASS_LANGUAGE)
        return true;
    if (threads == 1 || !seen)
        return threads == 1 && !seen;
    return seen == threads ||
           (!runtime_has(count->governor, SIZES_OWN_TEAM) && (seen - 1) % (threads - 1) == 0);
}

const char *count_ceilings(const struct count *count)
{
    const char *own = runtime_info(count->governor)->ceilings;
    return own ? own : count->library && runs_on_openmp(count->library) ? "OMP_THREAD_LIMIT" : "";
}

static void count_apply_ceilings(struct count *count, int room)
{
    struct span names = span_of(count_ceilings(count));
    for (const struct variable *ceiling; (ceiling = count_next_variable(count->process, &names));) {
        if (variable_count(ceiling) >= (count->threads ? count->threads : room))
            continue;
        count->source = COUNT_VARIABLE;
        count->threads = variable_count(ceiling);
        count->variable = ceiling;
        count->names = ceiling->name;
    }
}

/* OpenMP keeps a count for each thread, and one that a library sets on its helpers is theirs alone.
 */
static bool call_outranks(const struct count_call *call, const struct count_call *other)
{
    return call->is_in_helper != other->is_in_helper ? other->is_in_helper
                                                     : call->last_time > other->last_time;
}

/* Runtimes repeat a count for each new thread, so the first call with it is the user's own. */
static const struct count_call *deciding_call(const struct process *process)
{
    const struct count_call *best = NULL;
    while (process->count_calls.count == 0 && process_forked_from(process))
        process = process_forked_from(process);
    list_each (call, &process->count_calls)
        if (call->route != ROUTE_POLICY_DEFAULT && (!best || call_outranks(call, best)))
            best = call;
    list_each (call, &process->count_calls)
        if (best && call->route != ROUTE_POLICY_DEFAULT && call->requested == best->requested &&
            call->first_time < best->first_time)
            best = call;
    return best;
}

/* A runtime asks for its mask as it starts, which is also when it reads its variables. */
static const struct count_call *first_mask_query(const struct process *process,
                                                 const struct library *library)
{
    const struct count_call *first = NULL;
    for (; process; process = process_forked_from(process)) {
        list_each (query, &process->cpu_queries) {
            const struct library *asker = query->origin->library;
            bool is_its_own = asker == library ||
                              (runs_on_openmp(library) && library_class(asker) == CLASS_OPENMP);
            bool reads_mask = query->route == ROUTE_SCHED_GETAFFINITY ||
                              query->route == ROUTE_PTHREAD_GETAFFINITY ||
                              query->route == ROUTE_SYSCALL;
            if (is_its_own && reads_mask && query->applied > 0 &&
                (!first || query->first_time < first->first_time))
                first = query;
        }
    }
    return first;
}

/* An OpenMP runtime that is unloaded and loaded again starts anew, from the mask that it left. */
static const struct count_call *deciding_mask_query(const struct process *process,
                                                    const struct library *library)
{
    const struct count_call *query = first_mask_query(process, library);
    if (!query || library_class(library) != CLASS_OPENMP || process_team(process))
        return query;
    list_each (later, &process->cpu_queries)
        if (later->origin->library == library && later->route == query->route &&
            later->applied == 1 && later->first_time > query->first_time)
            return later;
    return query;
}

/* Where the pool's size and the variable disagree, and the runtime started first. */
static int late_count(const struct count *count, const struct count_call *query)
{
    const struct variable *variable = count->variable;
    const struct pool *pool = process_pool(count->process, count->library);
    if (!variable || !variable->set_by || !library_has_team(count->library) ||
        runtime_has(count->governor, SIZES_OWN_TEAM))
        return 0;
    double started = fmin(query ? query->first_time : INFINITY, pool ? pool->first_time : INFINITY);
    /* OpenBLAS alone starts its whole pool as it loads. */
    int threads = pool ? pool->size + 1 : count->library->runtime == RUNTIME_OPENBLAS;
    return variable->time > started && threads != variable_count(variable) ? threads : 0;
}

/* PyTorch passes on to the setters whatever it found, so a call may only echo the real cause. */
static bool call_decides(const struct usage *usage, const struct count *count, int seen_cpus)
{
    if (!runs_on_openmp(count->library) || runtime_has(count->governor, SIZES_OWN_TEAM))
        return false;
    int asked = count->call->requested;
    int set = variable_count(count->variable);
    if (library_class(count->call->origin->library) != CLASS_FRAMEWORK)
        return true;
    if (asked == seen_cpus || asked == usage->host->cores)
        return set > 0 && set < asked;
    return asked != set;
}

struct count count_explain(const struct usage *usage, const struct process *process,
                           const struct library *library)
{
    struct count count = {.process = process, .library = library, .call = deciding_call(process)};
    count.governor = governing_runtime(process, library);
    count.names = runtime_info(count.governor)->count_variables;
    struct span names = span_of(count.names);
    count.variable = count_next_variable(process, &names);

    const struct count_call *query = deciding_mask_query(process, library);
    int room = cpuset_count(process_room(usage, process));
    int seen_cpus = query ? query->applied : room;
    bool is_rewritten = (count.call && count.call->rewritten && !count.call->dry_run) ||
                        (count.variable && count.variable->by_policy);
    if (process->budget > 0 && !runtime_has(count.governor, NOT_REWRITTEN) &&
        (is_rewritten || process_variable(process, "AFFSHIM_THREADS"))) {
        count.source = COUNT_POLICY;
        count.threads = process->budget;
        return count;
    }
    if (count.call && call_decides(usage, &count, seen_cpus)) {
        count.source = COUNT_CALL;
        count.threads = count.call->requested;
    } else if (count.variable) {
        int late = late_count(&count, query);
        count.source = late ? COUNT_LATE : COUNT_VARIABLE;
        count.threads = late ? late : variable_count(count.variable);
    } else if (query && seen_cpus < room && !query->rewritten) {
        count.source = COUNT_MASK;
        count.threads = seen_cpus;
    } else if (runtime_has(count.governor, HALF_BY_DEFAULT)) {
        count.source = COUNT_HALF;
        count.threads = room > 1 ? room / 2 : 1;
    }
    count_apply_ceilings(&count, room);
    if (count.threads > 0 && !pool_agrees(&count, count.threads)) {
        count.source = COUNT_DEFAULT;
        count.threads = 0;
    }
    return count;
}
