/* Turns a file of COLUMN rows into a `struct columns`. Before each inclusion, define:
 *
 *   COLUMNS_NAME   the variable to define
 *   COLUMNS_TITLE  what a row is
 *   COLUMNS_FILE   the file
 *   COLUMNS_ROW    the declaration of the pointer that its values read; they may also use `arena`
 */
#include "tools/views/columns.h"

#define COLUMNS_PASTE(name, suffix) name##suffix
#define COLUMNS_OWN(name, suffix) COLUMNS_PASTE(name, suffix)

static const struct column COLUMNS_OWN(COLUMNS_NAME, _items)[] = {
#define COLUMN(key, heading, value, help) {key, heading, help},
#include COLUMNS_FILE
#undef COLUMN
};
_Static_assert(ARRAY_LENGTH(COLUMNS_OWN(COLUMNS_NAME, _items)) <= COLUMNS_MAX, "too many columns");

static void COLUMNS_OWN(COLUMNS_NAME, _fill)(struct arena *arena, const void *untyped,
                                             struct value *values)
{
    COLUMNS_ROW = untyped;
    (void)arena;
#define COLUMN(key, heading, value, help) *values++ = (value);
#include COLUMNS_FILE
#undef COLUMN
}

const struct columns COLUMNS_NAME = {
    .title = COLUMNS_TITLE,
    .items = COLUMNS_OWN(COLUMNS_NAME, _items),
    .count = ARRAY_LENGTH(COLUMNS_OWN(COLUMNS_NAME, _items)),
    .fill = COLUMNS_OWN(COLUMNS_NAME, _fill),
};

#undef COLUMNS_NAME
#undef COLUMNS_TITLE
#undef COLUMNS_FILE
#undef COLUMNS_ROW
