/* Lanes as text. */
#include <math.h>
#include <string.h>

#include "tools/util/phrases.h"
#include "tools/views/timeline/lanes.h"

enum {
    LABEL_WIDTH_MIN = 10,
    GAP = 2,
    TICK_SPACING_MIN = 9,
};

enum glyph {
    GLYPH_IDLE = 0, /* then a glyph for each eighth */
    GLYPH_FULL = 8,
    GLYPH_QUEUED,
    GLYPH_OTHERS,
    GLYPH_NONE,
};

#define GLYPHS_OF_PARTS ((1U << GLYPH_FULL) - 2)

static const char *const glyphs[2][GLYPH_NONE + 1] = {
    {".", "_", "_", "-", "-", "=", "=", "#", "#", "Q", "o", " "},
    {"·", "▁", "▂", "▃", "▄", "▅", "▆", "▇", "█", "▓", "░", " "},
};

static const struct {
    const char *label;
    uint32_t kinds;
} mark_rows[] = {
    {"mask set", 1U << EVENT_SET_AFFINITY | 1U << EVENT_MASK_CHANGE},
    {"count set", 1U << EVENT_SET_THREADS},
    {"policy", 1U << EVENT_PLACEMENT},
};

struct canvas {
    struct screen *screen;
    const struct timeline *timeline;
    int label_width, bar_width, note_width;
    unsigned glyphs_used;
};

static int clamp(int value, int least, int most)
{
    return value < least ? least : value > most ? most : value;
}

static const char *label_within(struct screen *screen, const struct lane *lane, int width)
{
    bool fits = screen_measure(screen, lane->label) + (lane->heading ? GAP : 0) <= width;
    return fits || !lane->short_label ? lane->label : lane->short_label;
}

static void canvas_measure(struct canvas *canvas)
{
    struct screen *screen = canvas->screen;
    int width = canvas->timeline->brief ? screen_prose_width(screen) : screen->width;
    int label_max = width * 3 / 10;
    int label = 0;
    int note = 0;
    list_each (lane, &canvas->timeline->lanes) {
        const char *text = label_within(screen, lane, label_max);
        label = clamp(screen_measure(screen, text) + (lane->heading ? GAP : 0), label, width);
        note = clamp(screen_measure(screen, lane->note), note, width);
    }
    canvas->label_width = clamp(label, LABEL_WIDTH_MIN, label_max);
    canvas->note_width = clamp(note, 0, width * 6 / 10 - canvas->label_width);
    canvas->bar_width = width - canvas->label_width - canvas->note_width - (note ? 2 : 1) * GAP;
}

static double tick_step(double least)
{
    static const double steps[] = {0.001, 0.002, 0.005, 0.01, 0.02, 0.05,  0.1,   0.2,  0.5,
                                   1,     2,     5,     10,   15,   30,    60,    120,  300,
                                   600,   900,   1800,  3600, 7200, 10800, 21600, 43200};
    for (size_t at = 0; at < ARRAY_LENGTH(steps); at++)
        if (steps[at] >= least)
            return steps[at];
    return ceil(least / 86400) * 86400;
}

/* "0s", "2.5s", "2m10s", "1h": as --from takes them. */
static const char *tick_words(struct arena *arena, double time)
{
    static const struct {
        double seconds;
        const char *name;
    } units[] = {{86400, "d"}, {3600, "h"}, {60, "m"}};
    const char *words = "";
    for (size_t at = 0; at < ARRAY_LENGTH(units); at++) {
        double whole = floor(time / units[at].seconds);
        if (whole > 0)
            words = arena_format(arena, "%s%.0f%s", words, whole, units[at].name);
        time -= whole * units[at].seconds;
    }
    return time > 0 || !*words ? arena_format(arena, "%s%.5gs", words, time) : words;
}

static int column_of(const struct canvas *canvas, double time)
{
    const struct model *model = canvas->timeline->model;
    double part = model->to > model->from ? (time - model->from) / (model->to - model->from) : 0;
    return clamp((int)(fmin(fmax(part, 0), 1) * canvas->bar_width), 0, canvas->bar_width - 1);
}

static void draw_axis(const struct canvas *canvas)
{
    struct screen *screen = canvas->screen;
    const struct model *model = canvas->timeline->model;
    double step = tick_step((model->to - model->from) * TICK_SPACING_MIN / canvas->bar_width);
    for (int tick = 0; tick < canvas->bar_width; tick++) {
        double time = (ceil(model->from / step) + tick) * step;
        const char *words = tick_words(&screen->arena, time);
        int column = canvas->label_width + GAP + column_of(canvas, time);
        if (time > model->to || column + (int)strlen(words) > screen->width)
            break;
        if (column > screen->column) {
            screen_pad(screen, column);
            screen_print(screen, STYLE_DIM, "%s", words);
        }
    }
    screen_line_end(screen);
}

static enum glyph glyph_of(struct cell cell, float full_load)
{
    if (cell_is_queued(cell))
        return GLYPH_QUEUED;
    if (cell.others >= 0.5F && cell.run < 0.25F)
        return GLYPH_OTHERS;
    if (cell.run < 0.02F)
        return cell.alive > 0 ? GLYPH_IDLE : GLYPH_NONE;
    return (enum glyph)clamp((int)lroundf(fminf(cell.run / full_load, 1) * GLYPH_FULL), 1,
                             GLYPH_FULL);
}

static void draw_glyph(const struct canvas *canvas, enum glyph glyph)
{
    enum style style = glyph == GLYPH_QUEUED          ? STYLE_PROBLEM
                       : glyph && glyph <= GLYPH_FULL ? STYLE_LOAD
                                                      : STYLE_DIM;
    screen_print(canvas->screen, style, "%s", glyphs[canvas->screen->blocks][glyph]);
}

static void draw_label(const struct canvas *canvas, enum style style, const char *label, int indent)
{
    screen_pad(canvas->screen, indent);
    screen_cut(canvas->screen, style, label, canvas->label_width - indent);
    screen_pad(canvas->screen, canvas->label_width + GAP);
}

static void draw_lane(struct canvas *canvas, const struct lane *lane)
{
    double step = (double)lane->slice_count / canvas->bar_width;
    draw_label(canvas, STYLE_PLAIN, label_within(canvas->screen, lane, canvas->label_width),
               lane->heading ? GAP : 0);
    for (int column = 0; column < canvas->bar_width; column++) {
        enum glyph glyph = glyph_of(lane_mean(lane, column * step, (column + 1) * step),
                                    canvas->timeline->full_load);
        canvas->glyphs_used |= 1U << glyph;
        draw_glyph(canvas, glyph);
    }
    screen_pad(canvas->screen, canvas->screen->column + GAP);
    screen_cut(canvas->screen, STYLE_PLAIN, lane->note, canvas->note_width);
    screen_line_end(canvas->screen);
}

static void draw_marks(const struct canvas *canvas, const char *label, uint32_t kinds)
{
    struct screen *screen = canvas->screen;
    list_each (event, &canvas->timeline->model->events) {
        int column = canvas->label_width + GAP + column_of(canvas, event->time);
        if (!(kinds >> event->kind & 1) || event->error || column < screen->column)
            continue;
        if (!screen->column)
            draw_label(canvas, STYLE_DIM, label, 0);
        screen_pad(screen, column);
        screen_print(screen, STYLE_NOTE, "^");
    }
    if (screen->column)
        screen_line_end(screen);
}

static void draw_key_entry(const struct canvas *canvas, enum glyph glyph, const char *meaning)
{
    struct screen *screen = canvas->screen;
    if (screen->column + 2 + (int)strlen(meaning) > screen->width)
        screen_line_end(screen);
    screen_pad(screen, canvas->label_width + GAP);
    draw_glyph(canvas, glyph);
    screen_print(screen, STYLE_DIM, " %s   ", meaning);
}

static void draw_key(const struct canvas *canvas)
{
    float full_load = canvas->timeline->full_load;
    draw_key_entry(canvas, GLYPH_IDLE, "idle");
    if (canvas->glyphs_used & GLYPHS_OF_PARTS)
        draw_key_entry(canvas, GLYPH_FULL / 2, "partly busy");
    draw_key_entry(canvas, GLYPH_FULL,
                   full_load > 1 ? arena_format(&canvas->screen->arena, "%.0f CPUs busy", full_load)
                                 : "busy");
    if (canvas->glyphs_used >> GLYPH_QUEUED & 1)
        draw_key_entry(canvas, GLYPH_QUEUED, "waiting for a CPU");
    if (canvas->glyphs_used >> GLYPH_OTHERS & 1)
        draw_key_entry(canvas, GLYPH_OTHERS, "other programs");
    screen_line_end(canvas->screen);
}

void timeline_print(struct screen *screen, const struct timeline *timeline)
{
    struct canvas canvas = {.screen = screen, .timeline = timeline};
    const char *heading = "";
    canvas_measure(&canvas);
    draw_axis(&canvas);
    list_each (lane, &timeline->lanes) {
        if (lane->heading && strcmp(lane->heading, heading) != 0) {
            heading = lane->heading;
            screen_cut(screen, STYLE_BOLD, heading, screen->width);
            screen_line_end(screen);
        }
        draw_lane(&canvas, lane);
    }
    if (timeline->left_out)
        screen_paragraph(screen, STYLE_DIM,
                         arena_format(&screen->arena, "and %s more",
                                      phrase_number(&screen->arena, timeline->left_out)),
                         0);
    for (size_t at = 0; at < ARRAY_LENGTH(mark_rows); at++)
        draw_marks(&canvas, mark_rows[at].label, mark_rows[at].kinds);
    draw_key(&canvas);
}
