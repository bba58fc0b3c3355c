/* Far more busy threads than CPUs. Independent work loses little by taking turns; a pool loses
 * much, since its threads wait at each barrier for the one that has no CPU. */
#include "tools/findings/causes/lookers.h"
#include "tools/findings/check.h"
#include "tools/findings/checks/oversubscribed_callers.h"

/* The most processes that kept a pool busy in one mask. */
struct excess {
    const struct load *member; /* of one of those pools */
    int processes, cpus;
};

static int count_in_pool(const struct mask_threads *mask, const struct load *member)
{
    const struct library *pool = load_pool(member);
    /* A framework's pool may take in the thread that calls it, as a team does. */
    int count = library_has_team(pool) || runtime_has(pool->runtime, CALLER_WORKS);
    list_each (load, &mask->loads)
        count += (*load)->thread->process == member->thread->process && load_is_busy(*load) &&
                 load_pool(*load) == pool;
    return count;
}

/* It took the host's CPUs for its own, though its cpuset or mask has fewer. */
static bool is_sized_for_host(const struct mask_threads *mask, int size)
{
    return size > mask->cpu_count && size == mask->lead->thread->process->host->online;
}

/* Several pools in one mask, or one that is far too large for it. */
static bool is_pools_doing(const struct mask_threads *mask, const struct load *member, int pools)
{
    int size = pools == 1 ? count_in_pool(mask, member) : 0;
    /* A JVM starts all of the program's threads, but sizes only some pools, by the host's CPUs. */
    if (size && load_pool(member)->runtime == RUNTIME_JVM)
        return mask->cpu_count < member->thread->process->host->online &&
               size >= POOL_RATIO * mask->cpu_count;
    return pools >= 2 || size >= POOL_RATIO * mask->cpu_count || is_sized_for_host(mask, size);
}

/* A BLAS's pool also spins as it is loaded, in workers that go on to use another. */
static enum runtime costliest_pool(const struct evidence *evidence)
{
    double demand_s[RUNTIME_COUNT] = {0};
    enum runtime most = RUNTIME_NONE;
    list_each (seen, &evidence->observations) {
        const struct load *member;
        mask_count_pools(seen->mask, &member);
        enum runtime runtime = load_pool(member)->runtime;
        demand_s[runtime] += seen->mask->busy * seen->step->length;
        most = demand_s[runtime] > demand_s[most] ? runtime : most;
    }
    return most;
}

static struct excess excess_measure(const struct evidence *evidence)
{
    struct excess excess = {0};
    enum runtime costliest = costliest_pool(evidence);
    int before = 0, looked_at = 0;
    list_each (seen, &evidence->observations) {
        const struct load *member;
        int pools = mask_count_pools(seen->mask, &member);
        if (load_pool(member)->runtime != costliest)
            continue;
        /* A count must last, since a parent's pool spins for a moment as its workers start. */
        int lasting = before && before < pools ? before : pools;
        if (++looked_at == 2 || lasting >= excess.processes)
            excess = (struct excess){member, lasting, seen->mask->cpu_count};
        before = pools;
    }
    return excess;
}

static void describe_turns(struct draft *draft)
{
    draft->finding.summary =
        say(draft, "%s took turns on %s", words_count(draft, draft->evidence->peak, "busy thread"),
            words_count(draft, cpuset_count(&draft->evidence->cpus), "CPU"));
    draft->finding.evidence = words_join(draft, words_waited(draft), "", words_spun(draft));
}

static void describe_pools(struct draft *draft)
{
    struct excess excess = excess_measure(draft->evidence);
    const struct process *process = excess.member->thread->process;
    const struct library *pool = load_pool(excess.member);
    describe_turns(draft);
    struct count count = count_explain(draft->usage, process, pool);
    blame_count(draft, &count);
    if (excess.processes > 1) {
        draft->finding.cause.text = say(draft, "each of %s ran a pool of its own: %s",
                                        words_count(draft, excess.processes,
                                                    process->role == ROLE_WORKER ? "worker"
                                                    : process->rank >= 0         ? "rank"
                                                                                 : "process"),
                                        draft->finding.cause.text);
        if (!draft->finding.cause.python)
            draft->finding.cause.python = process_request(process)->python;
    }
    int cpus = (int)fmin(excess.cpus, draft->host->budget);
    int threads = (int)fmax(floor((double)cpus / excess.processes), 1);
    /* No default is more than the host's CPUs, and a variable loses to a count in the code. */
    if (count.source == COUNT_DEFAULT && library_class(pool) == CLASS_OPENMP &&
        count_seen_threads(&count) > draft->host->online) {
        advise_asked_count(draft, threads);
        return;
    }
    if (count.source != COUNT_DEFAULT || !advise_library(draft, pool, threads))
        advise_count(draft, &count, threads);
    /* The threads that were seen may be those of several pools together. */
    if (pool->runtime == RUNTIME_ONNX_RUNTIME && count_seen_threads(&count) > draft->host->online) {
        draft->finding.cause.text =
            say(draft, "%s, in one session or several", draft->finding.cause.text);
        advise(draft, ADVICE_SEVERAL_SESSIONS);
    }
    if (count.source == COUNT_DEFAULT && excess.processes > 1 && !draft->finding.fix.manual &&
        !runtime_has(count.governor, NOT_REWRITTEN))
        advise_auto(draft, process, pool);
}

/* Pools of tasks have no barriers. One that ignores its cpuset counts on a CPU for each thread. */
static enum grade grade_pools(const struct usage *usage, const struct evidence *evidence)
{
    const struct library *pool = load_pool(excess_measure(evidence).member);
    bool is_harmful = library_has_team(pool) || runtime_has(pool->runtime, SIZED_BY_HOST) ||
                      evidence->spin_s > POOL_SPIN * evidence->run_s;
    return is_harmful ? grade_clear(usage, evidence) : grade_note(usage, evidence);
}

static bool threads_spin(const struct evidence *evidence)
{
    return evidence->spin_s > PLAIN_SPIN * evidence->run_s;
}

static void describe_plain(struct draft *draft)
{
    const struct evidence *evidence = draft->evidence;
    bool spins = threads_spin(evidence);
    describe_turns(draft);
    struct own_pool pool = own_pool_in_evidence(evidence);
    int cpus = (int)fmin(cpuset_count(&evidence->cpus), draft->host->budget);
    if (pool.size > cpus) {
        blame_own_pool(draft, &pool, cpus);
    } else {
        draft->finding.cause.text = "the job runs more threads or processes than it has CPUs";
        advise_fewer(draft, cpus);
    }
    if (!spins)
        draft->finding.cause.text =
            say(draft, "%s. That may cost little, unless they wait for each other",
                draft->finding.cause.text);
}

/* Threads that spin for each other need a CPU each, so a few too many are already too many. */
static bool is_plain_excess(const struct step *step, const struct mask_threads *mask)
{
    int busy = mask->busy;
    list_each (load, &mask->loads)
        busy -=
            load_is_busy(*load) && (thread_serves_pool((*load)->thread) || load_naps(step, *load));
    if (busy >= PLAIN_RATIO * mask->cpu_count)
        return true;
    struct own_pool pool = own_pool_in_mask(mask);
    return mask->spin > PLAIN_SPIN * mask->run && pool.query && is_sized_for_host(mask, pool.size);
}

static enum grade grade_plain(const struct usage *usage, const struct evidence *evidence)
{
    return threads_spin(evidence) ? grade_clear(usage, evidence) : grade_note(usage, evidence);
}

void find_oversubscribed(const struct usage *usage, struct candidates *found)
{
    static const struct form pools = {"pools", grade_pools, describe_pools};
    static const struct form plain = {"plain", grade_plain, describe_plain};
    find_oversubscribed_callers(usage, found);
    list_each (step, &usage->steps) {
        list_each (mask, &step->masks) {
            const struct load *member;
            if (!mask_is_overfull(mask))
                continue;
            int count = mask_count_pools(mask, &member);
            if (is_pools_doing(mask, member, count))
                observation_waste(observe_mask(found, &pools, 0, step, mask), POOL_LOSS);
            else if (is_plain_excess(step, mask))
                observation_waste(observe_mask(found, &plain, 0, step, mask), 0);
        }
    }
}
