/* Evidence for one cause, gathered over the steps in which a rule holds.
 *
 * lost   the time that the threads concerned would have saved
 * saved  the time that the whole job would have saved, at most */
#ifndef AFFSHIM_FINDINGS_TALLY_H
#define AFFSHIM_FINDINGS_TALLY_H

#include "tools/findings/survey.h"

/* The part of the working time that a fault must cost to be a problem. */
#define COST_CLEAR 0.05
/* The same, where healthy jobs show a little of it too. */
#define COST_HEAVY 0.15

struct tally {
    const void *cause;
    double from, to, seconds;
    double longest_s; /* without a break */
    double lost_s, saved_s;
    double run_s, wait_s, spin_s, profiled_s; /* of the loads */
    double idle_s;
    int peak;         /* the most loads in two steps running, since a passing one tells little */
    int peak_crowd;   /* the most busy ones in one crowd */
    struct load lead; /* of the thread that weighs most in it */
    double lead_s;
    struct cpuset cpus;
    LIST(const struct thread *) threads;
    struct {
        const struct step *step;
        double stretch_s, lost_s, gain, idle;
        int loads, loads_before;
    } now;
};

struct tallies {
    struct tally **items;
    size_t count;
};

struct tally *tally_new(struct survey *survey);
/* The one for this cause, which is any address that tells causes apart. */
struct tally *tally_for(struct survey *survey, struct tallies *tallies, const void *cause);

void tally_step(struct tally *tally, const struct step *step);
void tally_load(struct survey *survey, struct tally *tally, const struct step *step,
                const struct load *load);
/* Its busy loads. */
void tally_squad(struct survey *survey, struct tally *tally, const struct step *step,
                 const struct squad *squad);
/* Its busy loads, and its CPUs. */
void tally_crowd(struct survey *survey, struct tally *tally, const struct step *step,
                 const struct crowd *crowd);
/* Threads with the load `run` would have had `gain` more, out of `idle`. */
void tally_gain(struct tally *tally, const struct step *step, double run, double gain, double idle);
/* The crowd lost the part of its time that it spun, or the `least` part if that is more. */
void tally_waste(struct tally *tally, const struct step *step, const struct crowd *crowd,
                 double least);

/* Long enough to mention. */
bool tally_lasts(const struct tally *tally);
/* A problem if it lost this part of the working time, or a fifth of that in one long phase. */
enum severity tally_severity(const struct survey *survey, const struct tally *tally, double cost);
bool tally_is_profiled(const struct tally *tally);

/* A finding of the running rule, valid until the next one is added. */
struct finding *finding_add(struct survey *survey, enum severity severity);
struct finding *finding_from_tally(struct survey *survey, const struct tally *tally,
                                   enum severity severity);
void finding_add_thread(struct survey *survey, struct finding *finding,
                        const struct thread *thread);
void finding_blame_origin(struct finding *finding, const struct origin *origin);
/* The variable may be NULL. */
void finding_blame_variable(struct finding *finding, const struct variable *variable);
/* Whether an earlier rule has raised this on the survey's host. */
bool finding_is_raised(const struct survey *survey, const char *id);

#endif
