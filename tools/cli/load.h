/* Reading the trace that a command line names. */
#ifndef AFFSHIM_CLI_LOAD_H
#define AFFSHIM_CLI_LOAD_H

#include "tools/cli/command.h"
#include "tools/model/model.h"

/* --pid, --from, --to and --last, with progress on a terminal. Exits on a bad value. */
struct model_filter argument_filter(const struct arguments *arguments);

/* model_load(), which exits with the reason where there is nothing to read. */
struct model *trace_load(const char *path, const struct model_filter *filter);

/* The same for the command's TRACE and filters, without events. */
struct model *argument_trace(const struct arguments *arguments);
/* One line on stderr, for views that do not themselves say what is missing. */
void trace_warn_if_incomplete(const struct model *model);

/* Shows on a terminal how far work has got, once it has taken a second. 1 ends it. */
void progress_show_as(const char *verb, double fraction);
/* The same for "reading". */
void progress_show(double fraction);

#endif
