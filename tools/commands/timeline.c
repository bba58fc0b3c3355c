#include "tools/views/timeline/timeline.h"
#include "tools/cli/load.h"
#include "tools/views/summary.h"

enum {
    MARKED_EVENTS_MAX = 200000,
    CHANGES_MAX = 5,
    LINES_BESIDE_ROWS = 16,
    ROWS_MIN = 8,
};

static void print_timeline(struct screen *screen, struct timeline *timeline, bool all)
{
    const struct model *model = timeline->model;
    int room = screen->height - LINES_BESIDE_ROWS;
    timeline->rows_max = all ? 0 : (size_t)(room > ROWS_MIN ? room : ROWS_MIN);
    screen_paragraph(screen, STYLE_BOLD, summary_sentence(&screen->arena, model), 0);
    screen_line_end(screen);
    if (model->sampled_s > 0) {
        timeline_build(&screen->arena, timeline);
        timeline_print(screen, timeline);
    } else {
        screen_paragraph(screen, STYLE_PLAIN,
                         "There are no samples to draw; 'afftrace report' says why.", 0);
    }
    timeline_print_changes(screen, model, all ? SIZE_MAX : CHANGES_MAX);
}

static int timeline_run(struct arguments *arguments)
{
    bool json = argument_given(arguments, "json");
    struct model_filter filter = argument_filter(arguments);
    filter.event_kinds = TIMELINE_EVENT_KINDS;
    filter.event_limit = json ? 0 : MARKED_EVENTS_MAX;
    struct model *model = trace_load(arguments->operands[0], &filter);
    struct timeline timeline = {.model = model,
                                .by = (enum timeline_by)argument_choice(arguments, "by", BY_CPU)};
    if (json) {
        timeline_build(&arguments->arena, &timeline);
        columns_write_line(stdout, &timeline_columns, &timeline);
    } else {
        struct screen screen = argument_screen(arguments, stdout);
        print_timeline(&screen, &timeline, argument_given(arguments, "all"));
        screen_close(&screen);
    }
    trace_warn_if_incomplete(model);
    model_free(model);
    return STATUS_OK;
}

const struct command timeline_command = {
    .name = "timeline",
    .operands = "[TRACE]",
    .summary = "Draw who ran where, over time",
    .description = "The picture fits the window. Alike CPUs, threads or processes share a row, "
                   "which shows their mean, and CPUs are grouped by host, node and core. A blank "
                   "means that nothing existed or was sampled. Marks below the rows show each "
                   "change of a mask or a thread count. JSON is never folded.",
    .takes = TAKES_JSON | TAKES_COLOR | TAKES_FILTERS,
    .flags =
        (const struct flag[]){
            {.name = "by",
             .value = "cpu|thread|process",
             .help = "What a row is; the default is cpu"},
            {.name = "all", .letter = 'a', .help = "Fold nothing"},
            {0},
        },
    .examples =
        (const struct example[]){
            {"afftrace timeline", "Which CPUs were busy, and where threads queued"},
            {"afftrace timeline --by thread --from 10s --to 12s", "Two seconds, thread by thread"},
            {0},
        },
    .results = (const struct columns *const[]){&timeline_columns, &lane_columns, NULL},
    .run = timeline_run,
};
