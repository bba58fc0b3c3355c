/* Whether lowering a count or shortening a spin helped: a pure function of the process's progress
 * before and after. Loads are in CPUs. */
#ifndef AFFSHIM_STEER_COUNTS_TRIAL_H
#define AFFSHIM_STEER_COUNTS_TRIAL_H

#include <stdbool.h>
#include <stdint.h>

enum step_kind {
    STEPS_BLAS,   /* calls */
    STEPS_OPENMP, /* regions and barriers, of which MKL makes fewer on fewer threads */
    STEP_KINDS,
};

/* Running totals. Steps are counted only while the process is watched. */
struct progress {
    uint64_t time_ns;
    unsigned steps[STEP_KINDS];
    double blas_run_s; /* of all that work on the job's BLAS calls on these CPUs */
};

struct stretch {
    struct progress from, to;
};

struct trial {
    bool changes_count;
    bool has_callers; /* that share the pool */
    bool must_help;   /* or it fails, where there are steps enough to tell */
    struct stretch before;
    struct stretch after; /* `from` has time 0 until the change has taken hold */
    struct progress settled;
    double gain; /* after to before: in steps a second, or else in CPU time */
    bool gain_is_in_steps;
};

enum trial_result {
    TRIAL_GOES_ON,
    TRIAL_HELPED,
    TRIAL_DID_NO_HARM, /* as far as so few or so uneven steps can tell */
    TRIAL_FAILED,
};

enum trial_result trial_judge(struct trial *trial, const struct progress *now);
/* Of one that goes on: whether the process has so far been slower. */
bool trial_is_losing(const struct trial *trial);
/* Of a failed trial: whether the process is slower still, now that the change is undone. Then its
 * work had changed, and not the setting's worth. */
bool trial_was_misjudged(const struct trial *trial, const struct stretch *undone);
/* The time that a failed trial has cost. */
uint64_t trial_loss_ns(const struct trial *trial);

#endif
