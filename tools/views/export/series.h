/* A whole number for each slice, packed into a short string for the page; page/job.js unpacks it.
 *
 * number  digits of base 32, lowest first, in the base64 alphabet; 32 is added to all but the last
 * run     the number 2 * value; or, for repeats, 2 * value + 1 and then their count */
#ifndef AFFSHIM_VIEWS_EXPORT_SERIES_H
#define AFFSHIM_VIEWS_EXPORT_SERIES_H

#include "tools/model/model.h"
#include "tools/views/json.h"

/* A zeroed one is empty. */
struct series {
    int count;
    uint32_t values[SLICES_MAX];
};

void series_add(struct series *series, uint32_t value);
/* In hundredths. What is unknown counts as 0. */
void series_add_load(struct series *series, float load);
void series_write(struct json *json, const char *key, const struct series *series);

#endif
