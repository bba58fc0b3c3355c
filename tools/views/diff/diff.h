/* Two runs side by side.
 *
 * fact  one thing known of a run, such as its quota or a variable, with its value in each */
#ifndef AFFSHIM_VIEWS_DIFF_DIFF_H
#define AFFSHIM_VIEWS_DIFF_DIFF_H

#include "tools/views/listing.h"

enum section {
    SECTION_RESULT,
    SECTION_FINDINGS,
    SECTION_SETTINGS,
    SECTION_MACHINE,
    SECTION_LIMITS,
    SECTION_RUNTIMES,
    SECTION_COUNT
};

struct fact {
    enum section section;
    const char *name;
    struct value values[2]; /* absent where a run has no such thing */
};

struct diff {
    struct arena *arena;
    const struct report *reports[2];
    struct listing listings[2];
    LIST(struct fact) facts; /* all results and findings, and whatever else differs */
};

extern const struct columns diff_columns, fact_columns;

struct diff diff_of(struct arena *arena, const struct report *a, const struct report *b);
void diff_print(struct screen *screen, const struct diff *diff);

#endif
