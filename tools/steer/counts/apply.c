#include <math.h>
#include <stdio.h>

#include "shim/common/base/sys.h"
#include "shim/common/job/job.h"
#include "shim/common/masks/rewrite.h"
#include "shim/common/trace/record.h"
#include "tools/steer/state.h"

/* Long enough for threads that all have a CPU to meet. Where one has none, all of it is lost. */
#define SHORT_SPIN_NS 300
#define CALIBRATION_SPINS 2000

static const char *const reason_texts[] = {
    [REASON_NONE] = "threads still queue, and this pool is in use too",
    [REASON_JOB_QUEUES] = "the job's threads queued for its CPUs",
    [REASON_OTHERS_QUEUE] = "its threads queued with other programs'",
    [REASON_MISJUDGED] = "it was slower still without the change",
    [REASON_ROOM] = "there is room again",
    [REASON_DID_NOT_HELP] = "the change did not help, and is undone",
    [REASON_TRY_WITHOUT] = "the change may no longer be needed",
};

/* libgomp counts turns of a loop like this one, whose length differs tenfold between processors. */
static int short_spin_count(void)
{
    uint64_t least_ns = UINT64_MAX;
    for (int round = 0; round < 3; round++) {
        uint64_t start_ns = sys_clock_ns(CLOCK_MONOTONIC);
        for (volatile int spin = 0; spin < CALIBRATION_SPINS; spin++) {
#if defined(__x86_64__)
            __builtin_ia32_pause();
#endif
        }
        uint64_t took_ns = sys_clock_ns(CLOCK_MONOTONIC) - start_ns;
        least_ns = took_ns < least_ns ? took_ns : least_ns;
    }
    return (int)fmin(fmax((double)SHORT_SPIN_NS * CALIBRATION_SPINS / (double)least_ns, 10), 5000);
}

static int lever_wanted(struct pools *pools, const struct steered_lever *lever,
                        struct pool_setting setting)
{
    if (lever->facts.is_all_or_one)
        return setting.count == 1;
    if (lever->facts.kind == LEVER_COUNT)
        return setting.count < lever->facts.normal ? setting.count : 0;
    if (setting.short_spin && !pools->short_spin_count)
        pools->short_spin_count = short_spin_count();
    return setting.short_spin ? pools->short_spin_count : 0;
}

static const char *reason_text(const struct steered_lever *lever, int from, int wanted,
                               enum pool_reason reason)
{
    if (lever->facts.is_all_or_one && from > 1 && !wanted)
        return "a library that may keep threadprivate data was loaded";
    bool is_lowered = wanted && (!from || wanted < from);
    return reason_texts[reason || is_lowered ? reason : REASON_ROOM];
}

static void evidence_describe(char *text, size_t size, const struct steered_process *process,
                              const struct shared_load *shared, enum pool_reason reason)
{
    const struct trial *trial = &process->history.trial;
    if (reason == REASON_DID_NOT_HELP)
        snprintf(text, size,
                 trial->gain_is_in_steps ? "it made calls at %.0f%% of its earlier rate"
                                         : "its calls had %.0f%% of their earlier CPU time",
                 100 * trial->gain);
    else
        snprintf(text, size,
                 "%.1f of its threads waited; the job had %.1f busy and other programs %.1f, on "
                 "%d CPU%s",
                 process->load.wait, shared->contenders, shared->foreign, shared->capacity,
                 shared->capacity == 1 ? "" : "s");
}

static void move_say(const struct steer *steer, const struct steered_lever *lever, int pid,
                     const char *reason, const char *evidence)
{
    char change[48], line[2 * REWRITE_LINE_SIZE];
    if (lever->facts.kind == LEVER_COUNT)
        snprintf(change, sizeof change, "a count of %d",
                 lever->lowered ? lever->lowered : lever->facts.normal);
    else
        snprintf(change, sizeof change, "%s spin", lever->lowered ? "a short" : "its normal");
    snprintf(line, sizeof line, "process %d: %s %s %s: %s (%s)", pid,
             path_base(record_name_text(lever->facts.library)),
             steer->options->dry_run ? "would get" : "gets", change, reason, evidence);
    steer_say(line);
}

void lever_note_denial(struct pools *pools, struct steered_lever *lever)
{
    lever->is_denied = true;
    if (!pools->has_told_denial)
        job_notice(NOTICE_POLICY,
                   "The monitor may not write to the job's memory, so it cannot steer OpenBLAS's "
                   "count or GNU OpenMP's spinning. Yama forbids it above 1, and at "
                   "1 with AFFSHIM_STACKS=off; so does a process that is not dumpable.");
    pools->has_told_denial = true;
}

static bool lever_set(struct steer *steer, struct steered_lever *lever, int wanted)
{
    enum lever_result result =
        steer->options->dry_run ? LEVER_MOVED : lever_move(lever->shared, wanted, lever->reads);
    if (result == LEVER_DENIED)
        lever_note_denial(&steer->pools, lever);
    lever->is_chosen = result == LEVER_CHOSEN || result == LEVER_GONE;
    if (result == LEVER_MOVED || lever->is_chosen)
        lever->lowered = lever->is_chosen ? 0 : wanted;
    return result == LEVER_MOVED;
}

void pools_apply(struct steer *steer, struct steered_process *process,
                 const struct shared_load *shared, enum pool_reason reason)
{
    for (size_t index = 0; index < process->lever_count; index++) {
        struct steered_lever *lever = &process->levers[index];
        int from = lever->lowered;
        int wanted = lever_wanted(&steer->pools, lever, process->history.setting);
        if (wanted == from || lever->is_denied || lever->shared->lapses_ns ||
            (!from && !lever_is_in_use(lever, steer->threads.now_ns)) ||
            !lever_set(steer, lever, wanted))
            continue;
        char why[REASON_SIZE], evidence[REASON_SIZE];
        snprintf(why, sizeof why, "%s: %s", policy_name(steer->policy),
                 reason_text(lever, from, wanted, reason));
        evidence_describe(evidence, sizeof evidence, process, shared, reason);
        lever_record(lever->shared, from, wanted, why, evidence);
        if (steer->options->verbose)
            move_say(steer, lever, process->pid, why, evidence);
    }
}
