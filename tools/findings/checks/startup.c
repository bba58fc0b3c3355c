/* Imports, compilation or starting workers take the time: once, or again and again. */
#include "tools/findings/causes/fleeting.h"
#include "tools/findings/causes/generations.h"
#include "tools/findings/causes/step_times.h"
#include "tools/findings/check.h"
#include "tools/findings/checks/startup_reloading.h"
#include "tools/findings/checks/startup_setup.h"
#include "tools/findings/words/places.h"
#include "tools/util/map.h"

/* A process does this once, whatever helpers it runs meanwhile. */
static const char own_start[] =
    "*:Py_InitializeFromConfig libR.so:setup_Rmainloop libjvm.so:JNI_CreateJavaVM* ld-*:*";

/* One step, in CPUs. */
struct starting {
    double once, again, other;
    const struct lineage *lineage; /* the longest of those that were started again */
    LIST(const struct thread *) threads;
};

static bool is_startup(const struct stack_time *time)
{
    return stack_is_startup(time->stack);
}

static const char *words_purpose(const struct place_cost *hot)
{
    enum purpose purpose = hot->stack ? hot->stack->purpose : PURPOSE_SPAWN;
    return purpose == PURPOSE_IMPORT    ? (hot->stack->has_python ? "imports" : "loading libraries")
           : purpose == PURPOSE_COMPILE ? "compilation"
           : purpose == PURPOSE_DEVICE  ? "starting the GPU"
                                        : "starting and ending processes or threads";
}

static bool is_import(const struct stack_time *time)
{
    return stack_purpose(time->stack) == PURPOSE_IMPORT;
}

static bool is_compilation(const struct stack_time *time)
{
    return stack_purpose(time->stack) == PURPOSE_COMPILE;
}

static bool is_device_start(const struct stack_time *time)
{
    return stack_purpose(time->stack) == PURPOSE_DEVICE;
}

static bool is_spawn(const struct stack_time *time)
{
    return stack_purpose(time->stack) == PURPOSE_SPAWN;
}

/* The costliest place of the costliest purpose. */
static struct place_cost largest_part(struct draft *draft)
{
    static bool (*const parts[])(const struct stack_time *) = {is_import, is_compilation,
                                                               is_device_start, is_spawn};
    struct place_cost hot = draft_narrow_places(draft, is_startup);
    double most_s = 0;
    for (size_t at = 0; at < ARRAY_LENGTH(parts); at++) {
        struct place_costs costs =
            evidence_places(draft->arena, draft->usage, draft->evidence, parts[at]);
        double seconds = place_costs_cpu_s(costs);
        hot = seconds > most_s ? costs.items[0] : hot;
        most_s = fmax(most_s, seconds);
    }
    return hot;
}

static void describe_once(struct draft *draft)
{
    const struct evidence *evidence = draft->evidence;
    struct place_cost hot = largest_part(draft);
    hot.inside = NULL;
    draft->finding.summary = say(draft, "start-up took %d%% of the run",
                                 percent(evidence->seconds, draft->usage->seconds));
    draft->finding.evidence = say(draft, "the job did little else %s", words_when(draft));
    draft->finding.cause.text = say(draft, "the largest part was %s%s%s", words_purpose(&hot),
                                    hot.place ? ", above all" : "", words_place(draft, &hot));
    bool is_numba = stack_purpose(hot.stack) == PURPOSE_COMPILE &&
                    stack_find(hot.stack, "*/numba/core/dispatcher.py:*");
    advise(draft, is_numba ? ADVICE_NUMBA_CACHE : ADVICE_STARTUP_ONCE);
    draft->finding.is_paid_once = true;
    bool is_limit = evidence->seconds >= STARTUP_LIMIT_SHARE * draft->usage->seconds;
    draft->finding.unused_s =
        is_limit ? evidence->seconds / draft->usage->seconds * draft->host->ledger.capacity_s : 0;
}

static void describe_repeats(struct draft *draft, struct place_cost *hot)
{
    *hot = draft_narrow_places(draft, is_startup_or_fleeting);
    hot->inside = NULL;
    draft->finding.evidence =
        say(draft, "after the first time, start-up still took most of the CPU time %s%s",
            words_when(draft),
            hot->cpu_s > draft->finding.places.unplaced_cpu_s
                ? say(draft, ", above all %s%s", words_purpose(hot), words_place(draft, hot))
                : "");
    draft_estimate_roughly(draft);
}

static void describe_recompiling(struct draft *draft)
{
    struct place_cost hot;
    describe_repeats(draft, &hot);
    draft->finding.summary = "the job compiled code again and again";
    draft->finding.cause.text = say(draft, "the code%s is compiled anew between stretches of work",
                                    words_place(draft, &hot));
    advise_framework(draft, hot.stack,
                     process_main_stack(draft->model, draft->evidence->lead.thread->process,
                                        draft->finding.from, draft->finding.to),
                     0);
}

/* A pool replaces its workers from another call than the one that started the first. */
static int count_started(const struct draft *draft, const struct lineage *lineage)
{
    int workers = 0;
    list_each (process, &draft->host->processes)
        workers += (*process)->role == ROLE_WORKER && (*process)->name == lineage->name &&
                   process_employer(*process) == lineage->employer;
    return workers > lineage->members ? workers : lineage->members;
}

/* Where the employer itself was seen to start them, which names the framework. */
static const struct stack *starting_stack(const struct lineage *lineage,
                                          const struct place_cost *hot)
{
    list_each (time, &process_main_runner(lineage->employer)->stack_times)
        if (stack_purpose(time->stack) == PURPOSE_SPAWN && time->place &&
            lineage->request->python && strcmp(time->place->at, lineage->request->python) == 0)
            return time->stack;
    return stack_purpose(hot->stack) == PURPOSE_SPAWN ? hot->stack : NULL;
}

static void describe_again(struct draft *draft)
{
    const struct evidence *evidence = draft->evidence;
    const struct lineage *lineage = evidence->candidate->detail;
    struct place_cost hot;
    describe_repeats(draft, &hot);
    /* A JVM starts threads of its own from the same call. */
    bool is_rough = lineage->request->library && lineage->request->library->runtime == RUNTIME_JVM;
    draft->finding.summary =
        say(draft, "%s were started again and again, %s%s in all", lineage->plural,
            is_rough ? "about " : "",
            phrase_number(draft->arena, (uint64_t)count_started(draft, lineage)));
    draft->finding.cause.python = lineage->request->python;
    if (library_class(lineage->request->library) == CLASS_OPENMP) {
        draft->finding.cause.text =
            say(draft,
                "OpenMP starts them anew%s, as it does for a parallel region inside another, or "
                "for teams whose size keeps changing",
                words_place(draft, &hot));
        advise(draft, ADVICE_NO_NESTING);
        return;
    }
    const char *employer = lineage->employer->name;
    const char *who = lineage->plural;
    if (lineage->request->python)
        who = say(draft, "%s that are started at %s", who, lineage->request->python);
    else if (lineage->name && employer && strcmp(employer, lineage->name) != 0)
        who = say(draft, "%s %s that %s starts", lineage->name, who, employer);
    draft->finding.cause.text =
        say(draft, "the %s each pay for a start-up, and are not reused", who);
    advise_framework(draft, starting_stack(lineage, &hot),
                     process_main_stack(draft->model, lineage->employer, evidence->from,
                                        fmin(evidence->to, lineage->end)),
                     0);
}

static enum grade grade_once(const struct usage *usage, const struct evidence *evidence)
{
    return evidence->seconds >= STARTUP_NOTE_SHARE * usage->seconds ? grade_note(usage, evidence)
                                                                    : GRADE_NONE;
}

static enum grade grade_again(const struct usage *usage, const struct evidence *evidence)
{
    return grade_by_cost(usage, evidence, STARTUP_COST) == GRADE_PROBLEM &&
                   evidence->lost_s >= COST_HEAVY * usage->working_s
               ? GRADE_PROBLEM
               : GRADE_NONE;
}

/* The slice from which the thread has come back to compiling at one place often enough. */
static int recompiling_from(const struct thread *thread, struct arena *arena)
{
    struct map last_seen = {0};
    struct visits {
        int count;
        double work_before_s;
    };
    int from = SLICES_MAX;
    double work_s = 0;
    list_each (time, &thread->stack_times) {
        work_s += time->stack && time->stack->users && time_is_work(time) ? time->cpu_s : 0;
        if (stack_purpose(time->stack) != PURPOSE_COMPILE || from < SLICES_MAX)
            continue;
        struct visits *visits = map_get(&last_seen, (uintptr_t)time->place);
        if (!visits)
            map_set(&last_seen, (uintptr_t)time->place,
                    visits = arena_allocate(arena, 1, sizeof *visits));
        visits->count += !visits->count || work_s - visits->work_before_s >= RECOMPILE_GAP_S;
        visits->work_before_s = work_s;
        if (visits->count >= RECOMPILES_MIN)
            from = time->first_slice;
    }
    map_free(&last_seen);
    return from;
}

static bool compiles(const struct thread *thread)
{
    list_each (time, &thread->stack_times)
        if (stack_purpose(time->stack) == PURPOSE_COMPILE)
            return true;
    return false;
}

static void thread_measure(const struct usage *usage, struct arena *arena,
                           const struct generations *generations, const struct thread *thread,
                           bool fleeting_work, struct starting *(sums)[2])
{
    bool unsampled_is_work = fleeting_work && process_is_fleeting(thread->process);
    int recompiling = recompiling_from(thread, arena);
    /* A compiler's own threads work for the main one, and never return to the user's code. */
    if (!thread->is_main && recompiling == SLICES_MAX && compiles(thread))
        recompiling = recompiling_from(thread->process->threads.items[0], arena);
    const struct lineage *own = generations_repeated(generations, thread);
    const struct lineage *started = generations_started_by(generations, thread->process);
    each_step_time (at, usage, thread) {
        enum purpose purpose = stack_purpose(at.time->stack);
        bool recompiles = purpose == PURPOSE_COMPILE && at.time->first_slice >= recompiling;
        struct starting *sum = &sums[recompiles][at.step];
        double load = at.demand + (at.time->state == STATE_DISK ? at.blocked : 0);
        if (!is_startup_or_fleeting(at.time) || (unsampled_is_work && !at.time->stack)) {
            sums[0][at.step].other += at.demand;
            sums[1][at.step].other += at.demand;
        } else if (load > 0) {
            bool starts_again = started && purpose == PURPOSE_SPAWN &&
                                !stack_find(at.time->stack, own_start) &&
                                usage->steps.items[at.step].to > started->again_from;
            const struct lineage *lineage = own ? own : starts_again ? started : NULL;
            *(recompiles || lineage ? &sum->again : &sum->once) += load;
            sum->lineage = lineage_longer(sum->lineage, lineage);
            if (!sum->threads.count || sum->threads.items[sum->threads.count - 1] != thread)
                *list_add(arena, &sum->threads) = thread;
        }
    }
}

/* Where several of its threads had no sample, only the process's total tells of their time. */
static void process_measure_rest(const struct usage *usage, const struct generations *generations,
                                 const struct process *process, struct starting *sums)
{
    if (!process->threads.count || !process_is_fleeting(process))
        return;
    const struct lineage *lineage = generations_repeated(generations, process->threads.items[0]);
    double rest_s = process->cpu_s;
    list_each (thread, &process->threads)
        rest_s -= (*thread)->cpu_s;
    for (size_t at = 0; lineage && rest_s > 0 && at < usage->steps.count; at++) {
        const struct step *step = &usage->steps.items[at];
        if (process->start < step->from || process->start >= step->to)
            continue;
        sums[at].again += rest_s / step->length;
        sums[at].lineage = lineage_longer(sums[at].lineage, lineage);
    }
}

static void observe_starting(struct candidates *found, const struct step *step,
                             const struct starting *sum, bool recompiles)
{
    static const struct form once = {"once", grade_once, describe_once};
    static const struct form again = {"again", grade_again, describe_again};
    static const struct form recompiling = {"recompiling", grade_again, describe_recompiling};
    double load = sum->once + sum->again;
    if (!sum->threads.count || load < fmax(BUSY_MIN, sum->other))
        return;
    const struct form *form = recompiles ? &recompiling : sum->again >= BUSY_MIN ? &again : &once;
    struct observation *seen = observe(found, form, 0, step);
    list_each (thread, &sum->threads)
        observation_add_thread(found, seen, *thread);
    seen->wasted = fmin(load, step->run);
    if (form != &once)
        observation_gain(seen, fmax(sum->other, OVERHEAD_WORK_MIN * load), load, 0);
    struct candidate *candidate = candidate_for(found, form, 0);
    candidate->detail = lineage_longer(candidate->detail, sum->lineage);
}

void find_startup(const struct usage *usage, struct candidates *found)
{
    if (!usage->host->has_stacks)
        return;
    struct starting *sums[2];
    for (int recompiles = 0; recompiles < 2; recompiles++)
        sums[recompiles] = arena_allocate(found->arena, usage->steps.count, sizeof *sums[0]);
    struct generations generations = generations_find(found->arena, usage->host);
    bool fleeting_work = fleeting_processes_work(usage->host);
    list_each (thread, &usage->host->threads)
        thread_measure(usage, found->arena, &generations, *thread, fleeting_work, sums);
    if (!fleeting_work)
        list_each (process, &usage->host->processes)
            process_measure_rest(usage, &generations, *process, sums[0]);
    generations_free(&generations);
    for (size_t at = 0; at < usage->steps.count; at++)
        for (int recompiles = 0; recompiles < 2; recompiles++)
            observe_starting(found, &usage->steps.items[at], &sums[recompiles][at], recompiles);
    find_startup_reloading(usage, found);
    find_startup_setup(usage, found);
}
