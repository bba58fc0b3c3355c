#include "tools/steer/counts/trial.h"

#include <math.h>

#include "tools/steer/steer.h"

/* A pool that has lost its work spins on for up to 200 ms. */
#define COUNT_SETTLES_NS (220 * MILLISECONDS)
#define SHORTEST_NS (40 * MILLISECONDS)
#define FULL_NS (90 * MILLISECONDS)

#define STEPS_FOR_A_RATE 8
#define SURE_GAIN 1.15
#define EARLY_GAIN 1.5
#define EARLY_LOSS_BY_COUNT 0.7
#define EARLY_LOSS_BY_SPIN 0.8
#define CPU_TIME_KEPT 0.85

/* A ratio of two rates, and how far chance may have moved it. */
struct ratio {
    double least, likely, most;
};

static double stretch_seconds(const struct stretch *stretch)
{
    return fmax((double)(stretch->to.time_ns - stretch->from.time_ns) / 1e9, 1e-3);
}

static double stretch_steps(const struct stretch *stretch, enum step_kind kind)
{
    return stretch->to.steps[kind] - stretch->from.steps[kind];
}

static enum step_kind trial_step_kind(const struct trial *trial)
{
    return trial->changes_count || stretch_steps(&trial->before, STEPS_BLAS) >
                                       stretch_steps(&trial->before, STEPS_OPENMP)
               ? STEPS_BLAS
               : STEPS_OPENMP;
}

static struct ratio rates_compare(const struct stretch *after, const struct stretch *before,
                                  enum step_kind kind)
{
    double now = stretch_steps(after, kind), then = stretch_steps(before, kind);
    double now_error = 1 + sqrt(now), then_error = 1 + sqrt(then);
    double scale = stretch_seconds(before) / stretch_seconds(after);
    return (struct ratio){
        scale * fmax(now - now_error, 0) / (then + then_error),
        scale * now / fmax(then, 1),
        then > then_error ? scale * (now + now_error) / (then - then_error) : INFINITY,
    };
}

static double blas_run(const struct stretch *stretch)
{
    return (stretch->to.blas_run_s - stretch->from.blas_run_s) / stretch_seconds(stretch);
}

/* Where steps are long, a short spin costs nothing. A lower count does, if the calls lose CPU time.
 */
static enum trial_result judge_by_cpu_time(struct trial *trial)
{
    trial->gain = blas_run(&trial->after) / fmax(blas_run(&trial->before), 0.01);
    trial->gain_is_in_steps = false;
    return !trial->changes_count || trial->gain >= CPU_TIME_KEPT ? TRIAL_DID_NO_HARM : TRIAL_FAILED;
}

enum trial_result trial_judge(struct trial *trial, const struct progress *now)
{
    enum step_kind kind = trial_step_kind(trial);
    struct stretch *after = &trial->after;
    /* A long call keeps the count that it began with. */
    if (!after->from.time_ns) {
        if (!trial->changes_count || now->steps[kind] != trial->before.to.steps[kind] ||
            now->time_ns - trial->before.to.time_ns >= COUNT_SETTLES_NS)
            after->from = *now;
        return TRIAL_GOES_ON;
    }
    after->to = *now;
    uint64_t age_ns = now->time_ns - after->from.time_ns;
    if (!trial->settled.time_ns && age_ns >= (trial->changes_count ? COUNT_SETTLES_NS : 0))
        trial->settled = trial->changes_count ? *now : after->from;
    bool is_full = trial->settled.time_ns && now->time_ns - trial->settled.time_ns >= FULL_NS;
    if (is_full)
        after->from = trial->settled;
    struct ratio gain = rates_compare(after, &trial->before, kind);
    trial->gain = gain.likely;
    trial->gain_is_in_steps = true;
    if (age_ns < SHORTEST_NS)
        return TRIAL_GOES_ON;
    if (gain.least >= (is_full ? SURE_GAIN : EARLY_GAIN))
        return TRIAL_HELPED;
    if (gain.most < (trial->changes_count ? EARLY_LOSS_BY_COUNT : EARLY_LOSS_BY_SPIN))
        return TRIAL_FAILED;
    if (stretch_steps(&trial->before, kind) < STEPS_FOR_A_RATE) {
        /* A pool that still spins only adds CPU time, so a loss of it shows early. */
        bool is_due = is_full || (age_ns >= FULL_NS && gain.likely < SURE_GAIN);
        enum trial_result result = is_due ? judge_by_cpu_time(trial) : TRIAL_GOES_ON;
        return is_full || result == TRIAL_FAILED ? result : TRIAL_GOES_ON;
    }
    if (!is_full)
        return TRIAL_GOES_ON;
    return gain.likely >= (trial->must_help ? SURE_GAIN : 1) ? TRIAL_DID_NO_HARM : TRIAL_FAILED;
}

bool trial_is_losing(const struct trial *trial)
{
    return trial->gain_is_in_steps && trial->gain < 1 &&
           stretch_steps(&trial->before, trial_step_kind(trial)) >= STEPS_FOR_A_RATE;
}

bool trial_was_misjudged(const struct trial *trial, const struct stretch *undone)
{
    return rates_compare(&trial->after, undone, trial_step_kind(trial)).least >= SURE_GAIN;
}

uint64_t trial_loss_ns(const struct trial *trial)
{
    uint64_t length_ns = trial->after.to.time_ns - trial->before.to.time_ns;
    return (uint64_t)(fmax(0, 1 - trial->gain) * (double)length_ns);
}
