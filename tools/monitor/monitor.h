/* The monitor: it samples a job into its trace and steers its masks, until the job ends. */
#ifndef AFFSHIM_MONITOR_MONITOR_H
#define AFFSHIM_MONITOR_MONITOR_H

#include <stdbool.h>
#include <stdint.h>

/* The job must have been joined or made. With a pid it watches that process's tree, with no shim.
 */
struct monitor *monitor_begin(int attached_pid);
/* Goes on for that long, or until a signal handler runs. False once the job has ended. */
bool monitor_run(struct monitor *monitor, uint64_t duration_ns);
/* Ends the current window early, so that the trace is up to date. */
void monitor_flush(struct monitor *monitor);
/* Releases the policy's pins and frees the monitor. The trace stays open. */
void monitor_end(struct monitor *monitor);

#endif
