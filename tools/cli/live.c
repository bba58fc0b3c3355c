#include "tools/cli/live.h"

#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <termios.h>
#include <unistd.h>

/* The other screen, no cursor, and no wrapping at the right edge. */
#define TERMINAL_TAKE "\033[?1049h\033[?25l\033[?7l"
#define TERMINAL_GIVE_BACK "\033[?7h\033[?25h\033[?1049l"
#define LINE_BEGIN "\033[%d;1H\033[K"

static volatile sig_atomic_t wants_quit, wants_redraw, wants_stop;
static bool on_screen, reads_keys;
static struct termios modes_before;
static char *frame_text;
static size_t frame_length;

static void note_signal(int number)
{
    if (number == SIGWINCH || number == SIGCONT)
        wants_redraw = 1;
    else if (number == SIGTSTP)
        wants_stop = 1;
    else
        wants_quit = 1;
}

static void take_terminal(void)
{
    on_screen = true;
    reads_keys =
        tcgetpgrp(STDIN_FILENO) == getpgrp() && tcgetattr(STDIN_FILENO, &modes_before) == 0;
    if (reads_keys) {
        struct termios modes = modes_before;
        modes.c_lflag &= ~(tcflag_t)(ICANON | ECHO);
        modes.c_cc[VMIN] = 1;
        tcsetattr(STDIN_FILENO, TCSANOW, &modes);
    }
    fputs(TERMINAL_TAKE, stdout);
}

void live_begin(bool full_screen)
{
    static const int numbers[] = {SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGWINCH, SIGCONT, SIGTSTP};
    struct sigaction action = {.sa_handler = note_signal, .sa_flags = SA_RESTART};
    for (size_t at = 0; at < ARRAY_LENGTH(numbers); at++)
        if (signal(numbers[at], SIG_IGN) != SIG_IGN)
            sigaction(numbers[at], &action, NULL);
    if (full_screen) {
        setvbuf(stdout, NULL, _IOFBF, BUFSIZ);
        atexit(live_end);
        take_terminal();
    }
}

void live_end(void)
{
    if (on_screen)
        fputs(TERMINAL_GIVE_BACK, stdout);
    fflush(stdout);
    if (reads_keys)
        tcsetattr(STDIN_FILENO, TCSAFLUSH, &modes_before);
    on_screen = reads_keys = false;
}

static void stop_until_continued(void)
{
    bool was_on_screen = on_screen;
    wants_stop = 0;
    live_end();
    raise(SIGSTOP);
    if (was_on_screen)
        take_terminal();
}

enum live_request live_poll(void)
{
    struct pollfd keys = {.fd = STDIN_FILENO, .events = POLLIN};
    while (reads_keys && !wants_quit && poll(&keys, 1, 0) == 1) {
        char key;
        wants_quit = read(STDIN_FILENO, &key, 1) != 1 || key == 'q' || key == 'Q';
        wants_redraw = 1;
    }
    if (wants_stop)
        stop_until_continued();
    bool redraw = wants_redraw && on_screen;
    wants_redraw = 0;
    return wants_quit || ferror(stdout) ? LIVE_QUIT : redraw ? LIVE_REDRAW : LIVE_NOTHING;
}

struct screen live_frame_begin(const struct arguments *arguments)
{
    struct screen frame = argument_screen(arguments, stdout);
    if (!on_screen)
        return frame;
    frame.height--;
    frame.file = open_memstream(&frame_text, &frame_length);
    if (!frame.file)
        command_fail("out of memory");
    return frame;
}

void live_frame_show(struct screen *frame, const char *last_line)
{
    screen_line_end(frame);
    screen_close(frame);
    if (!on_screen)
        return;
    fclose(frame->file);
    struct span rest = {frame_text, frame_length};
    for (int line = 1; line <= frame->height; line++) {
        struct span text = span_take(&rest, '\n');
        printf(LINE_BEGIN "%.*s", line, (int)text.length, text.start);
    }
    free(frame_text);
    printf(LINE_BEGIN "%s", frame->height + 1, last_line);
    fflush(stdout);
}
