#include "shim/counts/levers/calls.h"

#include "shim/common/base/atomic.h"
#include "shim/common/base/sys.h"
#include "shim/core/hook.h"

/* In multiplications: from about here on, each BLAS uses its threads. */
#define LARGE_CALL 1000000
#define YIELD_LASTS_NS 250000000
#define RESTORED_STAYS_NS 100000000

/* OpenMP's gate stays open while the monitor counts, and while the process must act on each call.
 * A BLAS call can be cheaper than passing its gate, which therefore always closes in the end. */
int offer_take_sample(struct offer *offer)
{
    struct lever *lever = offer->lever;
    if (!lever) {
        int left = offer->first_calls_left;
        if (left > 0)
            atomic_compare_exchange_strong(&offer->first_calls_left, &left, left - 1);
        return 0;
    }
    int left = lever->samples_left, lowered = lever->lowered;
    bool stays_open =
        offer->facts.kind == LEVER_SPIN && (lever->counting || (lowered && !offer->facts.address));
    bool is_last = left > 0 && !stays_open &&
                   atomic_compare_exchange_strong(&lever->samples_left, &left, left - 1) &&
                   left == 1;
    /* Past a closed gate, a long call would not be given the whole count. */
    if (!is_last || !lowered || offer->facts.kind != LEVER_COUNT || !offer->facts.address)
        return lowered;
    offer_restore(offer, "it made more calls than the monitor can follow");
    return 0;
}

void offer_count_step(struct offer *offer)
{
    struct lever *lever = offer->lever;
    if (lever && lever->counting)
        atomic_fetch_add_explicit(&lever->calls, 1, memory_order_relaxed);
}

static bool lever_is_own(const struct lever *lever)
{
    return lever && lever->pid == sys_call(SYS_getpid);
}

static void lever_restore(struct offer *offer, struct lever *lever, const char *reason)
{
    if (!lever_is_own(lever))
        return;
    lever->reads++;
    lever_hold(lever);
    lever->lapses_ns = 0;
    int from = lever->lowered;
    if (from && offer->facts.address)
        shared_change((int *)offer->facts.address, from, offer->facts.normal);
    if (atomic_exchange(&lever->lowered, 0) && hook_enter())
        lever_record(lever, from, 0, reason, NULL);
    lever_unhold(lever);
}

/* With the lever held. It takes the monitor's part, so that offer_restore() waits for it. Another
 * thread that has just restored the count may be about to read it. */
static bool count_set_to_one(struct offer *offer, struct lever *lever, int from)
{
    lever->writing = true;
    bool is_set = lever->holds == 1 && from != 1 &&
                  sys_clock_ns(CLOCK_MONOTONIC) > offer->restored_ns + RESTORED_STAYS_NS;
    if (is_set) {
        /* A child that is forked meanwhile must know to restore it. */
        lever->lowered = 1;
        is_set = shared_change((int *)offer->facts.address, from ? from : offer->facts.normal, 1);
        lever->lowered = is_set ? 1 : from;
    }
    lever->writing = false;
    return is_set;
}

static void offer_yield(struct offer *offer, struct lever *lever, const struct crowd *crowd)
{
    if (!lever_is_own(lever))
        return;
    lever_hold(lever);
    int from = lever->lowered;
    if ((from || offer->start_pool(offer)) && count_set_to_one(offer, lever, from)) {
        lever->looks_left = 0;
        lever->samples_left = LEVER_CALLS_MOST;
        lever->lapses_ns = sys_clock_ns(CLOCK_MONOTONIC) + YIELD_LASTS_NS;
        char evidence[96];
        struct text text = text_over(evidence, sizeof evidence);
        crowd_describe(&text, crowd);
        lever_record(lever, from, 1,
                     "auto: a call's threads would have queued behind the job's own", evidence);
    }
    lever_unhold(lever);
}

static void large_call_begin(struct offer *offer, uint64_t size)
{
    struct lever *lever = offer->lever;
    int lowered = lever ? lever->lowered : 0;
    /* A count that the program has set stands. */
    if (shared_load((int *)offer->facts.address) != (lowered ? lowered : offer->facts.normal))
        return;
    if (!lever)
        offers_resume();
    uint64_t now_ns = sys_clock_ns(CLOCK_MONOTONIC);
    struct crowd crowd;
    if (!(lever = offer->lever))
        return;
    if (crowd_find(&crowd, &offer->crowd, lever, size, now_ns)) {
        offer_yield(offer, lever, &crowd);
    } else if (lowered == 1 && crowd_has_left(&offer->crowd, &offer->facts, now_ns)) {
        lever_restore(offer, lever, "auto: there is room again");
        lever->looks_left = 1;
    }
}

/* Many threads may be calling, so little is written that is there already. */
bool offer_begin_call(struct offer *offer, uint64_t size)
{
    if (!offer->facts.normal || !hook_enter())
        return false;
    if (size >= LARGE_CALL && offer->facts.minds_crowds && !job.options.dry_run)
        large_call_begin(offer, size);
    struct lever *lever = offer->lever;
    if (!lever)
        return false;
    uint64_t lapses_ns = lever->lapses_ns;
    if (lapses_ns && sys_clock_ns(CLOCK_MONOTONIC) > lapses_ns)
        offer_restore(offer, "the monitor did not take the count over");
    uint64_t caller = lever_caller_bit(hook_tid()), noted = size > LEVER_SHORT_CALL ? size : 0;
    if (!lever->used)
        lever->used = true;
    if (!(lever->callers & caller))
        lever->callers |= caller;
    if (lever->last_size != noted)
        lever->last_size = noted;
    return size > lever->size_limit;
}

void offer_restore(struct offer *offer, const char *reason)
{
    offer->restored_ns = sys_clock_ns(CLOCK_MONOTONIC);
    lever_restore(offer, offer->lever, reason);
}
