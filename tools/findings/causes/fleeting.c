#include "tools/findings/causes/fleeting.h"

#include <math.h>

#include "shim/common/base/cmdline.h"
#include "tools/findings/thresholds.h"

bool process_is_fleeting(const struct process *process)
{
    /* A fork starts in the kernel, so the rest of its time is work. */
    if (!process->has_execed && process->cpu_s - 2 * process->system_s > FLEETING_FORK_S)
        return false;
    double life_s = process->end - process->start;
    bool is_jvm = process->threads.count && !process_main_runner(process)->is_main;
    const struct process *parent = process->parent;
    double run_s = fmin(life_s, process->cpu_s);
    if (!parent || !process->ended || life_s >= LASTING_S)
        return false;
    if (is_jvm || process->role == ROLE_WORKER || process_library(process, CLASS_INTERPRETER) ||
        process_library(parent, CLASS_INTERPRETER))
        return run_s < (is_jvm ? FLEETING_JVM_S : FLEETING_S);
    return run_s < FLEETING_COMMAND_S &&
           (!parent->program || !program_runs_commands(parent->program) ||
            process_is_fleeting(parent));
}

/* A forked worker's stack goes on into its parent's code. */
static bool is_before_own_code(const struct stack *stack)
{
    while (stack && stack->purpose != PURPOSE_SPAWN && !stack->frame->is_users)
        stack = stack->caller;
    return stack && stack->purpose == PURPOSE_SPAWN;
}

bool is_startup_or_fleeting(const struct stack_time *time)
{
    const struct thread *thread = time->thread;
    if (stack_is_startup(time->stack))
        return true;
    if (process_is_fleeting(thread->process))
        return !time->stack || is_before_own_code(time->stack);
    if (time->stack || thread->is_main || !thread->ended)
        return false;
    double most_s =
        process_runtime(thread->process, RUNTIME_JVM) ? FLEETING_JVM_THREAD_S : FLEETING_THREAD_S;
    return thread->cpu_s < most_s * fmax(thread->folded, 1);
}

bool fleeting_processes_work(const struct host *host)
{
    double all_s = 0, work_s = 0, starting_s = 0;
    list_each (thread, &host->threads) {
        if (!process_is_fleeting((*thread)->process))
            continue;
        all_s += (*thread)->cpu_s;
        list_each (time, &(*thread)->stack_times)
            if (time->stack)
                *(is_startup_or_fleeting(time) ? &starting_s : &work_s) += time->cpu_s;
    }
    return work_s > fmax(starting_s, FLEETING_WORK * all_s);
}
