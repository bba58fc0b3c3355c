/* Who set a mask, and how to undo it. */
#ifndef AFFSHIM_FINDINGS_BINDING_H
#define AFFSHIM_FINDINGS_BINDING_H

#include "tools/findings/survey.h"

/* The strongest variable that makes this process's OpenMP pin its threads, or NULL. */
const struct variable *binding_variable(const struct process *process);

/* The CPUs that the process had before anything in it narrowed its mask. */
const struct cpuset *process_room(const struct survey *survey, const struct process *process);
/* Whether the mask leaves out some of the process's room. The binding may be NULL. */
bool binding_is_pin(const struct survey *survey, const struct process *process,
                    const struct binding *binding);

/* The pin that the main thread had halfway between these times, or NULL. A runtime may well put the
 * old mask back before the thread ends. */
const struct binding *process_main_pin(const struct survey *survey, const struct process *process,
                                       double from, double to);

/* An address that bindings with one root cause share. */
const void *binding_cause(const struct process *process, const struct binding *binding);

/* Sets the finding's cause to how this thread got its mask. */
void binding_blame(struct survey *survey, struct finding *finding, const struct thread *thread,
                   const struct binding *binding);
/* Advises how to be rid of it, by hand or through this policy. */
void binding_fix(struct survey *survey, struct finding *finding, const struct thread *thread,
                 const struct binding *binding, const char *policy);
/* Advises unsetting each variable that makes OpenMP pin. */
void binding_fix_variables(struct survey *survey, struct finding *finding,
                           const struct process *process);

#endif
