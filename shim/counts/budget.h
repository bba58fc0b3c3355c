/* The budget: how many threads can usefully run. */
#ifndef AFFSHIM_COUNTS_BUDGET_H
#define AFFSHIM_COUNTS_BUDGET_H

/* The allowed cores, capped by the quota, or else AFFSHIM_BUDGET; for a rank, its part of that
 * beside the other ranks on this host. At least 1. */
int budget_of_rank(void);

#endif
