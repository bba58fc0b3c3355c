/* Making one finding of those that share a cause on several hosts, and saying which ranks have it.
 */
#ifndef AFFSHIM_FINDINGS_FOLD_H
#define AFFSHIM_FINDINGS_FOLD_H

#include "tools/findings/findings.h"

/* The findings come sorted, and the first of each kind lends its words to the rest. */
void findings_fold(struct diagnosis *diagnosis, const struct model *model);

#endif
