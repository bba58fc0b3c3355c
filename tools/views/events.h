/* The recorded calls, one a row. */
#ifndef AFFSHIM_VIEWS_EVENTS_H
#define AFFSHIM_VIEWS_EVENTS_H

#include "tools/model/model.h"
#include "tools/views/columns.h"

#define EVERY_EVENT_KIND ((1U << EVENT_KIND_COUNT) - 1)

extern const struct columns event_columns;

/* What happened, without the kind, the time or the caller: "CPUs 0-3 for thread 42". */
const char *event_words(struct arena *arena, const struct event *event);

#endif
