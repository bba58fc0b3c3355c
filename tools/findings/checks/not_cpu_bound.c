/* The job mostly sleeps or waits for I/O. */
#include "tools/findings/causes/gpu.h"
#include "tools/findings/check.h"
#include "tools/findings/words/places.h"
#include "tools/model/gpus.h"

#define LOOKS_MAX 20
/* A parent mostly waits for its children's output. */
#define PARENT_WEIGHT 0.1

/* Waiting for a child or a lock only passes on somebody else's reason, so those count for less. */
static const struct reason {
    enum sleep_kind kind;
    double weight;
    const char *cause;
    enum advice advice;
} reasons[] = {
    {SLEEP_UNKNOWN, 0.001, "its threads were asleep", ADVICE_ASLEEP},
    {SLEEP_FUTEX, 0.01, "its threads waited on locks or queues", ADVICE_ASLEEP_ON_LOCKS},
    {SLEEP_POLL, 1, "it waited on a pipe, a socket or a terminal", ADVICE_ASLEEP_ON_INPUT},
    {SLEEP_TIMER, 1, "it slept on timers", ADVICE_ASLEEP_ON_TIMERS},
    {SLEEP_DISK, 3, "it waited for a disk or a network file system", ADVICE_ASLEEP_ON_DISK},
    {SLEEP_STOPPED, 3, "it was stopped by a signal or a debugger", ADVICE_STOPPED},
};

static const struct reason *main_reason(const struct usage *usage, const struct evidence *evidence,
                                        const struct place_cost *hot)
{
    static const struct reason gpu = {.cause = "it kept its GPU busy meanwhile",
                                      .advice = ADVICE_ASLEEP_ON_GPU};
    static const struct reason shared_gpu = {
        .cause = "it waited in the GPU's driver, and has a GPU that other programs use too",
        .advice = ADVICE_SHARED_GPU};
    if (job_kept_gpu_busy(usage, evidence))
        return &gpu;
    if (job_shares_gpu(usage) && stack_is_in_driver(hot->stack))
        return &shared_gpu;
    double votes[ARRAY_LENGTH(reasons)] = {0};
    /* A stack tells a select() that only sleeps from one that waits for input. */
    bool polls_sleep = hot->place && hot->waits_on == STATE_TIMER;
    const struct model *model = usage->model;
    for (size_t at = 0; at < usage->steps.count; at += 1 + usage->steps.count / LOOKS_MAX) {
        const struct step *step = &usage->steps.items[at];
        list_each (thread, &usage->host->threads) {
            if ((*thread)->start > step->from || (*thread)->end < step->to)
                continue;
            uint8_t kind = thread_activity(model, *thread, step->first_slice).sleep;
            kind = kind == SLEEP_POLL && polls_sleep ? SLEEP_TIMER : kind;
            double weight = (*thread)->process->children.count > 0 ? PARENT_WEIGHT : 1;
            for (size_t index = 0; index < ARRAY_LENGTH(reasons); index++)
                votes[index] += reasons[index].kind == kind ? reasons[index].weight * weight : 0;
        }
    }
    size_t most = 0;
    for (size_t index = 0; index < ARRAY_LENGTH(reasons); index++)
        most = votes[index] > votes[most] ? index : most;
    return &reasons[most];
}

static bool has_slept(const struct stack_time *time)
{
    return time->blocked_s > 0 && time->stack && time->stack->users;
}

static void describe(struct draft *draft)
{
    double run_s = 0;
    list_each (seen, &draft->evidence->observations)
        run_s += seen->run * seen->step->length;
    draft->finding.summary = draft->evidence->seconds >= SLEEPY_SHARE * draft->usage->seconds
                                 ? "the job mostly slept, and left its CPUs unused"
                                 : "the job slept for part of the run, and left its CPUs unused";
    draft->finding.evidence = say(draft, "it used %d%% of one CPU %s",
                                  percent(run_s, draft->evidence->seconds), words_when(draft));
    struct place_cost hot = draft_narrow_places(draft, has_slept);
    hot.inside = NULL;
    const struct reason *reason = main_reason(draft->usage, draft->evidence, &hot);
    draft->finding.cause.text = hot.place ? say(draft, "%s; the longest waits were%s",
                                                reason->cause, words_place(draft, &hot))
                                          : reason->cause;
    advise(draft, reason->advice);
}

static enum grade grade(const struct usage *usage, const struct evidence *evidence)
{
    double share = job_kept_gpu_busy(usage, evidence) ? SLEEPY_ON_GPU_SHARE : SLEEPY_SHARE;
    bool lasts = evidence->seconds >= fmax(SLEEPY_MIN_S, share * usage->seconds);
    return lasts ? GRADE_NOTE : GRADE_NONE;
}

void find_not_cpu_bound(const struct usage *usage, struct candidates *found)
{
    static const struct form form = {NULL, grade, describe};
    list_each (step, &usage->steps)
        if (step->run + step->wait < SLEEPY_DEMAND)
            observation_gain(observe(found, &form, 0, step), step->run, 0, step_spare(usage, step));
    list_each (process, &usage->host->processes)
        candidate_add_thread(found, candidate_for(found, &form, 0), (*process)->threads.items[0]);
}
