#include "tools/cli/nearest.h"

#include <ctype.h>
#include <string.h>
#include <strings.h>

enum {
    WORD_MAX = 32
};

static size_t least(size_t a, size_t b)
{
    return a < b ? a : b;
}

/* Letters added, dropped, changed or swapped with a neighbour. */
static size_t edit_distance(const char *a, size_t a_length, const char *b, size_t b_length)
{
    size_t cost[WORD_MAX + 1][WORD_MAX + 1];
    for (size_t i = 0; i <= a_length; i++) {
        for (size_t j = 0; j <= b_length; j++) {
            if (!i || !j) {
                cost[i][j] = i + j;
                continue;
            }
            bool differs = tolower((unsigned char)a[i - 1]) != b[j - 1];
            cost[i][j] =
                least(least(cost[i - 1][j], cost[i][j - 1]) + 1, cost[i - 1][j - 1] + differs);
            if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1])
                cost[i][j] = least(cost[i][j], cost[i - 2][j - 2] + 1);
        }
    }
    return cost[a_length][b_length];
}

void nearest_offer(struct nearest *nearest, const char *candidate)
{
    size_t length = strlen(nearest->word);
    if (length > WORD_MAX || strlen(candidate) > WORD_MAX)
        return;
    bool begins = length > 1 && strncasecmp(nearest->word, candidate, length) == 0;
    size_t distance =
        begins ? 1 : edit_distance(nearest->word, length, candidate, strlen(candidate));
    if (distance <= (length > 4 ? 2 : 1) && (!nearest->best || distance < nearest->distance)) {
        nearest->best = candidate;
        nearest->distance = distance;
    }
}

const char *nearest_hint(struct arena *arena, const struct nearest *nearest, const char *prefix)
{
    return nearest->best ? arena_format(arena, "; did you mean '%s%s'?", prefix, nearest->best)
                         : "";
}
