/* A job's processes and threads. */
#ifndef AFFSHIM_VIEWS_THREADS_H
#define AFFSHIM_VIEWS_THREADS_H

#include "tools/model/model.h"
#include "tools/views/columns.h"

/* The rows of these are a model, a process, a pool and a thread. */
extern const struct columns threads_columns, process_columns, pool_columns, thread_columns;

/* Every thread of a model, as an array. */
nested_writer threads_write;

/* The tree, with alike threads and processes in one row unless `all`. */
void threads_print(struct screen *screen, const struct model *model, bool all);

#endif
