/* Passing work around costs as much as the work. */
#include "tools/findings/causes/code.h"
#include "tools/findings/causes/lone_loop.h"
#include "tools/findings/causes/lookers.h"
#include "tools/findings/causes/peers.h"
#include "tools/findings/check.h"
#include "tools/findings/checks/handoff_dispatch.h"
#include "tools/findings/words/places.h"

/* One step, in CPUs. */
struct handing {
    double handoff, work;
    LIST(const struct thread *) threads;
};

static const char remapping[] = "libc*:*munmap libc*:*mmap* libc*:*mprotect libc*:*madvise";

static bool is_handoff(const struct stack_time *time)
{
    return stack_purpose(time->stack) == PURPOSE_HANDOFF && time->cpu_s > 0;
}

static bool has_run(const struct stack_time *time)
{
    return time->cpu_s > 0 && !stack_is_startup(time->stack);
}

static double overhead_share(const struct evidence *evidence)
{
    double overhead = 0, all = 0;
    list_each (seen, &evidence->observations) {
        overhead += seen->wasted;
        all += seen->wasted + seen->run;
    }
    return overhead / all;
}

static const struct stack *employer_stack(const struct draft *draft)
{
    const struct process *process = draft->evidence->lead.thread->process;
    const struct process *employer =
        process->role == ROLE_WORKER ? process_employer(process) : process;
    return process_main_stack(draft->model, employer, draft->finding.from, draft->finding.to);
}

static void advise_handoff(struct draft *draft, const struct place_cost *hot)
{
    advise_framework(draft, hot->stack, employer_stack(draft), 0);
}

/* A pool's own time is charged to the line that started it, which is not where the tasks are. */
static const char *words_tasks(struct draft *draft, const struct place_cost *hot)
{
    const struct stack *waiting = employer_stack(draft);
    const struct frame *line = waiting ? waiting->users : NULL;
    if (!line || !line->line || !stack_find(waiting, "*/multiprocessing/pool.py:*"))
        return words_place(draft, hot);
    return say(draft, " that %s:%d waits for", path_base(line->file), line->line);
}

static bool is_workers_handoff(const struct stack_time *time)
{
    return is_handoff(time) && time->thread->process->role == ROLE_WORKER;
}

static bool is_returning(const struct stack_time *time)
{
    return is_workers_handoff(time) &&
           stack_find(time->stack, "*/queues.py:put */reduction.py:dumps libR.so:R_serialize*");
}

static double seconds_of(struct draft *draft, bool (*accepts)(const struct stack_time *time))
{
    struct place_costs costs =
        evidence_places(draft->arena, draft->usage, draft->evidence, accepts);
    return costs.unplaced_cpu_s + place_costs_cpu_s(costs);
}

static void describe_seen(struct draft *draft)
{
    struct place_cost hot = draft_prefer_line(draft, draft_narrow_places(draft, is_handoff));
    const char *cost = "queues and handing out tasks";
    if (stack_find(hot.stack, "*/multiprocessing/*:* *pickle*:* */loky/*:*"))
        cost = "queueing, pickling and sending between processes";
    else if (stack_find(hot.stack, "libR.so:*"))
        cost = "serialising and sending between processes";
    draft->finding.summary = "passing work around cost as much as the work, or more";
    draft->finding.evidence =
        say(draft, "%d%% of the sampled CPU time went to %s, %s",
            percent(overhead_share(draft->evidence), 1), cost, words_when(draft));
    draft_estimate_roughly(draft);
    draft->finding.cause.text = say(
        draft, "the tasks%s are small for what it takes to pass them on", words_tasks(draft, &hot));
    double returning_s = seconds_of(draft, is_returning);
    if (returning_s >= fmax(RESULTS_SHARE * seconds_of(draft, is_workers_handoff), LASTING_S)) {
        draft->finding.cause.text =
            say(draft, "the workers keep sending back data, likely the results of the tasks%s",
                words_tasks(draft, &hot));
        advise(draft, ADVICE_RETURN_LESS);
        return;
    }
    advise_handoff(draft, &hot);
}

static void describe_switching(struct draft *draft)
{
    const struct evidence *evidence = draft->evidence;
    double switches = 0;
    list_each (seen, &evidence->observations)
        switches += seen->count * seen->step->length;
    struct place_cost hot = draft_narrow_places(draft, has_run);
    draft->finding.summary = "threads woke each other for very little work at a time";
    draft->finding.evidence =
        say(draft,
            "they went to sleep %s times a second, and %d%% of their CPU time was the kernel's, %s",
            phrase_number(draft->arena, (uint64_t)(switches / evidence->seconds)),
            percent(overhead_share(evidence), 1), words_when(draft));
    draft_estimate_roughly(draft);
    bool remaps = stack_find(hot.stack, remapping);
    draft->finding.cause.text =
        say(draft, "the code%s likely %s", words_place(draft, &hot),
            remaps ? "queues for the kernel's lock on the process's mappings"
                   : "passes items on one at a time");
    if (remaps)
        advise(draft, ADVICE_REUSE_MEMORY);
    else
        advise_handoff(draft, &hot);
}

static void describe_regions(struct draft *draft)
{
    const struct peers *peers = draft->evidence->candidate->detail;
    bool are_ranks = peers->kind == PEERS_RANKS;
    struct place_cost hot = draft_prefer_line(draft, draft_narrow_places(draft, has_run));
    bool are_tasks = stack_find(hot.stack, "*:GOMP_task* *:__kmpc_omp_task*");
    draft->finding.summary = say(draft, "every %s spent as long in %s as at work, or longer",
                                 peers_noun(peers), are_ranks ? "MPI" : "the parallel runtime");
    draft->finding.evidence = say(
        draft, "%d%% of their CPU time went to %s, %s", percent(overhead_share(draft->evidence), 1),
        are_ranks   ? "messages and waiting for them"
        : are_tasks ? "making tasks, handing them out and waiting for them"
                    : "starting, sharing out and ending parallel regions",
        words_when(draft));
    draft_estimate_roughly(draft);
    draft->finding.cause.text = say(draft, "the %s%s likely too small, or uneven each time",
                                    are_ranks   ? "steps between the messages"
                                    : are_tasks ? "tasks"
                                                : "parallel regions or their chunks",
                                    say(draft, "%s are", words_place(draft, &hot)));
    advise_framework(draft, hot.stack,
                     process_main_stack(draft->model, draft->evidence->lead.thread->process,
                                        draft->finding.from, draft->finding.to),
                     0);
}

static enum grade grade(const struct usage *usage, const struct evidence *evidence)
{
    return grade_by_cost(usage, evidence, HANDOFF_COST) == GRADE_PROBLEM ? GRADE_PROBLEM
                                                                         : GRADE_NONE;
}

static struct observation *observe_handing(struct candidates *found, const struct form *form,
                                           const struct step *step, const struct handing *sum)
{
    struct observation *seen = observe(found, form, 0, step);
    list_each (thread, &sum->threads)
        observation_add_thread(found, seen, *thread);
    observation_gain(seen, fmax(sum->work, OVERHEAD_WORK_MIN * sum->handoff), sum->handoff, 0);
    seen->wasted = sum->handoff;
    return seen;
}

static void handing_add(struct arena *arena, struct handing *sum, const struct thread *thread)
{
    if (!sum->threads.count || sum->threads.items[sum->threads.count - 1] != thread)
        *list_add(arena, &sum->threads) = thread;
}

static void find_seen(const struct usage *usage, struct candidates *found)
{
    static const struct form form = {"seen", grade, describe_seen};
    struct handing *sums = arena_allocate(found->arena, usage->steps.count, sizeof *sums);
    list_each (process, &usage->host->processes) {
        const struct thread *looper = process_lone_looper(*process);
        list_each (thread, &(*process)->threads) {
            each_step_time (at, usage, *thread) {
                if (at.demand <= 0 || stack_is_startup(at.time->stack) || *thread == looper ||
                    time_ended_unsampled(at.time))
                    continue;
                *(is_handoff(at.time) ? &sums[at.step].handoff : &sums[at.step].work) += at.demand;
                handing_add(found->arena, &sums[at.step], *thread);
            }
        }
    }
    list_each (step, &usage->steps) {
        struct handing *sum = &sums[step - usage->steps.items];
        double demand = sum->handoff + sum->work;
        if (sum->handoff < fmax(HANDOFF_MIN, HANDOFF_SHARE * demand))
            continue;
        /* What they only waited for cannot be saved. */
        sum->handoff *= fmin(step->run / demand, 1);
        sum->work *= fmin(step->run / demand, 1);
        observe_handing(found, &form, step, sum);
    }
}

/* The cost of a wake-up lies in the kernel, where no stack is sampled. */
static void find_switching(const struct usage *usage, struct candidates *found)
{
    static const struct form form = {"switching", grade, describe_switching};
    list_each (step, &usage->steps) {
        struct handing sum = {0};
        double sleeps = 0;
        list_each (load, &step->loads) {
            if (load->sleeps < SWITCH_RATE * load->run || load->run < LOAD_MIN ||
                load_naps(step, load)) {
                sum.work += load->run - load->spin;
                continue;
            }
            handing_add(found->arena, &sum, load->thread);
            sum.handoff += fmin(load->system, load->run);
            sum.work += fmax(load->run - load->system, 0);
            sleeps += load->sleeps;
        }
        if (sum.threads.count >= 2 &&
            sum.handoff >= fmax(HANDOFF_MIN, HANDOFF_SHARE * (sum.handoff + sum.work)))
            observe_handing(found, &form, step, &sum)->count = (int)sleeps;
    }
}

static bool is_in_runtime(const struct stack_time *time)
{
    const struct frame *inside = time->stack ? time->stack->inside : NULL;
    return stack_purpose(time->stack) != PURPOSE_LOCKING && !stack_is_startup(time->stack) &&
           ((inside && library_class(inside->library) == CLASS_OPENMP) ||
            stack_find(time->stack, "libmpi*:*"));
}

/* Whether the user's own compiled code called the runtime, with no library between. */
static bool is_users_region(const struct stack *stack)
{
    for (; stack && stack->inside; stack = stack->caller)
        if (library_class(stack->inside->library) != CLASS_OPENMP)
            return false;
    return stack && stack->users && stack->users->kind == FRAME_NATIVE;
}

/* All of a team wait for each other, so none of them holds the others up. */
static void find_regions(const struct usage *usage, struct candidates *found,
                         const struct peers *peers)
{
    static const struct form regions = {"regions", grade, describe_regions};
    static const struct form messages = {"messages", grade, describe_regions};
    const struct form *form = peers->kind == PEERS_RANKS ? &messages : &regions;
    size_t count = usage->steps.count;
    struct handing *sums = arena_allocate(found->arena, count, sizeof *sums);
    struct handing *own = arena_allocate(found->arena, count, sizeof *own);
    size_t *waiting = arena_allocate(found->arena, count, sizeof *waiting);
    double shared = 0, all = 0;
    list_each (peer, &peers->members) {
        memset(own, 0, count * sizeof *own);
        list_each (thread, &(*peer)->threads) {
            each_step_time (at, usage, *thread) {
                bool is_work = !is_in_runtime(at.time);
                *(is_work ? &own[at.step].work : &own[at.step].handoff) += at.demand + at.spin;
                bool is_shared =
                    is_work ? peers_share(peers, at.time) : is_users_region(at.time->stack);
                shared += is_shared ? at.demand + at.spin : 0;
                all += at.demand + at.spin;
                handing_add(found->arena, &sums[at.step], *thread);
            }
        }
        for (size_t at = 0; at < count; at++) {
            waiting[at] += own[at].handoff >= fmax(HANDOFF_MIN, own[at].work);
            sums[at].handoff += own[at].handoff;
            sums[at].work += own[at].work;
        }
    }
    if (shared < PEER_WORK_MIN * all)
        return;
    for (size_t at = 0; at < count; at++) {
        if (waiting[at] < peers->members.count)
            continue;
        observe_handing(found, form, &usage->steps.items[at], &sums[at]);
        candidate_for(found, form, 0)->detail = peers;
    }
}

void find_handoff(const struct usage *usage, struct candidates *found)
{
    if (!usage->host->has_stacks)
        return;
    find_seen(usage, found);
    find_switching(usage, found);
    find_handoff_dispatch(usage, found);
    size_t before = found->count;
    struct peer_groups groups = peers_find(found->arena, usage);
    list_each (item, &groups) {
        const struct peers *peers = *item;
        /* Ranks may be waiting for one on another host. */
        bool is_whole =
            peers->kind == PEERS_RANKS &&
            (int)peers->members.count == peers->members.items[0]->threads.items[0]->process->ranks;
        if (found->count == before && (peers->kind == PEERS_TEAM || is_whole))
            find_regions(usage, found, peers);
    }
}
