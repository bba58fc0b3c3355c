/* What to say of a job in which no rule found a problem. */
#ifndef AFFSHIM_FINDINGS_VERDICT_H
#define AFFSHIM_FINDINGS_VERDICT_H

#include "tools/findings/survey.h"

/* Why this host's trace is too thin to call healthy, or NULL. */
const char *verdict_doubt(struct survey *survey);
/* What the job did with its CPUs, and why that may have looked wrong. */
const char *verdict_reassurance(struct survey *survey);

#endif
