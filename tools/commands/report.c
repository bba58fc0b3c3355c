#include "tools/views/report.h"
#include "tools/cli/load.h"
#include "tools/cli/report_show.h"
#include "tools/views/threads.h"

static int report_run(struct arguments *arguments)
{
    fail_on_check(arguments);
    struct model *model = argument_trace(arguments);
    int status = report_show(arguments, stdout, model);
    model_free(model);
    return status;
}

const struct command report_command = {
    .name = "report",
    .operands = "[TRACE]",
    .summary = "Say what happened, why, and the fix (the default command)",
    .description = "The verdict comes first, then the findings by cost, each with its evidence, "
                   "cause and fix. A finding is a problem only where the trace shows lost time, a "
                   "hang or a failure; otherwise it is a note. Then come what the trace lacks, "
                   "what a policy did, and a small timeline.",
    .takes = TAKES_JSON | TAKES_COLOR | TAKES_FILTERS,
    .flags =
        (const struct flag[]){
            FAIL_ON_FLAG,
            WHOLE_REPORT_FLAG,
            {0},
        },
    .examples =
        (const struct example[]){
            {"afftrace", "Report on the newest trace here"},
            {"afftrace report --last 5m /scratch/traces", "Judge only the last five minutes"},
            {"afftrace report --fail-on problem", "Fail a CI job that lost time"},
            {0},
        },
    .results = (const struct columns *const[]){&report_columns, &host_columns, &finding_columns,
                                               &cause_columns, &fix_columns, &rewrite_columns,
                                               &thread_columns, NULL},
    .run = report_run,
};
