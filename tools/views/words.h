/* Quantities as people read them. */
#ifndef AFFSHIM_VIEWS_WORDS_H
#define AFFSHIM_VIEWS_WORDS_H

#include "tools/util/memory.h"

/* "0.25 s", "41 s", "3 min 20 s", "2 h 5 min", "3 d 4 h". */
char *words_duration(struct arena *arena, double seconds);
/* "812 B", "1.5 MB". */
char *words_size(struct arena *arena, uint64_t bytes);
/* "1 thread", "1,024 threads", "2 processes". */
char *words_count(struct arena *arena, uint64_t count, const char *noun);
/* Local time, to the minute. */
char *words_date(struct arena *arena, double wall_seconds);
/* "exited with status 1", "was killed by signal 9 (Killed)". */
char *words_ending(struct arena *arena, int wait_status);
/* `list`, which may be NULL, with one more item. */
char *words_join(struct arena *arena, const char *list, const char *separator, const char *item);

#endif
