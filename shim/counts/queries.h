/* Answering "how many CPUs are there?", and recording who asked. */
#ifndef AFFSHIM_COUNTS_QUERIES_H
#define AFFSHIM_COUNTS_QUERIES_H

#include "affshim/trace.h"

#include <stdbool.h>

int query_answer_count(enum route route, const void *caller, int actual, bool may_lower);

#endif
