#include "tools/views/top.h"

#include "tools/views/summary.h"
#include "tools/views/timeline/timeline.h"

enum {
    LINES_PER_FINDING = 20,
    LINES_BESIDE_ROWS = 4, /* a gap, the axis, a last row's remark and the key */
    GAPS_MAX = 2,
};

static void print_lanes(struct screen *screen, const struct model *model, enum timeline_by by,
                        int lines)
{
    if (lines <= LINES_BESIDE_ROWS)
        return;
    struct timeline timeline = {
        .model = model, .by = by, .rows_max = (size_t)(lines - LINES_BESIDE_ROWS)};
    timeline_build(&screen->arena, &timeline);
    screen_line_end(screen);
    timeline_print(screen, &timeline);
}

void top_print(struct screen *screen, const struct report *report)
{
    const struct model *model = report->model;
    screen_paragraph(screen, STYLE_BOLD, summary_sentence(&screen->arena, model), 0);
    report_print_findings(screen, report, (size_t)(screen->height / LINES_PER_FINDING));
    if (!model->complete)
        report_print_gaps(screen, model, GAPS_MAX);
    if (model->sampled_s <= 0)
        return;
    int room = screen->height - screen->line;
    print_lanes(screen, model, BY_CPU, room > 4 * LINES_BESIDE_ROWS ? room / 2 : room);
    print_lanes(screen, model, BY_THREAD, screen->height - screen->line);
}
