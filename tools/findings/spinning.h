/* Telling waiting from work, and how to make a pool sleep instead. */
#ifndef AFFSHIM_FINDINGS_SPINNING_H
#define AFFSHIM_FINDINGS_SPINNING_H

#include "tools/findings/survey.h"

#define CONFIRM_BY_PROFILE "Run with AFFSHIM_PROFILE=1 to confirm"

/* Sets the `spin` of loads that wait without a spin instruction, or that no profile covers. */
void spinning_infer(struct squad *squad);

/* The variable that tells this process's OpenMP never to sleep, or NULL. */
const struct variable *spinning_variable(const struct process *process);

/* Adds the variables that make this runtime's idle threads sleep to the fix. */
void spinning_fix(struct survey *survey, struct finding *finding, const struct process *process,
                  const struct library *pool);

#endif
