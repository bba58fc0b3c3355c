#include "tools/cli/load.h"
#include "tools/trace/locate.h"
#include "tools/views/listing.h"

static struct listing listing_read(struct arena *arena, const struct job_location *job)
{
    char buffer[2048];
    struct text error = text_over(buffer, sizeof buffer);
    struct model *model = model_load(job->directory, NULL, &error);
    if (!model)
        return (struct listing){
            .path = job->directory,
            .error = arena_string(arena, span_of(buffer)),
            .start_wall = (double)job->start_wall_ns / 1e9,
            .duration = -1,
            .size = -1,
            .used = -1,
        };
    struct report report = {.model = model};
    diagnosis_make(&report.diagnosis, model);
    struct listing listing = listing_of(arena, &report);
    diagnosis_free(&report.diagnosis);
    model_free(model);
    return listing;
}

static int list_run(struct arguments *arguments)
{
    char buffer[2048];
    struct text error = text_over(buffer, sizeof buffer);
    struct job_locations jobs;
    if (!trace_locate(&arguments->arena, arguments->operands[0], &jobs, &error))
        command_fail("%s", buffer);
    LIST(struct listing) listings = {0};
    list_each (job, &jobs) {
        progress_show((double)listings.count / (double)jobs.count);
        struct listing listing = listing_read(&arguments->arena, job);
        *list_add(&arguments->arena, &listings) = listing;
    }
    progress_show(1);

    struct table table = TABLE_OF(&listing_columns, &listings);
    table.whole_columns = 2;
    if (argument_given(arguments, "json")) {
        struct json json = {.file = stdout};
        table_write(&json, NULL, table);
        json_line_end(&json);
    } else {
        struct screen screen = argument_screen(arguments, stdout);
        table_print(&screen, table);
        screen_close(&screen);
    }
    return STATUS_OK;
}

const struct command list_command = {
    .name = "list",
    .operands = "[DIRECTORY]",
    .summary = "List the traces in a directory",
    .description = "Oldest first, each with its verdict, time, size and command. With --json, they "
                   "form one array.",
    .takes = TAKES_JSON | TAKES_COLOR,
    .examples =
        (const struct example[]){
            {"afftrace list", "The traces here"},
            {"afftrace list --json /scratch/traces | jq -r '.[] | select(.problem).trace'",
             "Those with a problem"},
            {0},
        },
    .results = (const struct columns *const[]){&listing_columns, NULL},
    .run = list_run,
};
