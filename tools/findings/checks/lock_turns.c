/* The lock-contention form in which no stack shows the lock, as with Java's ReentrantLock or a
 * semaphore: threads that run the same code fill one CPU between them, and else sleep on a futex.
 */
#include "tools/findings/checks/lock_turns.h"

#include "tools/findings/causes/code.h"
#include "tools/findings/causes/peers.h"
#include "tools/findings/check.h"
#include "tools/findings/words/places.h"

/* One group in one step, in CPUs. */
struct turns {
    double run, waiting;
};

static void describe(struct draft *draft)
{
    const struct evidence *evidence = draft->evidence;
    struct place_cost hot = draft_narrow_places(draft, time_is_work);
    draft->finding.summary = say(draft, "%zu threads took turns, likely on a lock, while %s",
                                 evidence->threads.count, words_idle(draft));
    draft->finding.evidence = say(
        draft, "they run the same code, yet together they used %s and else slept on a futex, %s",
        words_count(draft, evidence->run_s / evidence->seconds, "CPU"), words_when(draft));
    draft_estimate_roughly(draft);
    draft->finding.cause.text =
        say(draft, "the work%s likely runs under a lock or semaphore that lets one thread in",
            words_place(draft, &hot));
    advise(draft, ADVICE_LOCK_BRIEFLY);
}

static enum grade grade(const struct usage *usage, const struct evidence *evidence)
{
    double lead_s = 0;
    list_each (seen, &evidence->observations)
        list_each (load, &seen->loads)
            lead_s +=
                (*load)->thread == evidence->lead.thread ? (*load)->run * seen->step->length : 0;
    return lead_s <= TURNS_LEAD_MAX * evidence->run_s &&
                   evidence_covers(usage, evidence, TURNS_SHARE) &&
                   grade_heavy(usage, evidence) == GRADE_PROBLEM
               ? GRADE_PROBLEM
               : GRADE_NONE;
}

/* Then it may be handing them one task at a time. */
static bool creator_wakes(const struct usage *usage, const struct thread *thread,
                          const struct step *step)
{
    for (int at = 0; at < step->slice_count; at++)
        if (thread_activity(usage->model, thread->creator, step->first_slice + at).sleeps > 0)
            return true;
    return false;
}

/* Threads of a pool also run one at a time when it has one task at a time. */
static bool may_wait_for_a_lock(const struct stack_time *time)
{
    static const char task_waits[] =
        "Java:*.ForkJoinPool.runWorker Java:*.ForkJoinTask.*waitDone "
        "Java:*.ThreadPoolExecutor.getTask Java:*.FutureTask.awaitDone "
        "Java:*.CompletableFuture.waitingGet *:rayon_core::sleep::*";
    return time->state == STATE_LOCK &&
           (stack_purpose(time->stack) == PURPOSE_LOCKING || !stack_find(time->stack, task_waits) ||
            stack_is_called_back(time->stack, task_waits));
}

static void observe_turns(const struct usage *usage, struct candidates *found,
                          const struct peers *peers)
{
    static const struct form form = {"turns", grade, describe};
    const struct thread *last = peers->members.items[peers->members.count - 1]->threads.items[0];
    if (!last->creator)
        return;
    struct turns *sums = arena_allocate(found->arena, usage->steps.count, sizeof *sums);
    list_each (peer, &peers->members) {
        each_step_time (at, usage, (*peer)->threads.items[0]) {
            /* Python's locks and the GIL show in its stacks. */
            if (at.time->stack && at.time->stack->has_python)
                return;
            sums[at.step].run += at.demand;
            sums[at.step].waiting += may_wait_for_a_lock(at.time) ? at.blocked : 0;
        }
    }
    list_each (step, &usage->steps) {
        const struct turns *sum = &sums[step - usage->steps.items];
        double gain = fmin(sum->waiting, step_spare(usage, step));
        if (sum->run < LOCK_HELD_MIN || sum->run > TURNS_RUN_MAX || gain < IDLE_MIN ||
            step->run - sum->run >= BUSY_MIN || creator_wakes(usage, last, step))
            continue;
        struct observation *seen = observe(found, &form, 0, step);
        list_each (peer, &peers->members)
            observation_add_thread(found, seen, (*peer)->threads.items[0]);
        observation_gain(seen, sum->run, gain, gain);
    }
}

void find_lock_turns(const struct usage *usage, struct candidates *found)
{
    struct peer_groups groups = peers_find(found->arena, usage);
    list_each (peers, &groups)
        if ((*peers)->kind == PEERS_ALIKE)
            observe_turns(usage, found, *peers);
}
