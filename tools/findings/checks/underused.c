/* The job leaves much of its capacity unused, and no other finding says why. This tells what was
 * seen, so that such a job is never called healthy. */
#include "tools/findings/causes/code.h"
#include "tools/findings/check.h"
#include "tools/findings/words/places.h"

/* Means over the evidence. */
struct use {
    double work;                 /* in CPUs */
    double flat_out;             /* threads */
    const struct thread *worker; /* one of those, and no main thread if there is another */
};

static struct use use_measure(const struct evidence *evidence)
{
    struct use use = {0};
    list_each (seen, &evidence->observations) {
        double weight = seen->step->length / evidence->seconds;
        use.work += (seen->step->run - seen->step->spin) * weight;
        list_each (load, &seen->step->loads) {
            if (load_work(load) < FULL_WORK)
                continue;
            use.flat_out += weight;
            if (!use.worker || !load->thread->is_main || load->thread->process->parent)
                use.worker = load->thread;
        }
    }
    return use;
}

static void describe_few(struct draft *draft, const struct use *use, const struct place_cost *hot)
{
    const struct thread *worker = use->worker;
    const char *noun = !worker->is_main             ? "thread"
                       : worker->process->rank >= 0 ? "rank"
                                                    : "process";
    const char *line = worker->is_main ? process_request(worker->process)->python
                                       : thread_origin_line(draft->arena, worker);
    draft->finding.evidence =
        say(draft, "only %s worked flat out, %s%s", words_count(draft, round(use->flat_out), noun),
            words_when(draft), words_hottest(draft, hot));
    draft->finding.cause.text = say(draft, "%swhat chose their number, the trace does not show",
                                    line ? say(draft, "they were started at %s; ", line) : "");
    fix_remark(draft, say(draft,
                          "if they share out one piece of work, start up to %d. Otherwise ask "
                          "for fewer CPUs: `afftrace scale` shows how many are worth it",
                          draft->host->budget));
}

/* Each of them may spin too little for `spin-wait`, and none works alone for long. */
static double openmp_spin(const struct step *step)
{
    list_each (load, &step->loads)
        if (library_class(load_pool(load)) == CLASS_OPENMP && load->spin >= BUSY_MIN)
            return step->spin;
    return 0;
}

static bool describe_turns(struct draft *draft, const struct place_cost *hot)
{
    const struct evidence *evidence = draft->evidence;
    double spin_s = 0, run_s = 0;
    list_each (seen, &evidence->observations) {
        spin_s += openmp_spin(seen->step) * seen->step->length;
        run_s += seen->step->run * seen->step->length;
    }
    if (spin_s <= fmin(evidence->idle_s / 2, SPINNER_SHARE * run_s))
        return false;
    draft->finding.evidence =
        say(draft, "its threads spun for %d%% of their CPU time, %s%s", percent(spin_s, run_s),
            words_when(draft), words_hottest(draft, hot));
    if (hot->place && hot->blocked_s > hot->cpu_s && hot->waits_on != STATE_LOCK) {
        draft->finding.cause.text = say(
            draft,
            "OpenMP's threads likely spin after each brief region, while the program waits on %s",
            thread_state_name(hot->waits_on));
        advise(draft, ADVICE_BRIEF_REGIONS_ALONE);
        return true;
    }
    draft->finding.cause.text =
        "OpenMP's threads waited for each other: likely much of each region "
        "runs on one thread, or the regions are short or uneven";
    advise(draft, ADVICE_LESS_WAITING_IN_REGION);
    return true;
}

static void describe(struct draft *draft)
{
    const struct evidence *evidence = draft->evidence;
    struct use use = use_measure(evidence);
    struct place_cost hot = draft_narrow_places(draft, NULL);
    draft->finding.summary =
        say(draft, "the job worked on %.1f of %s", use.work,
            words_count(draft, draft->host->budget,
                        draft->host->budget < cpuset_count(&draft->host->allowed) ? "usable core"
                                                                                  : "CPU"));
    if (describe_turns(draft, &hot))
        return;
    if (use.worker && use.flat_out >= PARALLEL_WORK && use.flat_out >= FULL_WORK * use.work) {
        describe_few(draft, &use, &hot);
        return;
    }
    draft->finding.evidence = say(draft, "its threads worked for only part of the time, %s%s",
                                  words_when(draft), words_hottest(draft, &hot));
    draft->finding.cause.text =
        hot.place && hot.blocked_s > hot.cpu_s
            ? say(draft, "that code mostly waited on %s%s", thread_state_name(hot.waits_on),
                  hot.waits_on == STATE_GPU ? "" : "; for what, the trace does not show")
            : "what they waited for in between, the trace does not show";
    if (!advise_framework(draft, hot.stack, NULL, 0))
        advise(draft, ADVICE_LOOK_CLOSER);
}

static enum grade grade(const struct usage *usage, const struct evidence *evidence)
{
    const struct ledger *ledger = &usage->host->ledger;
    double usable_s = usage->host->budget * usage->seconds;
    bool is_nearly_idle = ledger->work_s < NEARLY_IDLE * usable_s;
    double least = is_nearly_idle ? LIMIT_SHARE_IDLE : UNDERUSED_COST;
    return evidence->seconds >= LASTING_S && evidence->idle_s >= least * usable_s ? GRADE_NOTE
                                                                                  : GRADE_NONE;
}

void find_underused(const struct usage *usage, struct candidates *found)
{
    static const struct form form = {NULL, grade, describe};
    list_each (step, &usage->steps) {
        /* Threads that wake each other may queue on one CPU while another idles. */
        double unused = usage->host->budget - step->run;
        unused =
            fmax(unused - step->wait, fmin(unused, step_idle(usage, step, &usage->reach, NULL)));
        double work = 0, steady = 0;
        list_each (load, &step->loads) {
            work += load_work(load);
            steady += load_steady_work(step, load);
        }
        double spin = openmp_spin(step);
        unused = fmax(unused, 0) + spin;
        /* Start-up and other spinning have findings of their own. */
        if (unused >= fmax(IDLE_MIN, UNDERUSED_STEP * usage->host->budget) &&
            steady >= work - fmax(steady, AWAKE_MIN) && step->spin - spin <= fmax(work, AWAKE_MIN))
            observation_gain(observe(found, &form, 0, step), step->run, 0, unused);
    }
}
