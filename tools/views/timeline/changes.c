/* The changes of mask and count under a timeline, in words. */
#include "tools/views/describe.h"
#include "tools/views/events.h"
#include "tools/views/groups.h"
#include "tools/views/timeline/timeline.h"

extern const struct columns change_columns;

static const struct event *first_of(struct group *const *change)
{
    return (*change)->items[0];
}

static const char *change_author(struct arena *arena, struct group *const *change)
{
    const struct event *first = first_of(change);
    if (first->kind == EVENT_PLACEMENT || first->route == ROUTE_POLICY_DEFAULT)
        return "the policy";
    if (first->kind == EVENT_MASK_CHANGE)
        return "no recorded call";
    const char *words = origin_words(arena, first->origin);
    list_each (item, *change)
        if (words && ((const struct event *)*item)->origin != first->origin)
            return arena_format(arena, "%s, ...", words);
    return words;
}

static uint64_t change_key(const struct event *event)
{
    return hash_bytes((uintptr_t)origin_library(event->origin), &event->kind, sizeof event->kind);
}

void timeline_print_changes(struct screen *screen, const struct model *model, size_t most)
{
    struct groups changes = {0};
    list_each (event, &model->events)
        if (!event->error)
            groups_add(&screen->arena, &changes, change_key(event), event, 0);
    groups_finish(&changes);
    if (!changes.count)
        return;
    struct table table = TABLE_OF(&change_columns, &changes);
    table.row_count = changes.count < most ? changes.count : most;
    table.left_out = model->events_left_out ? "TIMES" : NULL;
    screen_line_end(screen);
    table_print(screen, table);
    if (changes.count > most)
        screen_paragraph(screen, STYLE_DIM, "and more, which 'afftrace events' lists", 0);
}

#define COLUMNS_NAME change_columns
#define COLUMNS_TITLE "Alike changes"
#define COLUMNS_FILE "tools/views/columns/change.def"
#define COLUMNS_ROW struct group *const *change
#include "tools/views/columns_define.h"
