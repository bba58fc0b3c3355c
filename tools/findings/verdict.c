#include "tools/findings/verdict.h"

#include <math.h>

#include "tools/findings/binding.h"
#include "tools/findings/pools.h"
#include "tools/findings/words.h"

#define JUDGED_MIN_S 0.5
#define COVERAGE_MIN 0.7

/* The part of the time asked for in which the host had a process of the job. */
static double host_span(const struct survey *survey)
{
    double from = survey->model->to;
    double to = survey->model->from;
    list_each (process, &survey->host->processes) {
        from = fmin(from, (*process)->start);
        to = fmax(to, (*process)->end);
    }
    return fmin(to, survey->model->to) - fmax(from, survey->model->from);
}

const char *verdict_doubt(struct survey *survey)
{
    const struct model *model = survey->model;
    double span = host_span(survey);
    const char *where = model->hosts.count > 1 ? say(survey, " on %s", survey->host->name) : "";
    if (!model->complete)
        return "The trace is too incomplete to rule out a problem, though what it holds shows "
               "none.";
    /* A helper in a namespace of its own may come and go; the other hosts speak for the job. */
    if (span < JUDGED_MIN_S && model->sampled_s >= 2 * JUDGED_MIN_S && model->hosts.count > 1)
        return NULL;
    if (span < JUDGED_MIN_S ||
        (survey->seconds > 0 && survey->seconds < JUDGED_MIN_S && span < 2 * JUDGED_MIN_S))
        return say(survey,
                   "The trace is too short to judge: it covers %s%s. Record a second or more.",
                   words_time(survey, fmax(span, 0)), where);
    if (survey->seconds == 0)
        return say(survey,
                   "The trace has no samples%s, so it cannot show where threads ran or waited.",
                   where);
    if (survey->seconds < COVERAGE_MIN * span)
        return say(survey, "The trace is too incomplete to judge: samples cover only %d%% of it%s.",
                   percent(survey->seconds, span), where);
    if (!survey->host->has_wait_times)
        return say(survey,
                   "The kernel%s does not tell how long threads wait for a CPU, so queueing cannot "
                   "be ruled out.",
                   where);
    return NULL;
}

/* The steps near the job's highest demand. */
static const struct tally *busiest_phase(struct survey *survey)
{
    struct tally *tally = tally_new(survey);
    double peak = 0;
    for (size_t index = 1; index < survey->steps.count; index++)
        peak = fmax(peak, fmin(survey->steps.items[index - 1].run, survey->steps.items[index].run));
    list_each (step, &survey->steps)
        if (step->run >= 0.75 * peak)
            list_each (load, &step->loads)
                tally_load(survey, tally, step, load);
    return tally;
}

static bool job_was_rewritten(const struct model *model)
{
    list_each (rewrite, &model->rewrites)
        if (!rewrite->dry_run)
            return true;
    return false;
}

/* Under a policy, the pin may be harmless only because the policy kept others off its CPU. */
static const char *pin_remark(struct survey *survey, const struct tally *phase)
{
    const struct process *process = phase->lead.thread->process;
    const struct binding *binding = process_main_pin(survey, process, phase->from, phase->to);
    if (!binding || binding->source != BOUND_BY_CALL || finding_is_raised(survey, "stacked") ||
        finding_is_raised(survey, "escaped") || job_was_rewritten(survey->model))
        return "";
    struct finding pin = {0};
    binding_blame(survey, &pin, process->threads.items[0], binding);
    return say(survey, " A pin did no harm, as little or nothing queued behind it: %s.",
               pin.cause.text);
}

const char *verdict_reassurance(struct survey *survey)
{
    const struct tally *busiest = busiest_phase(survey);
    double used = busiest->seconds > 0 ? busiest->run_s / busiest->seconds : 0;
    used = fmin(used, cpuset_count(&survey->reach));
    if (used < 0.1)
        return "The job hardly used a CPU, and no mask or limit held it back.";
    const struct process *process = busiest->lead.thread->process;
    const char *words = say(survey, "At its busiest, %s, the job ran on %.1f of %s%s%s.",
                            words_when(survey, busiest), used,
                            words_count(survey, cpuset_count(&survey->host->allowed), "CPU"),
                            survey->model->hosts.count > 1 ? " on " : "",
                            survey->model->hosts.count > 1 ? survey->host->name : "");
    if (finding_is_raised(survey, "capped") || finding_is_raised(survey, "launcher-bound"))
        return say(
            survey,
            "%s No serious loss is proven, but the note below says why it may have used no more.",
            words);
    if (process_runtime(process, RUNTIME_TENSORFLOW) && used >= 1.3)
        words = say(survey,
                    "%s TensorFlow lists one CPU device and one replica, but a device is not a "
                    "core: that one device used %.1f cores.",
                    words, used);
    if (process_library(process, CLASS_MPI) && !tally_is_profiled(busiest))
        words = say(survey,
                    "%s MPI ranks poll while they wait, so some of that may not be work; "
                    "AFFSHIM_PROFILE=1 tells.",
                    words);
    return say(survey, "%s%s", words, pin_remark(survey, busiest));
}
