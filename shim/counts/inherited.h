/* Pools that a forked child inherits, already sized for its parent. */
#ifndef AFFSHIM_COUNTS_INHERITED_H
#define AFFSHIM_COUNTS_INHERITED_H

/* Lowers them to the child's limit. It never raises one: GNU OpenMP would hang. */
void inherited_pools_lower(void);

#endif
