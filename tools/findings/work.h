/* What kind of code a thread is running, and whether more threads could share it. */
#ifndef AFFSHIM_FINDINGS_WORK_H
#define AFFSHIM_FINDINGS_WORK_H

#include "tools/findings/survey.h"

/* A thread that works for this much of the time is as good as always working. */
#define FULL_WORK 0.7

struct work {
    const struct library *runtime; /* that could spread it over threads; NULL where none could */
    bool is_proven;                /* the thread was seen in that runtime, or beside its pool */
    int threads;                   /* that are working in the squad */
    const struct load *lead;
};

struct work squad_work(const struct squad *squad);

#endif
