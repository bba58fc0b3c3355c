/* Showing variables to an OpenMP runtime that walks `environ` instead of calling getenv.
 *
 * loan  `environ` points at a changed copy, from the runtime's first question about CPUs, which
 *       comes just before its walk, until its next call that is known to come after */
#ifndef AFFSHIM_COUNTS_LOAN_H
#define AFFSHIM_COUNTS_LOAN_H

#include <stddef.h>

enum loan_term {
    LOAN_UNTIL_GETENV,     /* GNU's order */
    LOAN_UNTIL_MASK_QUERY, /* LLVM's and Intel's */
};

struct loan_item {
    const char *name;
    const char *value; /* NULL hides it */
};

void loan_begin(const struct loan_item *items, size_t count, enum loan_term term);
/* These three end only a loan that this thread began, at its term or as late as may be. */
void loan_after_getenv(void);
void loan_after_mask_query(void);
void loan_end_own(void);
void loan_end(void);

char **loan_real_environment(void);

#endif
