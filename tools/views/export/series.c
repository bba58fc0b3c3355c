#include "tools/views/export/series.h"

#include <math.h>

#define LOAD_MAX 1e6F
#define DIGITS_MAX 7

static char *put_number(char *at, uint64_t number)
{
    static const char digits[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
    for (; number >= 32; number /= 32)
        *at++ = digits[32 + number % 32];
    *at++ = digits[number];
    return at;
}

void series_add(struct series *series, uint32_t value)
{
    series->values[series->count++] = value;
}

void series_add_load(struct series *series, float load)
{
    series_add(series, load > 0 ? (uint32_t)lroundf(100 * fminf(load, LOAD_MAX)) : 0);
}

void series_write(struct json *json, const char *key, const struct series *series)
{
    char packed[SLICES_MAX * DIGITS_MAX + 1];
    char *at = packed;
    for (int first = 0, end = 0; first < series->count; first = end) {
        while (end < series->count && series->values[end] == series->values[first])
            end++;
        bool repeats = end - first > 1;
        at = put_number(at, 2 * (uint64_t)series->values[first] + repeats);
        if (repeats)
            at = put_number(at, end - first);
    }
    *at = '\0';
    json_string(json, key, packed);
}
