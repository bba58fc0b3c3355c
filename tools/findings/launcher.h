/* Speaking of a launch mask in the launcher's own terms. */
#ifndef AFFSHIM_FINDINGS_LAUNCHER_H
#define AFFSHIM_FINDINGS_LAUNCHER_H

#include "tools/findings/survey.h"

bool process_is_under_slurm(const struct process *process);
/* Sets the finding's cause to who gave this process its allowed CPUs. */
void launcher_blame(struct survey *survey, struct finding *finding, const struct process *process);
/* Advises the flags that give each rank this many CPUs. */
void launcher_fix(struct survey *survey, struct finding *finding, const struct process *process,
                  int cpus);

#endif
