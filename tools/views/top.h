/* One frame of the live view. */
#ifndef AFFSHIM_VIEWS_TOP_H
#define AFFSHIM_VIEWS_TOP_H

#include "tools/views/report.h"

/* The findings, the CPUs and the threads, as far as they fit the screen's height. */
void top_print(struct screen *screen, const struct report *report);

#endif
