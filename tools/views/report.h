/* The report: what happened, why, and the fix. */
#ifndef AFFSHIM_VIEWS_REPORT_H
#define AFFSHIM_VIEWS_REPORT_H

#include "tools/findings/findings.h"
#include "tools/views/columns.h"

struct report {
    const struct model *model;
    struct diagnosis diagnosis;
};

/* A cause's and a fix's row is its finding. */
extern const struct columns report_columns, host_columns, finding_columns, cause_columns,
    fix_columns, rewrite_columns;

/* Unless `all`, long lists are shortened to keep to a screen. */
void report_print(struct screen *screen, const struct report *report, bool all);
/* The verdict and the findings; those after the first `detailed` take one line each. */
void report_print_findings(struct screen *screen, const struct report *report, size_t detailed);
/* What the trace lacks, in at most that many sentences. */
void report_print_gaps(struct screen *screen, const struct model *model, size_t most);

#endif
