/* A full-screen view that is redrawn, or in a pipe printed again and again. */
#ifndef AFFSHIM_CLI_LIVE_H
#define AFFSHIM_CLI_LIVE_H

#include "tools/cli/command.h"

enum live_request {
    LIVE_NOTHING,
    LIVE_REDRAW,
    LIVE_QUIT
};

/* Catches the signals that end or resize it, and takes over a terminal if `full_screen`. */
void live_begin(bool full_screen);
/* Gives the terminal back. It also runs at exit. */
void live_end(void);

/* What keys and signals have asked for since the last call. */
enum live_request live_poll(void);

/* Print a frame to this screen, then show it above a last line that tells the keys. */
struct screen live_frame_begin(const struct arguments *arguments);
void live_frame_show(struct screen *frame, const char *last_line);

#endif
