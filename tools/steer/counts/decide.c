#include "tools/steer/counts/decide.h"

#include <math.h>

#include "shim/common/counts/levers.h"
#include "tools/steer/counts/room.h"
#include "tools/steer/steer.h"

/* Other programs' bursts are common and short, so they must last longer to be believed. */
#define PROOF_BY_JOB_NS (40 * MILLISECONDS)
#define PROOF_BY_OTHERS_NS (90 * MILLISECONDS)
#define WHOLE_THREAD 0.85
#define PROOF_OF_SLIGHT_NS (500 * MILLISECONDS)
#define EXTRA_PROOF_MOST_NS (640 * MILLISECONDS)
#define CROWDED_GAP_NS (500 * MILLISECONDS)
/* A quarter of what one core does. */
#define SIZE_PER_CROWDED_S 5e9
/* A crowd that is there under three quarters of the time earns no longer calls. */
#define ROOM_WEIGHT 3

#define UNDONE_NS (70 * MILLISECONDS)
#define RETRY_FIRST_NS (500 * MILLISECONDS)
#define RETRY_MOST_NS (16000 * MILLISECONDS)
#define BAR_PER_LOSS 15
#define RELAPSE_NS (150 * MILLISECONDS)
#define PATIENCE_LEAST_NS (20 * MILLISECONDS)
#define PATIENCE_MOST_NS (800 * MILLISECONDS)
#define PROCESS_RUNS 0.02
#define CALLERS_BUSY 0.75
/* A call that is under way when a crowd returns is held up, and the longer the larger that is. */
#define PATIENCE_PER_TEAM_NS (25 * MILLISECONDS)
#define TEAMS_WITHOUT_PATIENCE 4
#define FEW_THREADS 3.5
#define YIELD_SETTLES_NS (50 * MILLISECONDS)
#define YIELD_WAS_WRONG_NS (250 * MILLISECONDS)

static bool is_lowered(struct pool_setting setting)
{
    return setting.count || setting.short_spin;
}

static bool settings_differ(struct pool_setting a, struct pool_setting b)
{
    return a.count != b.count || a.short_spin != b.short_spin;
}

static uint64_t doubled(uint64_t time_ns, uint64_t first_ns, uint64_t most_ns)
{
    return !time_ns ? first_ns : 2 * time_ns < most_ns ? 2 * time_ns : most_ns;
}

/* Two jobs gain only if both give way, so they retry at the same moments. */
static uint64_t retry_time(uint64_t now_ns, uint64_t period_ns)
{
    return (now_ns / period_ns + 2) * period_ns;
}

static void stage_enter(struct pool_history *history, enum pool_stage stage)
{
    history->stage = stage;
    history->stage_began = history->now;
}

static uint64_t stage_age_ns(const struct pool_history *history)
{
    return history->now.time_ns - history->stage_began.time_ns;
}

static void history_advance(struct pool_history *history, const struct process_load *process,
                            const struct shared_load *shared, uint64_t now_ns)
{
    struct progress *now = &history->now;
    double tick_s = now->time_ns ? (double)(now_ns - now->time_ns) / 1e9 : 0;
    *now = (struct progress){now_ns,
                             {process->steps[STEPS_BLAS], process->steps[STEPS_OPENMP]},
                             now->blas_run_s + shared->blas_run * tick_s};
    if (!history->setting.count || shared->teams > history->teams_most)
        history->teams_most = shared->teams;
    if (!history->crowded_end_ns || now_ns - history->crowded_end_ns > CROWDED_GAP_NS) {
        history->crowded_ns = history->crowded_end_ns = now_ns;
        history->without_room_s = 0;
    }
    bool has_room =
        count_that_fits(process, shared, shared->foreign, ROOM_EXCESS) >= process->count;
    if (process->count)
        history->without_room_s =
            fmax(0, history->without_room_s + (has_room ? -ROOM_WEIGHT * tick_s : tick_s));
    if (is_lowered(history->setting) || is_queueing(process, shared))
        history->crowded_end_ns = now_ns;
}

uint64_t pool_size_limit(const struct pool_history *history)
{
    return LEVER_SHORT_CALL + (uint64_t)(SIZE_PER_CROWDED_S * history->without_room_s);
}

static void trial_begin(struct pool_history *history, struct pool_setting wanted, double foreign)
{
    history->trial = (struct trial){.changes_count = wanted.count != history->setting.count,
                                    .before = {history->stage_began, history->now}};
    history->before_trial = history->setting;
    history->setting = history->tried = wanted;
    history->foreign = foreign;
    history->recheck_at_ns = 0;
    bool has_relapsed = history->stage_began.time_ns - history->raised_ns < RELAPSE_NS;
    history->patience_ns = has_relapsed
                               ? doubled(history->patience_ns, 2 * PATIENCE_LEAST_NS,
                                         history->has_helped ? PATIENCE_MOST_NS : RELAPSE_NS)
                               : history->patience_ns / 4;
    stage_enter(history, STAGE_ON_TRIAL);
}

static enum pool_reason consider_lowering(struct pool_history *history,
                                          const struct process_load *process,
                                          const struct shared_load *shared)
{
    struct pool_setting wanted = history->setting;
    int current = wanted.count ? wanted.count : process->count;
    bool may_lower = process->count && process->call_size <= pool_size_limit(history);
    int count = may_lower ? count_when_queueing(process, shared) : current;
    bool can_act = count < current || (process->spins && !wanted.short_spin);
    bool by_job = excess_of(shared, 0) >= QUEUE_EXCESS;
    bool is_slight = !is_lowered(history->setting) && excess_is_slight(process, shared);
    /* Threads that take turns overlap by a part of a CPU. */
    bool is_overlap = is_slight && by_job && excess_of(shared, 0) < WHOLE_THREAD;
    if (!is_queueing(process, shared) || !can_act || is_overlap ||
        history->now.time_ns < history->barred_until_ns) {
        history->stage = STAGE_STEADY;
        return REASON_NONE;
    }
    if (history->stage != STAGE_QUEUEING) {
        stage_enter(history, STAGE_QUEUEING);
        history->queueing_count = 0;
    }
    uint64_t proof_ns = history->extra_proof_ns + (is_slight ? PROOF_OF_SLIGHT_NS
                                                   : by_job  ? PROOF_BY_JOB_NS
                                                             : PROOF_BY_OTHERS_NS);
    /* The loads are averages, which at first show only a part of the crowd. */
    if (2 * stage_age_ns(history) >= proof_ns && count > history->queueing_count)
        history->queueing_count = count;
    if (stage_age_ns(history) < proof_ns)
        return REASON_NONE;

    /* A team that was in use a moment ago may sleep through the queueing. */
    wanted.short_spin |= process->spins && history->now.steps[STEPS_OPENMP] !=
                                               history->stage_began.steps[STEPS_OPENMP];
    if (history->queueing_count && history->queueing_count < current)
        wanted.count = history->queueing_count;
    history->stage = STAGE_STEADY;
    if (!settings_differ(wanted, history->setting))
        return REASON_NONE;
    trial_begin(history, wanted, shared->foreign);
    history->trial.must_help = is_slight;
    history->trial.has_callers = process->shares_pool;
    return by_job ? REASON_JOB_QUEUES : REASON_OTHERS_QUEUE;
}

/* What the job and its neighbours do may change unseen, so every change is tried anew in time. */
static void trial_keep(struct pool_history *history, bool has_helped)
{
    history->has_helped = has_helped;
    history->extra_proof_ns = history->bar_ns = history->barred_until_ns = 0;
    history->recheck_ns = has_helped || !history->trial.gain_is_in_steps
                              ? RETRY_MOST_NS
                              : doubled(history->recheck_ns, 2 * RETRY_FIRST_NS, RETRY_MOST_NS);
    history->recheck_at_ns = retry_time(history->now.time_ns, history->recheck_ns);
    history->stage = STAGE_STEADY;
}

static void trials_bar(struct pool_history *history)
{
    history->bar_ns *= 2;
    do
        history->bar_ns = doubled(history->bar_ns, RETRY_FIRST_NS, RETRY_MOST_NS);
    while (history->bar_ns < RETRY_MOST_NS &&
           history->bar_ns < BAR_PER_LOSS * trial_loss_ns(&history->trial));
    history->barred_until_ns = retry_time(history->now.time_ns, history->bar_ns);
}

static enum pool_reason trial_go_on(struct pool_history *history)
{
    enum trial_result result = trial_judge(&history->trial, &history->now);
    if (result == TRIAL_HELPED || result == TRIAL_DID_NO_HARM)
        trial_keep(history, result == TRIAL_HELPED);
    if (result != TRIAL_FAILED)
        return REASON_NONE;
    trials_bar(history);
    history->setting = history->before_trial;
    history->has_helped = false;
    history->recheck_ns = 0;
    history->recheck_at_ns = retry_time(history->now.time_ns, RETRY_MOST_NS);
    history->before_trial = (struct pool_setting){0};
    stage_enter(history, STAGE_UNDONE);
    return REASON_DID_NOT_HELP;
}

static enum pool_reason compare_undone(struct pool_history *history,
                                       const struct process_load *process,
                                       const struct shared_load *shared)
{
    if (stage_age_ns(history) < UNDONE_NS)
        return REASON_NONE;
    history->stage = STAGE_STEADY;
    struct stretch undone = {history->stage_began, history->now};
    if (!is_queueing(process, shared) || history->trial.must_help ||
        !trial_was_misjudged(&history->trial, &undone))
        return REASON_NONE;
    history->before_trial = history->setting;
    history->setting = history->tried;
    trial_keep(history, false);
    return REASON_MISJUDGED;
}

/* It was wrong if the process, still at work, gets most of its threads back at once. */
static void yield_judge(struct pool_history *history, const struct process_load *process, int count)
{
    bool was_wrong = process->count && (!count || 2 * count > process->count) &&
                     history->room_ns - history->yielded_ns < YIELD_WAS_WRONG_NS &&
                     history->teams_most <= 1;
    history->yield_bar_ns =
        was_wrong ? doubled(history->yield_bar_ns, 2 * RETRY_FIRST_NS, RETRY_MOST_NS) : 0;
    history->yields_from_ns = history->now.time_ns + history->yield_bar_ns;
    history->yielded_ns = 0;
}

/* Programs that have come since may only be filling idle CPUs, so they are not counted. */
static bool consider_raising(struct pool_history *history, const struct process_load *process,
                             const struct shared_load *shared)
{
    uint64_t now_ns = history->now.time_ns;
    double foreign = fmin(shared->foreign, history->foreign);
    struct pool_setting wanted = history->setting;
    int fits = count_that_fits(process, shared, foreign, ROOM_EXCESS);
    if (wanted.count && (!process->count || fits > wanted.count))
        wanted.count = fits < process->count ? fits : 0;
    if (!process->spins || excess_of(shared, foreign) <= ROOM_EXCESS)
        wanted.short_spin = false;
    if (!settings_differ(wanted, history->setting)) {
        history->room_ns = 0;
        return false;
    }
    history->room_ns = history->room_ns ? history->room_ns : now_ns;
    uint64_t waited_ns = now_ns - history->room_ns;
    int crowd = process->minds_crowds ? history->teams_most - TEAMS_WITHOUT_PATIENCE : 0;
    uint64_t least_ns = PATIENCE_LEAST_NS + PATIENCE_PER_TEAM_NS * (uint64_t)fmax(crowd, 0);
    if ((process->count || process->spins) &&
        (waited_ns < least_ns || waited_ns < history->patience_ns))
        return false;
    /* Between two batches of work, all the workers would else be raised at once. */
    if (process->count && process->run < PROCESS_RUNS)
        return false;
    if (history->stage == STAGE_ON_TRIAL && !history->has_helped) {
        history->extra_proof_ns =
            doubled(history->extra_proof_ns, PROOF_BY_JOB_NS, EXTRA_PROOF_MOST_NS);
        /* Brief threads seem many while they queue behind a pool, and few without it. */
        if (trial_is_losing(&history->trial) ||
            (history->trial.changes_count && process->count && history->teams_most <= 1 &&
             !history->trial.has_callers))
            trials_bar(history);
    }
    if (history->yielded_ns)
        yield_judge(history, process, wanted.count);
    history->setting = wanted;
    history->before_trial = (struct pool_setting){0};
    history->stage = STAGE_STEADY;
    history->room_ns = 0;
    history->raised_ns = now_ns;
    return true;
}

/* Where the callers keep the CPUs busy by themselves, larger teams have nothing to gain. And among
 * other teams, trying them holds every call up, for a time that grows with their number. */
static bool recheck_is_due(struct pool_history *history, const struct process_load *process,
                           const struct shared_load *shared)
{
    uint64_t now_ns = history->now.time_ns;
    if (!history->recheck_at_ns)
        return false;
    /* A yield has had no trial, and beside a few threads that call no BLAS, one costs little. */
    if (history->yielded_ns && history->teams_most <= 1 && !process->shares_pool &&
        shared->fixed < FEW_THREADS && now_ns >= history->yielded_ns + YIELD_SETTLES_NS)
        return true;
    int rivals = history->setting.count && process->minds_crowds ? history->teams_most - 1 : 0;
    bool has_nothing_to_gain =
        history->setting.count && shared->callers >= CALLERS_BUSY * fmax(shared->capacity, 2);
    if (has_nothing_to_gain || (rivals > 1 && history->has_helped))
        history->settled_ns = now_ns;
    return now_ns >= history->settled_ns + RETRY_FIRST_NS &&
           now_ns >= history->recheck_at_ns + (uint64_t)fmax(rivals, 0) * RETRY_MOST_NS;
}

enum pool_reason pool_decide(struct pool_history *history, const struct process_load *process,
                             const struct shared_load *shared, uint64_t now_ns, bool judges)
{
    history_advance(history, process, shared, now_ns);
    if (is_lowered(history->setting) && consider_raising(history, process, shared))
        return REASON_ROOM;
    if (history->stage == STAGE_ON_TRIAL && judges && !shared->is_capped)
        return trial_go_on(history);
    if (history->stage == STAGE_UNDONE)
        return compare_undone(history, process, shared);
    if (is_lowered(history->setting) && recheck_is_due(history, process, shared)) {
        history->setting = history->has_helped ? (struct pool_setting){0} : history->before_trial;
        history->before_trial = (struct pool_setting){0};
        history->recheck_at_ns = retry_time(now_ns, RETRY_MOST_NS);
        history->stage = STAGE_STEADY;
        history->yields_from_ns = now_ns + RETRY_FIRST_NS;
        history->yielded_ns = 0;
        return REASON_TRY_WITHOUT;
    }
    return consider_lowering(history, process, shared);
}

void pool_forget_count(struct pool_history *history)
{
    if (history->setting.count || history->stage == STAGE_UNDONE)
        history->stage = STAGE_STEADY;
    history->setting.count = history->before_trial.count = 0;
    history->yielded_ns = 0;
}

void pool_take_yield(struct pool_history *history, uint64_t now_ns)
{
    history->setting.count = 1;
    history->before_trial = (struct pool_setting){0};
    history->stage = STAGE_STEADY;
    history->has_helped = false;
    history->foreign = 0;
    history->room_ns = 0;
    history->recheck_at_ns = retry_time(now_ns, RETRY_FIRST_NS);
    history->yielded_ns = now_ns;
}

/* Not while it is being measured on a count that the monitor chose. */
bool pool_may_yield(const struct pool_history *history)
{
    uint64_t now_ns = history->now.time_ns;
    return history->stage != STAGE_ON_TRIAL && now_ns >= history->barred_until_ns &&
           now_ns >= history->yields_from_ns;
}
