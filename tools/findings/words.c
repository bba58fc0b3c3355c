#include "tools/findings/words.h"

#include <math.h>

#include "tools/findings/fix.h"

#define SPEEDUP_MIN 1.1

int percent(double part, double whole)
{
    return whole > 0 ? (int)fmin(fmax(round(100 * part / whole), 0), 100) : 0;
}

const char *words_count(struct survey *survey, double count, const char *noun)
{
    if (count < 10 && fabs(count - round(count)) >= 0.05)
        return say(survey, "%.1f %ss", count, noun);
    return phrase_count(&survey->diagnosis->arena, (uint64_t)fmax(round(count), 0), noun);
}

const char *words_cpus(struct survey *survey, const struct cpuset *cpus)
{
    const char *list = arena_cpu_list(&survey->arena, cpus);
    int count = cpuset_count(cpus);
    if (strlen(list) > 24)
        return words_count(survey, count, "CPU");
    return say(survey, "CPU%s %s", count == 1 ? "" : "s", list);
}

const char *words_at(struct survey *survey, const struct origin *origin)
{
    return origin && origin->python ? say(survey, " at %s", origin->python) : "";
}

const char *words_caller(const struct origin *origin)
{
    const struct library *library = origin->library;
    return library && library->runtime != RUNTIME_PYTHON ? library->name : "the program";
}

const char *words_thread(struct survey *survey, const struct thread *thread)
{
    const struct process *process = thread->process;
    const char *name = process->role == ROLE_WORKER ? "a worker" : process->name;
    if (!name)
        name = say(survey, "process %d", process->pid);
    if (!thread->is_main)
        return say(survey, "thread %d of %s", thread->tid, name);
    return process->role == ROLE_WORKER ? name : say(survey, "the main thread of %s", name);
}

const char *words_variable(struct survey *survey, const struct variable *variable)
{
    const char *setting = say(survey, "%s=%s", variable->name, variable->value);
    if (variable->by_policy)
        return say(survey, "%s (set by the policy)", setting);
    if (!variable->set_by || !variable->set_by_name)
        return setting;
    if (variable->origin && variable->origin->python && !variable_is_a_default(variable))
        return say(survey, "%s (set at %s)", setting, variable->origin->python);
    return say(survey, "%s (set by %s)", setting, variable->set_by_name);
}

const char *words_busy(struct survey *survey, const struct tally *tally)
{
    size_t workers = 0;
    list_each (thread, &tally->threads)
        workers += (*thread)->is_main && (*thread)->process->role == ROLE_WORKER;
    /* Their parent and its helpers are often busy for a moment as they start. */
    bool alone = (size_t)tally->peak <= workers + 1 &&
                 tally->run_s + tally->wait_s < ((double)workers + 0.5) * tally->seconds;
    if (workers >= 2 && alone && tally->lead.thread->is_main &&
        tally->lead.thread->process->role == ROLE_WORKER)
        return words_count(survey, fmin(tally->peak, (double)workers), "busy worker");
    return words_count(survey, tally->peak, "busy thread");
}

const char *words_shared(struct survey *survey, const struct tally *tally)
{
    const struct binding *binding = tally->lead.binding;
    if (!binding || cpuset_within(&tally->cpus, binding->cpus))
        return say(survey, "%s shared %s", words_busy(survey, tally),
                   words_cpus(survey, &tally->cpus));
    return say(survey, "groups of %s each shared %s",
               words_count(survey, tally->peak_crowd, "busy thread"),
               words_count(survey, binding->cpu_count, "CPU"));
}

const char *words_idle(struct survey *survey, const struct tally *tally)
{
    double idle = fmax(round(tally->idle_s / tally->seconds), 1);
    return say(survey, "%s %s idle", words_count(survey, idle, "CPU"), idle == 1 ? "was" : "were");
}

const char *words_when(struct survey *survey, const struct tally *tally)
{
    const char *from = words_time(survey, tally->from);
    const char *to = words_time(survey, tally->to);
    if (tally->seconds >= 0.8 * (tally->to - tally->from))
        return say(survey, "from %s to %s", from, to);
    return say(survey, "for %s between %s and %s", words_time(survey, tally->seconds), from, to);
}

const char *words_waited(struct survey *survey, const struct tally *tally)
{
    return say(survey, "%s waited for a CPU %d%% of the time, %s", tally->peak == 1 ? "it" : "they",
               percent(tally->wait_s, tally->run_s + tally->wait_s), words_when(survey, tally));
}

const char *words_spun(struct survey *survey, const struct tally *tally)
{
    int spun = percent(tally->spin_s, tally->run_s);
    return tally_is_profiled(tally) && spun >= 10
               ? say(survey, ", and spun for %d%% of their CPU time", spun)
               : "";
}

void finding_estimate(struct survey *survey, struct finding *finding, const struct tally *tally)
{
    /* Ranks wait for the slowest among them. */
    double saved_s = tally->lead.thread->process->rank >= 0 ? tally->lost_s : tally->saved_s;
    if (saved_s >= tally->seconds || tally->seconds < SPEEDUP_MIN * (tally->seconds - saved_s))
        return;
    finding->speedup = tally->seconds / (tally->seconds - saved_s);
    if (tally->seconds < 0.8 * survey->seconds)
        finding->evidence =
            say(survey, "%s. The speed-up is for that phase; the run would be %d%% shorter",
                finding->evidence, percent(saved_s, survey->seconds));
}

struct finding *finding_from_queue(struct survey *survey, const struct tally *tally)
{
    struct finding *finding =
        finding_from_tally(survey, tally, tally_severity(survey, tally, COST_CLEAR));
    finding->evidence = words_waited(survey, tally);
    finding_estimate(survey, finding, tally);
    return finding;
}
