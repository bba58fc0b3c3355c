#include "tools/cli/report_show.h"

#include <string.h>

#include "tools/views/escape.h"
#include "tools/views/report.h"

const char *fail_on_choice_at(size_t index)
{
    return index ? finding_id_at(index - 1) : "problem";
}

void fail_on_check(struct arguments *arguments)
{
    argument_choices(arguments, "fail-on");
}

static int fail_on_status(struct arguments *arguments, const struct diagnosis *diagnosis)
{
    uint64_t chosen = argument_choices(arguments, "fail-on");
    if (chosen & 1 && diagnosis->verdict == VERDICT_PROBLEM)
        return STATUS_MATCHED;
    for (size_t at = 1; fail_on_choice_at(at); at++)
        list_each (finding, &diagnosis->findings)
            if (chosen >> at & 1 && strcmp(finding->id, fail_on_choice_at(at)) == 0)
                return STATUS_MATCHED;
    return chosen && diagnosis->verdict == VERDICT_UNKNOWN ? STATUS_TOO_THIN : STATUS_OK;
}

int report_show(struct arguments *arguments, FILE *file, const struct model *model)
{
    struct report report = {.model = model};
    diagnosis_make(&report.diagnosis, model);
    if (argument_given(arguments, "json")) {
        columns_write_line(file, &report_columns, &report);
    } else {
        struct screen screen = argument_screen(arguments, file);
        report_print(&screen, &report, argument_given(arguments, "all"));
        screen_line_end(&screen);
        screen_print(&screen, STYLE_DIM, "Trace: %s", escape_shell(&screen.arena, model->path));
        screen_line_end(&screen);
        screen_close(&screen);
    }
    int status = fail_on_status(arguments, &report.diagnosis);
    diagnosis_free(&report.diagnosis);
    return status;
}
