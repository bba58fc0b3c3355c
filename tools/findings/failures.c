#include "tools/findings/failures.h"

#include <errno.h>

#include "tools/findings/binding.h"
#include "tools/findings/words.h"

#define SOON_S 2.0

bool failure_is_a_pin(const struct process *process, const struct failure *failure)
{
    /* Runtimes probe the size of the kernel's mask with calls that they expect to fail. */
    if (failure->operation == FAILED_AFFINITY)
        return failure->error != EFAULT && failure->error != ESRCH && failure->requested &&
               !cpuset_is_empty(failure->requested);
    if (failure->operation != FAILED_THREAD || failure->error != EINVAL)
        return false;
    list_each (other, &process->failures)
        if (other->operation == FAILED_AFFINITY && other->error == EINVAL)
            return true;
    return binding_variable(process) != NULL;
}

struct finding *failures_report(struct survey *survey,
                                bool (*matches)(const struct process *, const struct failure *),
                                struct refusal *refusal)
{
    struct finding *finding = NULL;
    *refusal = (struct refusal){0};
    list_each (each, &survey->host->processes) {
        const struct process *process = *each;
        list_each (failure, &process->failures) {
            if (!matches(process, failure))
                continue;
            bool was_fatal = process->ended && process->wait_status > 0 &&
                             process->end - failure->first_time < SOON_S;
            if (!finding || (was_fatal && !refusal->was_fatal))
                *refusal = (struct refusal){process, failure, refusal->calls, was_fatal};
            refusal->calls += failure->calls;
            finding = finding ? finding : finding_add(survey, SEVERITY_NOTE);
            finding_add_thread(survey, finding, process->threads.items[0]);
        }
    }
    if (!finding)
        return NULL;
    finding->from = refusal->failure->first_time;
    finding->severity = refusal->was_fatal ? SEVERITY_PROBLEM : SEVERITY_NOTE;
    finding->lost_s = refusal->was_fatal ? survey->model->duration : 0;
    finding->evidence = say(survey, "%s failed with \"%s\", first at %s%s",
                            words_count(survey, (double)refusal->calls, "call"),
                            strerror(refusal->failure->error), words_time(survey, finding->from),
                            refusal->was_fatal ? ", and then the process failed" : "");
    finding_blame_origin(finding, refusal->failure->origin);
    return finding;
}
