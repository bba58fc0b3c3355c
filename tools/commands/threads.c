#include "tools/views/threads.h"
#include "tools/cli/load.h"

static int threads_run(struct arguments *arguments)
{
    struct model *model = argument_trace(arguments);
    if (argument_given(arguments, "json")) {
        columns_write_line(stdout, &threads_columns, model);
    } else {
        struct screen screen = argument_screen(arguments, stdout);
        threads_print(&screen, model, argument_given(arguments, "all"));
        screen_close(&screen);
    }
    trace_warn_if_incomplete(model);
    model_free(model);
    return STATUS_OK;
}

const struct command threads_command = {
    .name = "threads",
    .operands = "[TRACE]",
    .summary = "Show the tree of processes and threads",
    .description = "Each row gives CPU time, time spent waiting for a CPU, the mask that held "
                   "longest and who set it, and the creator. A process's own row is its main "
                   "thread. A pool takes one row, as do alike workers and ranks: their times are "
                   "added up, and the first id stands for all. JSON is never folded.",
    .takes = TAKES_JSON | TAKES_COLOR | TAKES_FILTERS,
    .flags =
        (const struct flag[]){
            {.name = "all", .letter = 'a', .help = "Fold nothing: a row for each thread"},
            {0},
        },
    .examples =
        (const struct example[]){
            {"afftrace threads", "Which pools the job had, and which of them waited"},
            {"afftrace threads --all --pid 4242", "Every thread of one process and its children"},
            {0},
        },
    .results =
        (const struct columns *const[]){&threads_columns, &process_columns, &pool_columns, NULL},
    .run = threads_run,
};
