#include "tools/monitor/profile/profiler.h"

#include <math.h>
#include <stdlib.h>

#include "shim/common/base/atomic.h"
#include "shim/common/job/job.h"
#include "tools/monitor/emit.h"
#include "tools/monitor/profile/code.h"
#include "tools/monitor/profile/perf.h"
#include "tools/monitor/profile/tally.h"
#include "tools/util/memory.h"

#define TURNS_AT_ONCE 8
#define TURN_YOUNG (200 * MILLISECOND)
#define TURN_YOUNG_SPARING SECOND
#define TURN_OLD (5 * SECOND)
#define AGE_IN_TURNS 10
#define PERIOD_LEAST MILLISECOND
#define REST_IN_TURNS 7
/* Each switch to a sampled thread sets a timer, which takes this long in a virtual machine. The job
 * may lose this share of its CPU time to that, and save up for a turn. */
#define SWITCH_NS 8000.0
#define SWITCHING_SHARE 0.015
#define SWITCHING_CREDIT_NS 20e6
/* One that sleeps this often can spin only briefly, so it is worth less. A timer that is due before
 * the next tick costs a virtual machine four times as much, so it also gets a longer period. */
#define NAPS_PER_S 1000
#define PERIOD_LEAST_NAPPING (10 * MILLISECOND)

struct turn {
    struct perf_sampler sampler;
    struct tally tally;
    uint64_t from_ns;
    uint64_t seen_ns; /* when the thread was last seen alive */
    bool goes_on;
};

struct candidates {
    struct watched_thread *threads[TURNS_AT_ONCE]; /* those that have waited longest, in order */
    size_t count;
};

static void source_set(struct profiler *profiler, enum profile_source source)
{
    profiler->source = source;
    if (profiler->ring)
        shared_store(&profiler->ring->need,
                     source == SOURCE_TIMERS ? TIMERS_NEEDED : TIMERS_NEEDLESS);
}

static void source_decide(struct profiler *profiler)
{
    enum perf_access access = perf_access();
    if (access == PERF_ALLOWED)
        source_set(profiler, SOURCE_PERF);
    else if (access == PERF_DENIED)
        source_set(profiler, profiler->ring ? SOURCE_TIMERS : SOURCE_NONE);
}

void profiler_begin(struct profiler *profiler, uint64_t from_ns)
{
    *profiler = (struct profiler){
        .source = SOURCE_UNDECIDED, .from_ns = from_ns, .switching_credit_ns = SWITCHING_CREDIT_NS};
    if (job.options.profile)
        profiler->ring = job_area(PROFILE_AREA, sizeof *profiler->ring);
    if (from_ns == UINT64_MAX)
        source_set(profiler, SOURCE_NONE);
    else if (from_ns <= record_now())
        source_decide(profiler);
}

bool profiler_works(const struct profiler *profiler)
{
    return profiler->source == SOURCE_PERF || profiler->source == SOURCE_TIMERS;
}

static struct turn *turn_make(struct watched_thread *thread, uint64_t from_ns)
{
    thread->turn = memory_allocate(1, sizeof *thread->turn);
    thread->turn->from_ns = thread->turn->seen_ns = from_ns;
    thread->turn->goes_on = true;
    return thread->turn;
}

static void turn_record(struct watched_thread *thread, uint64_t to_ns)
{
    struct turn *turn = thread->turn;
    if (turn->sampler.ring) {
        for (struct pc_sample sample; perf_next(&turn->sampler, &sample);)
            tally_add(&turn->tally, thread, &sample);
        tally_add_kernel(&turn->tally, perf_samples_due(&turn->sampler));
    }
    if (to_ns > turn->from_ns)
        tally_record(&turn->tally, thread, turn->from_ns, to_ns);
    turn->from_ns = to_ns;
}

static void turn_free(struct watched_thread *thread)
{
    perf_close(&thread->turn->sampler);
    free(thread->turn);
    thread->turn = NULL;
}

void profiler_thread_end(struct watched_thread *thread)
{
    if (!thread->turn)
        return;
    turn_record(thread, thread->turn->seen_ns);
    turn_free(thread);
    code_files_close();
}

/* A slot that a timer overwrites while it is being copied is left out. */
void profiler_collect(struct profiler *profiler, const struct tree *tree)
{
    if (profiler->source != SOURCE_TIMERS)
        return;
    uint64_t count = __atomic_load_n(&profiler->ring->count, __ATOMIC_RELAXED);
    for (uint64_t at = most(profiler->ring_read, excess(count, PROFILE_SLOTS)); at < count; at++) {
        const struct profile_slot *shared = &profiler->ring->slots[at % PROFILE_SLOTS];
        if (__atomic_load_n(&shared->sequence, __ATOMIC_ACQUIRE) != at + 1)
            continue;
        struct profile_slot slot = *shared;
        __atomic_thread_fence(__ATOMIC_ACQUIRE);
        struct watched_thread *thread = map_get(&tree->by_tid, (uint64_t)slot.tid);
        if (__atomic_load_n(&shared->sequence, __ATOMIC_RELAXED) != at + 1 || !thread ||
            !thread->introduced || !thread->process->code.count)
            continue;
        struct turn *turn = thread->turn ?: turn_make(thread, profiler->turns_began_ns);
        tally_add(&turn->tally, thread, &slot.sample);
    }
    profiler->ring_read = count;
    code_files_close();
}

static bool is_busy(const struct watched_thread *thread, uint64_t length_ns)
{
    return thread->sample.run_us &&
           ((uint64_t)thread->sample.run_us + thread->sample.wait_us) * 1000 >= length_ns / 4;
}

static bool naps(const struct watched_thread *thread, uint64_t length_ns)
{
    uint64_t unqueued_ns = excess(length_ns, (uint64_t)thread->sample.wait_us * 1000);
    return thread->sample.sleeps * SECOND > NAPS_PER_S * unqueued_ns;
}

/* What the job may lose to sampling this thread's last window, less what that would cost. */
static double switching_balance_ns(const struct watched_thread *thread, bool is_sampled)
{
    double run_ns = thread->sample.run_us * 1e3;
    return SWITCHING_SHARE * run_ns -
           (is_sampled ? fmin(SWITCH_NS * thread->sample.turns, run_ns / 2) : 0);
}

static void switching_account(struct profiler *profiler, const struct tree *tree)
{
    double credit_ns = profiler->switching_credit_ns;
    tree_each_process (process, tree)
        process_each_thread (thread, process)
            credit_ns += switching_balance_ns(thread, thread->turn && thread->turn->sampler.ring);
    profiler->switching_credit_ns = fmin(credit_ns, SWITCHING_CREDIT_NS);
}

static bool must_rest(const struct watched_thread *thread, double credit_ns)
{
    return credit_ns < 0 && switching_balance_ns(thread, true) < 0;
}

/* A rest ends with its reason: a thread may nap as it starts, and then spin. */
static bool wants_turn(const struct watched_thread *thread, uint64_t time_ns, uint64_t length_ns)
{
    return is_busy(thread, length_ns) && time_ns >= thread->next_turn_ns &&
           (time_ns >= thread->rests_until_ns || !naps(thread, length_ns));
}

static void candidates_add(struct candidates *candidates, struct watched_thread *thread)
{
    size_t at = candidates->count;
    candidates->count = least(at + 1, TURNS_AT_ONCE);
    for (; at > 0 && candidates->threads[at - 1]->next_turn_ns > thread->next_turn_ns; at--)
        if (at < TURNS_AT_ONCE)
            candidates->threads[at] = candidates->threads[at - 1];
    if (at < TURNS_AT_ONCE)
        candidates->threads[at] = thread;
}

/* Aims at the same number of samples however long the turn is, and however little the thread runs.
 * An event that is open with about the right period stays open. */
static void turn_begin(struct watched_thread *thread, uint64_t time_ns, uint64_t turn_ns,
                       uint64_t length_ns)
{
    double load = thread->sample.run_us * 1e3 / (double)length_ns;
    bool is_napping = naps(thread, length_ns);
    uint64_t period_ns =
        most((uint64_t)((double)(turn_ns + length_ns) * load) / PERF_SAMPLES_WANTED,
             is_napping ? PERIOD_LEAST_NAPPING : PERIOD_LEAST);
    struct turn *turn = thread->turn ?: turn_make(thread, time_ns);
    if (turn->sampler.period_ns < period_ns * 2 / 3 || turn->sampler.period_ns > period_ns * 2)
        perf_close(&turn->sampler);
    turn->goes_on = turn->sampler.ring || perf_open(&turn->sampler, thread->tid, period_ns) == 0;
    thread->next_turn_ns = time_ns + turn_ns * (turn->goes_on ? 1 : REST_IN_TURNS);
    if (is_napping)
        thread->rests_until_ns = time_ns + turn_ns * REST_IN_TURNS;
    if (!turn->goes_on)
        turn_free(thread);
}

/* Each counts against the credit at once, since a window of all of them may cost far more. */
static void turns_begin(const struct profiler *profiler, const struct candidates *candidates,
                        uint64_t time_ns, uint64_t length_ns)
{
    double credit_ns = profiler->switching_credit_ns;
    for (size_t at = 0; at < candidates->count; at++) {
        struct watched_thread *thread = candidates->threads[at];
        if (must_rest(thread, credit_ns))
            continue;
        turn_begin(thread, time_ns, profiler->turns_end_ns - time_ns, length_ns);
        credit_ns += switching_balance_ns(thread, true);
    }
}

/* Returns how many turns go on. */
static size_t turns_review(const struct profiler *profiler, const struct tree *tree,
                           uint64_t length_ns, bool are_over, struct candidates *candidates)
{
    size_t going = 0;
    tree_each_process (process, tree)
        process_each_thread (thread, process) {
            if (thread->turn)
                thread->turn->seen_ns = tree->time_ns;
            bool rests = must_rest(thread, profiler->switching_credit_ns);
            if (thread->turn && (are_over || rests)) {
                turn_record(thread, tree->time_ns);
                thread->turn->goes_on = false;
            } else if (thread->turn) {
                going++;
                continue;
            }
            if (!rests && wants_turn(thread, tree->time_ns, length_ns) && process->code.count)
                candidates_add(candidates, thread);
        }
    return going;
}

/* Turns end together. A thread that gets busy meanwhile joins at once if there is room. */
void profiler_update(struct profiler *profiler, const struct tree *tree, uint64_t length_ns)
{
    if (profiler->source == SOURCE_UNDECIDED && tree->time_ns >= profiler->from_ns)
        source_decide(profiler);
    if (!profiler_works(profiler))
        return;
    bool are_over = tree->time_ns >= profiler->turns_end_ns;
    struct candidates candidates = {0};
    switching_account(profiler, tree);
    size_t going = turns_review(profiler, tree, length_ns, are_over, &candidates);
    code_files_close();
    if (are_over) {
        profiler->turns_began_ns = tree->time_ns;
        profiler->turns_end_ns =
            tree->time_ns + least(most(tree->time_ns / AGE_IN_TURNS,
                                       tree->is_sparing ? TURN_YOUNG_SPARING : TURN_YOUNG),
                                  TURN_OLD);
    }
    candidates.count = least(candidates.count, TURNS_AT_ONCE - least(going, TURNS_AT_ONCE));
    if (profiler->source == SOURCE_PERF)
        turns_begin(profiler, &candidates, tree->time_ns, length_ns);
    tree_each_process (process, tree)
        process_each_thread (thread, process)
            if (thread->turn && !thread->turn->goes_on)
                turn_free(thread);
}
