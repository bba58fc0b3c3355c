#include "tools/findings/binding.h"

#include <math.h>

#include "tools/findings/fix.h"
#include "tools/findings/pools.h"
#include "tools/findings/words.h"
#include "tools/machine/pinning.h"

static const struct variable *pinning_variable(const struct process *process, enum pinning pinning)
{
    const struct variable *variable = process_variable(process, pinning_name(pinning));
    bool is_read = pinning != PINNING_KMP_AFFINITY ||
                   process_runtime(process, RUNTIME_LLVM_OPENMP) ||
                   process_runtime(process, RUNTIME_INTEL_OPENMP);
    return variable && is_read && pinning_is_on(variable->value) ? variable : NULL;
}

const struct variable *binding_variable(const struct process *process)
{
    for (enum pinning pinning = 0; pinning < PINNING_COUNT; pinning++)
        if (pinning_variable(process, pinning))
            return pinning_variable(process, pinning);
    return NULL;
}

/* The OpenMP runtime that a variable made pin this, or NULL. Libraries that probe the machine put
 * back the mask that they found, and so may be the last to have set it. */
static const struct library *pinning_runtime(const struct process *process,
                                             const struct binding *binding)
{
    const struct library *setter = binding->origin->library;
    if (binding->source == BOUND_BY_POLICY || !binding_variable(process))
        return NULL;
    if (library_class(setter) == CLASS_OPENMP)
        return setter;
    return !setter || library_class(setter) == CLASS_BLAS ? process_library(process, CLASS_OPENMP)
                                                          : NULL;
}

const struct cpuset *process_room(const struct survey *survey, const struct process *process)
{
    /* Attaching comes too late to see the launch mask; only a launcher vouches for it. */
    if (survey->model->attached && (process->rank < 0 || binding_variable(process)))
        return &survey->reach;
    return process->allowed ? process->allowed : &survey->host->allowed;
}

bool binding_is_pin(const struct survey *survey, const struct process *process,
                    const struct binding *binding)
{
    const struct cpuset *room = process_room(survey, process);
    return binding && binding->cpus != room && !cpuset_within(room, binding->cpus);
}

const struct binding *process_main_pin(const struct survey *survey, const struct process *process,
                                       double from, double to)
{
    const struct thread *thread = process->threads.items[0];
    double time = (fmax(from, thread->start) + fmin(to, thread->end)) / 2;
    const struct binding *binding =
        thread_activity(survey->model, thread, slice_before(survey->model, time)).binding;
    return binding_is_pin(survey, process, binding) ? binding : NULL;
}

const void *binding_cause(const struct process *process, const struct binding *binding)
{
    static const char by_source[BOUND_OBSERVED + 1];
    const struct library *runtime = pinning_runtime(process, binding);
    const struct library *setter = runtime ? runtime : binding->origin->library;
    return setter ? (const void *)setter : &by_source[binding->source];
}

/* The mask that the process's creator had as it made it, if that is the same one. */
static const struct binding *parent_binding(const struct model *model,
                                            const struct process *process,
                                            const struct binding *binding)
{
    const struct process *parent = process->parent;
    if (!parent || parent->threads.count == 0)
        return NULL;
    const struct thread *creator = parent->threads.items[0];
    const struct binding *earlier = creator->binding;
    if (!earlier || earlier->cpus != binding->cpus)
        earlier = thread_activity(model, creator, slice_before(model, process->start)).binding;
    bool is_same = earlier && earlier->cpus == binding->cpus && earlier->source == BOUND_BY_CALL &&
                   binding_cause(parent, earlier) == binding_cause(process, binding);
    return is_same ? earlier : NULL;
}

static const char *how_it_spread(struct survey *survey, const struct process *process,
                                 const struct binding *binding)
{
    bool is_worker = process->role == ROLE_WORKER;
    const struct origin *request = process_request(process);
    const char *how = binding->setter == process ? "was pinned there again" : "inherited that mask";
    if (!request->python)
        return say(survey, "; %s %s", is_worker ? "each worker" : "a child process", how);
    return say(survey, "; %s %s%s %s", is_worker ? "each worker" : "the process",
               process->has_execed ? "started" : "forked", words_at(survey, request), how);
}

static void blame_call(struct survey *survey, struct finding *finding, const struct thread *thread,
                       const struct binding *binding)
{
    const struct process *process = thread->process;
    const struct binding *root = binding;
    const struct process *pinned = process;
    for (const struct binding *earlier; (earlier = parent_binding(survey->model, pinned, root));) {
        root = earlier;
        pinned = pinned->parent;
    }
    const struct library *runtime = pinning_runtime(pinned, root);
    const struct variable *variable = runtime ? binding_variable(pinned) : NULL;
    struct origin origin = {runtime ? runtime : root->origin->library, root->origin->python};
    bool is_main =
        pinned != process || thread->is_main || pinned->threads.items[0]->binding == root;
    const char *whom = !is_main                      ? "threads"
                       : pinned->role == ROLE_WORKER ? "each worker"
                                                     : "the main thread";
    struct cpuset cpus = *root->cpus;
    list_each (other, &finding->threads)
        if (!is_main && (*other)->binding && (*other)->binding->origin == root->origin)
            cpuset_unite(&cpus, (*other)->binding->cpus);
    finding_blame_origin(finding, &origin);
    finding_blame_variable(finding, variable);
    finding->cause.text =
        say(survey, "%s pinned %s to %s%s%s%s%s", words_caller(&origin), whom,
            words_cpus(survey, &cpus), words_at(survey, &origin), variable ? ", because " : "",
            variable ? words_variable(survey, variable) : "",
            pinned != process             ? how_it_spread(survey, process, binding)
            : is_main && !thread->is_main ? "; the threads that it started inherited that mask"
                                          : "");
}

static void blame_unseen(struct survey *survey, struct finding *finding,
                         const struct process *process, const struct binding *binding)
{
    const struct library *runtime = pinning_runtime(process, binding);
    const char *cpus = words_cpus(survey, binding->cpus);
    if (runtime) {
        const struct variable *variable = binding_variable(process);
        finding->cause.library = runtime->name;
        finding_blame_variable(finding, variable);
        finding->cause.text = say(
            survey, "likely %s, which is loaded and pins threads under %s; the call was not seen",
            runtime->name, words_variable(survey, variable));
    } else if (survey->model->attached || process->observed) {
        finding->cause.text = say(survey,
                                  "taskset, a launcher or the program narrowed the mask to %s; "
                                  "without the shim, the trace cannot show which",
                                  cpus);
    } else {
        finding->cause.text = say(survey,
                                  "no recorded call narrowed the mask to %s, so it was done from "
                                  "outside, as with taskset -p",
                                  cpus);
    }
}

void binding_blame(struct survey *survey, struct finding *finding, const struct thread *thread,
                   const struct binding *binding)
{
    if (binding->source == BOUND_BY_CALL)
        blame_call(survey, finding, thread, binding);
    else if (binding->source == BOUND_BY_POLICY)
        finding->cause.text = say(survey, "an AFFSHIM_ policy or rule put the threads on %s",
                                  words_cpus(survey, binding->cpus));
    else
        blame_unseen(survey, finding, thread->process, binding);
}

void binding_fix_variables(struct survey *survey, struct finding *finding,
                           const struct process *process)
{
    for (enum pinning pinning = 0; pinning < PINNING_COUNT; pinning++)
        if (pinning_variable(process, pinning))
            fix_variable(survey, finding, process, pinning_name(pinning), NULL);
}

void binding_fix(struct survey *survey, struct finding *finding, const struct thread *thread,
                 const struct binding *binding, const char *policy)
{
    const struct process *process = thread->process;
    if (binding->source == BOUND_BY_POLICY) {
        fix_by_hand(survey, finding,
                    "give them more CPUs in AFFSHIM_RULES or AFFSHIM_CPUS, or choose another "
                    "AFFSHIM_POLICY");
        return;
    }
    if (pinning_runtime(process, binding))
        binding_fix_variables(survey, finding, process);
    else if (binding->source == BOUND_BY_CALL)
        fix_by_hand(survey, finding,
                    say(survey, "remove the pin that %s sets%s", words_caller(binding->origin),
                        words_at(survey, binding->origin)));
    else
        fix_by_hand(survey, finding,
                    say(survey, "widen the mask of the running job with `taskset -a -cp %s %d`",
                        arena_cpu_list(&survey->arena, process_room(survey, process)),
                        process->pid));
    fix_by_shim(survey, finding, "AFFSHIM_POLICY", policy);
}
