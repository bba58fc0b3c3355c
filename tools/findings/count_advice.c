/* Words and fixes for an explained thread count. */
#include "tools/findings/binding.h"
#include "tools/findings/count.h"
#include "tools/findings/fix.h"
#include "tools/findings/pools.h"
#include "tools/findings/words.h"

static const char *call_words(struct survey *survey, const struct count_call *call)
{
    const struct library *caller = call->origin->library;
    const char *function = caller && caller->runtime == RUNTIME_PYTORCH ? "torch.set_num_threads"
                                                                        : route_name(call->route);
    const char *place = call->origin->python ? words_at(survey, call->origin)
                        : caller             ? say(survey, " in %s", caller->name)
                                             : "";
    return say(survey, "%s(%d)%s", function ? function : "set_num_threads", call->requested, place);
}

/* The settings that asked for another count in vain. */
static const char *losers_words(struct survey *survey, const struct count *count)
{
    const char *losers = NULL;
    struct span names = span_of(count->names);
    for (const struct variable *other; (other = count_next_variable(count->process, &names));)
        if (variable_count(other) != count->threads)
            losers = words_join(survey, losers, " and ", words_variable(survey, other));
    losers = losers ? say(survey, ", and won over %s", losers) : "";
    if (count->source == COUNT_CALL || !count->call || count->call->requested <= count->threads)
        return losers;
    return say(survey, "%s; %s does not change that", losers, call_words(survey, count->call));
}

static void blame_mask(struct survey *survey, struct finding *finding, const struct count *count)
{
    const struct thread *main_thread = count->process->threads.items[0];
    const char *sized =
        say(survey, "%s sized its pool from a mask of %s", library_title(count->library),
            words_count(survey, count->threads, "CPU"));
    const struct binding *pin =
        process_main_pin(survey, count->process, finding->from, finding->to);
    if (pin) {
        binding_blame(survey, finding, main_thread, pin);
        sized = say(survey, "%s: %s", sized, finding->cause.text);
    }
    finding->cause.text = sized;
}

static const char *default_words(struct survey *survey, const struct count *count)
{
    const struct pool *pool = process_pool(count->process, count->library);
    const char *title = library_title(count->library);
    int threads = pool ? pool->size + library_has_team(count->library) : 0;
    int room = cpuset_count(process_room(survey, count->process));
    if (threads > room && threads == survey->host->online)
        return say(survey, "%s sized its pool from the host's %d CPUs, not the job's %d", title,
                   threads, room);
    if (threads > room)
        return say(survey, "%s was asked for %d threads", title, threads);
    return say(survey, "%s starts a thread for each CPU that it sees", title);
}

void count_blame(struct survey *survey, struct finding *finding, const struct count *count)
{
    const char *title = library_title(count->library);
    const char *threads = words_count(survey, count->threads, "thread");
    finding->cause.library = count->library->name;
    switch (count->source) {
    case COUNT_DEFAULT:
        finding->cause.text = default_words(survey, count);
        break;
    case COUNT_MASK:
        blame_mask(survey, finding, count);
        break;
    case COUNT_VARIABLE:
        finding_blame_variable(finding, count->variable);
        finding->cause.text =
            say(survey, "%s gave %s %s%s", words_variable(survey, count->variable), title, threads,
                losers_words(survey, count));
        break;
    case COUNT_LATE:
        finding_blame_variable(finding, count->variable);
        finding->cause.text = say(survey, "%s came too late: %s had already started with %s",
                                  words_variable(survey, count->variable), title, threads);
        break;
    case COUNT_CALL:
        finding_blame_origin(finding, count->call->origin);
        finding->cause.text = say(survey, "%s gave %s %s%s", call_words(survey, count->call), title,
                                  threads, losers_words(survey, count));
        break;
    case COUNT_POLICY:
        finding->cause.text = say(survey, "an AFFSHIM_ setting gave %s %s", title, threads);
        break;
    }
}

/* The variable to set where none is: the runtime's own, which leaves other runtimes alone. */
static const char *own_variable(struct survey *survey, const struct count *count)
{
    struct span names = span_of(count->names);
    struct span name = span_take(&names, ' ');
    if (span_equals(name, "MKL_NUM_THREADS"))
        return "OMP_NUM_THREADS";
    return name.length > 0 ? arena_string(&survey->diagnosis->arena, name) : NULL;
}

static void fix_variables(struct survey *survey, struct finding *finding, const struct count *count,
                          int threads)
{
    const char *value = say(survey, "%d", threads);
    bool is_default = threads > count->threads && threads >= survey->host->cores;
    struct span names = span_of(count->names);
    for (const struct variable *each; (each = count_next_variable(count->process, &names));) {
        if (variable_count(each) == threads)
            break;
        bool can_unset = is_default && !each->set_by;
        /* Most launchers only supply a default, so an export is worth making too. */
        if (!fix_variable(survey, finding, count->process, each->name, can_unset ? NULL : value))
            fix_setting(survey, finding, each->name, value);
        if (!can_unset)
            break;
    }
    if (finding->fix.manual)
        fix_by_shim(survey, finding, "AFFSHIM_THREADS", value);
}

static void fix_call(struct survey *survey, struct finding *finding, const struct count *count,
                     int threads)
{
    const struct library *caller = count->call->origin->library;
    fix_by_hand(survey, finding,
                say(survey, "change %s to %d", call_words(survey, count->call), threads));
    if (threads < count->threads)
        fix_by_shim(survey, finding, "AFFSHIM_THREADS", say(survey, "%d", threads));
    else if (caller)
        fix_by_shim(survey, finding, "AFFSHIM_RULES",
                    say(survey, "library=%s role=main -> threads=%d", caller->name, threads));
}

void count_fix(struct survey *survey, struct finding *finding, const struct count *count,
               int threads)
{
    const struct thread *main_thread = count->process->threads.items[0];
    const char *value = say(survey, "%d", threads);
    const char *own = own_variable(survey, count);
    const struct binding *pin =
        process_main_pin(survey, count->process, finding->from, finding->to);
    if (count->source == COUNT_VARIABLE) {
        fix_variables(survey, finding, count, threads);
    } else if (count->source == COUNT_LATE) {
        fix_setting(survey, finding, count->variable->name, value);
        finding->fix.text =
            say(survey, "export %s=%s before the program starts, or set it above the first import",
                count->variable->name, value);
    } else if (count->source == COUNT_CALL) {
        fix_call(survey, finding, count, threads);
    } else if (count->source == COUNT_MASK && threads > count->threads && pin) {
        binding_fix(survey, finding, main_thread, pin, "unpin");
    } else if (own && count->source != COUNT_POLICY) {
        fix_variable(survey, finding, count->process, own, value);
    } else {
        fix_by_shim(survey, finding, "AFFSHIM_THREADS", value);
    }
}
