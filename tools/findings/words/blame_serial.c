/* Why work ran on one thread, from the code that was hot. */
#include "tools/findings/advice/advice.h"
#include "tools/findings/causes/cap.h"
#include "tools/findings/causes/code.h"
#include "tools/findings/causes/gpu.h"
#include "tools/findings/causes/peers.h"
#include "tools/findings/causes/pools.h"
#include "tools/findings/words/blame.h"
#include "tools/findings/words/places.h"
#include "tools/findings/words/words.h"
#include "tools/model/gpus.h"

static const char interpreter[] = "libpython3*:* python3*:* python:*";

static bool is_spreadable(const struct stack_time *time)
{
    return time_spreader(time);
}

static bool is_native(const struct stack_time *time)
{
    return stack_is_native(time->stack);
}

static bool is_users_native(const struct stack_time *time)
{
    return time->stack && time->stack->users && time->stack->users->kind == FRAME_NATIVE;
}

static bool is_in_own_region(const struct stack_time *time)
{
    const struct stack *stack = is_users_native(time) ? time->stack : NULL;
    while (stack && stack->frame != stack->users)
        stack = stack->caller;
    return stack && (stack_is_in_region(stack) ||
                     library_class(time->thread->origin->library) == CLASS_OPENMP);
}

static bool is_in_python(const struct stack_time *time)
{
    const struct stack *stack = time->stack;
    return stack && stack->has_python && !is_users_native(time) &&
           (!stack->inside || stack->inside->kind == FRAME_PYTHON ||
            frame_matches(stack->inside, "libc.so*:* libc-2*:* libm.so*:*"));
}

static bool is_hot(struct draft *draft, const char *patterns, double least)
{
    return evidence_share(draft->model, draft->evidence, patterns) >= least;
}

static const char *words_unshared(const struct evidence *evidence)
{
    const struct thread *lead = evidence->lead.thread;
    double others_s = 0;
    list_each (thread, &lead->process->threads)
        list_each (time, &(*thread)->stack_times)
            if (*thread != lead && time->stack && time->stack->users)
                others_s += time_steady_s(time);
    if (others_s < OTHER_STAGES * lead->cpu_s)
        return "no second thread worked beside it; why not, the trace does not show";
    return lead == process_main_runner(lead->process)
               ? "the main thread ran that code itself: its other threads get only other parts of "
                 "the work"
               : "that code ran on one thread at a time; why, the trace does not show";
}

static bool explain_torch(struct draft *draft, const struct process *process)
{
    const struct loaded_library *torch = process_runtime(process, RUNTIME_PYTORCH);
    if (!torch || !is_hot(draft, "*/torch/*:* libtorch*:* libc10*:*", SMALL_OPERATIONS_SHARE))
        return false;
    draft->finding.cause.library = torch->library->name;
    if (!process_library(process, CLASS_OPENMP) && !process_pool(process, torch->library)) {
        draft->finding.cause.text = "this build of PyTorch has loaded no threading runtime, so "
                                    "set_num_threads changes nothing";
        advise(draft, ADVICE_TORCH_BUILD);
    } else if (evidence_share_of(draft->evidence, is_spreadable) >= KERNEL_SHARE) {
        draft->finding.cause.text = "PyTorch ran those operations on one thread: they have no "
                                    "parallel version, or are too small to split";
        advise(draft, ADVICE_TORCH_BATCHES);
    } else {
        draft->finding.cause.text =
            say(draft, "PyTorch %s: the time goes to Python, or to operations %stoo small to split",
                process_team(process) ? "has a pool, but hardly uses it" : "started no pool",
                process_team(process) ? "" : "that are likely ");
        advise(draft, ADVICE_TORCH_BATCHES);
    }
    return true;
}

/* One thread is all that it takes to issue a GPU's work. */
static bool explain_gpu_work(struct draft *draft, const struct process *process)
{
    double busy = evidence_gpu_busy(draft->usage, draft->evidence, process);
    if (busy < GPU_IN_USE || evidence_share_of(draft->evidence, is_spreadable) >= KERNEL_SHARE ||
        !is_hot(draft, "*-packages/torch/*:* libtorch*:* libc10*:* *-packages/cupy*:* libcuda*:*",
                HOT_SHARE))
        return false;
    if (busy >= GPU_KEPT_BUSY) {
        draft->finding.cause.text =
            say(draft,
                process_shares_gpu(process)
                    ? "a GPU was %d%% busy meanwhile, perhaps with other programs' work too, so "
                      "more cores will likely not help"
                    : "it kept the GPU %d%% busy meanwhile, so more cores will not help",
                percent(busy, 1));
        advise(draft, process_shares_gpu(process) ? ADVICE_SHARED_GPU : ADVICE_ASLEEP_ON_GPU);
        return true;
    }
    draft->finding.cause.text =
        say(draft,
            "the GPU was only %d%% busy meanwhile: likely each operation takes longer to "
            "issue than to run, and more cores will not help",
            percent(busy, 1));
    advise(draft, process_runtime(process, RUNTIME_PYTORCH) ? ADVICE_TORCH_LAUNCHES
                                                            : ADVICE_FEWER_LAUNCHES);
    return true;
}

/* On a GPU, PyTorch runs backward() on a thread of its own, and the caller waits. */
static bool has_autograd_thread(const struct evidence *evidence)
{
    list_each (thread, &evidence->threads)
        if (span_matches(span_of((*thread)->name), span_of("pt_autograd*")))
            return true;
    return false;
}

/* A script that ends by an exec leaves the program the children that it had. */
static bool had_children(const struct process *process, const struct evidence *evidence)
{
    list_each (child, &process->children)
        if ((*child)->end - (*child)->start >= STEP_S || (*child)->start > evidence->from + STEP_S)
            return true;
    return false;
}

static void explain_native(struct draft *draft, const struct process *process,
                           const struct place_cost *hot)
{
    bool has_openmp = process_library(process, CLASS_OPENMP);
    if ((!has_openmp && blame_ignored_directive(draft, hot->stack)) || blame_pipeline(draft))
        return;
    if (process->threads.count == 1 && !had_children(process, draft->evidence))
        draft->finding.cause.text = say(draft, "%s started no other thread%s",
                                        process->name ? process->name : "the program",
                                        has_openmp ? ", and that code is in no OpenMP region" : "");
    else
        draft->finding.cause.text = has_openmp ? "that code was not seen in any OpenMP region"
                                               : words_unshared(draft->evidence);
    advise(draft, has_openmp ? ADVICE_ADD_REGION : ADVICE_ADD_THREADS);
}

/* No row of frameworks.def knows this code. */
static void explain_unknown(struct draft *draft, const struct place_cost *hot)
{
    const struct evidence *evidence = draft->evidence;
    const struct thread *thread = evidence->lead.thread;
    const struct profile_entry *main = thread_main_library(thread, false);
    bool is_seen = main || evidence_share_of(evidence, is_native) > 0;
    bool has_python = evidence_share_of(evidence, is_in_python) >= HOT_SHARE;
    if (evidence_share_of(evidence, is_users_native) >= HOT_SHARE &&
        !(hot->stack && hot->stack->has_python)) {
        explain_native(draft, thread->process, hot);
    } else if (is_hot(draft, interpreter, HOT_SHARE) && (has_python || !draft->host->has_stacks)) {
        draft->finding.cause.text = "the time goes to Python code, which uses one core";
        advise(draft, ADVICE_SPLIT_PYTHON);
    } else if (main && library_class(main->library) == CLASS_FRAMEWORK &&
               runtime_info(main->library->runtime)->option) {
        draft->finding.cause.text =
            say(draft, "%s ran on one thread: it was told to, or cannot split that work",
                library_title(main->library));
        fix_by_hand(draft, words_fill(draft, runtime_info(main->library->runtime)->option,
                                      draft->host->budget));
    } else {
        draft->finding.cause.text =
            is_seen ? "that code used one CPU at a time; whether it can use more, the trace does "
                      "not show"
                    : "which library's code it ran, the trace does not show. " CONFIRM_BY_PROFILE;
        advise(draft,
               hot->stack && hot->stack->has_python ? ADVICE_SPLIT_CALLS : ADVICE_SPLIT_WORK);
    }
    const struct variable *cap = is_seen ? NULL : process_cap_variable(thread->process);
    if (cap)
        fix_remark(draft, say(draft, "%s may hold it to one thread", words_variable(draft, cap)));
    /* Its code belongs to no file, so only stacks can tell that it was Numba's. */
    if (process_runtime(thread->process, RUNTIME_NUMBA) &&
        evidence_share_of(evidence, is_native) == 0 &&
        !(main && library_class(main->library) == CLASS_INTERPRETER))
        advise(draft, ADVICE_NUMBA_MAYBE);
}

/* A count of one may be the cause too, where the samples could not prove it. */
static void remark_on_count(struct draft *draft, const struct thread *thread)
{
    const struct profile_entry *numeric = thread_main_library(thread, true);
    const struct loaded_library *loaded =
        numeric && numeric->library ? process_runtime(thread->process, numeric->library->runtime)
                                    : NULL;
    if (!loaded ||
        !is_hot(draft, say(draft, "%s:*", numeric->library->name), SMALL_OPERATIONS_SHARE))
        return;
    struct count count = count_explain(draft->usage, thread->process, loaded->library);
    if (count.threads == 1 && count.source == COUNT_VARIABLE)
        fix_remark(draft,
                   say(draft, "%s also holds %s to one thread: `afftrace tune` tries more",
                       words_variable(draft, count.variable), library_title(loaded->library)));
}

static bool teammate_wakes(const struct model *model, const struct thread *lead)
{
    list_each (thread, &lead->process->threads)
        if (*thread != lead && !(*thread)->is_main &&
            library_class((*thread)->origin->library) == CLASS_OPENMP &&
            thread_keeps_waking(model, *thread))
            return true;
    return false;
}

void blame_serial(struct draft *draft, const struct place_cost *hot, bool is_one_thread)
{
    const struct thread *thread = draft->evidence->lead.thread;
    bool is_in_region = evidence_share_of(draft->evidence, is_in_own_region) >= HOT_SHARE;
    bool is_team = is_in_region && !is_one_thread && thread->process->role != ROLE_WORKER;
    /* Those who wait for such a thread may well have given it all their tasks at once. */
    bool is_dispatcher = is_hot(draft, ONE_THREAD_SERVERS " " FUTURE_CALLBACKS, HOT_SHARE);
    bool is_python = evidence_share_of(draft->evidence, is_in_python) >= HOT_SHARE &&
                     is_hot(draft, interpreter, HOT_SHARE);
    bool has_autograd = has_autograd_thread(draft->evidence);
    if (explain_gpu_work(draft, thread->process) || blame_called_task(draft, hot->stack) ||
        (!is_team && !is_dispatcher && !has_autograd &&
         blame_waiting(draft, is_one_thread, is_python)))
        return;
    if (is_in_region && is_one_thread && teammate_wakes(draft->model, thread)) {
        draft->finding.cause.text =
            "that code is in an OpenMP parallel region whose other threads get next to no work: "
            "likely one iteration is much longer than the rest";
        advise(draft, ADVICE_WIDEN_REGION);
        return;
    }
    if (is_in_region) {
        draft->finding.cause.text =
            is_one_thread ? "that code is in an OpenMP parallel region, but one thread ran it"
                          : "that code is in an OpenMP parallel region, but mostly one thread had "
                            "work at a time: likely one iteration is much longer than the rest";
        advise(draft, is_one_thread ? ADVICE_CHECK_REGION : ADVICE_WIDEN_REGION);
        return;
    }
    if (blame_goroutines(draft, hot->stack) || blame_idle_workers(draft) ||
        (!thread->is_main && !is_dispatcher && !has_autograd && blame_pipeline(draft)))
        return;
    if (!advise_hot_code(draft, draft->host->budget) && !explain_torch(draft, thread->process))
        explain_unknown(draft, hot);
    /* A row for a whole language has advice, but knows no cause. */
    if (!draft->finding.cause.text && !blame_pipeline(draft))
        draft->finding.cause.text = words_unshared(draft->evidence);
    if (is_hot(draft, "_dispatcher.*:*", HOT_SHARE) &&
        process_runtime(thread->process, RUNTIME_NUMBA) &&
        !process_runtime(thread->process, RUNTIME_NUMBA_POOL))
        draft->finding.cause.text =
            "Numba compiled that code but never started a pool, so prange runs as a plain range";
    remark_on_count(draft, thread);
}
