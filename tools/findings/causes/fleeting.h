/* Processes and threads that are too short-lived to be sampled, and whether their time is start-up.
 */
#ifndef AFFSHIM_FINDINGS_CAUSES_FLEETING_H
#define AFFSHIM_FINDINGS_CAUSES_FLEETING_H

#include "tools/findings/causes/pools.h"

/* One this short does little but start and end, and is seldom sampled. The commands of make or a
 * shell are the work itself. */
bool process_is_fleeting(const struct process *process);
bool is_startup_or_fleeting(const struct stack_time *time);
/* Many of them have no sample. Where the others were seen at work, those worked too. */
bool fleeting_processes_work(const struct host *host);

#endif
