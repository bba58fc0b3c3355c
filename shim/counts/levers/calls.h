/* What the handlers of a library's redirects do with its lever. */
#ifndef AFFSHIM_COUNTS_LEVERS_CALLS_H
#define AFFSHIM_COUNTS_LEVERS_CALLS_H

#include "shim/counts/offers.h"

/* A call has come through the gate. Returns the lowered value, or 0. */
int offer_take_sample(struct offer *offer);
/* It is a step of the program's progress. */
void offer_count_step(struct offer *offer);
/* This thread is about to call a routine with so many multiplications, and may yield first. Returns
 * whether they are too many for a lowered count. */
bool offer_begin_call(struct offer *offer, uint64_t size);

/* Puts the normal value back, and keeps it from being lowered for a moment. */
void offer_restore(struct offer *offer, const char *reason);

#endif
