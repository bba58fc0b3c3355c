/* Writing protocol buffers. A message is built in a fixed buffer, and then put in its parent. */
#ifndef AFFSHIM_VIEWS_EXPORT_PROTOBUF_H
#define AFFSHIM_VIEWS_EXPORT_PROTOBUF_H

#include <stdio.h>

#include "tools/util/memory.h"

/* Begin with `size` 0. A field that does not fit is left out. */
struct message {
    size_t size;
    uint8_t bytes[16384];
};

void message_add_integer(struct message *message, int field, int64_t value);
void message_add_double(struct message *message, int field, double value);
/* Escaped as for a terminal, which also makes it valid UTF-8, and cut if long. NULL is left out. */
void message_add_text(struct message *message, int field, const char *text);
void message_add_message(struct message *message, int field, const struct message *inner);
/* As a field of the outermost message, which is the file. */
void message_write(FILE *file, int field, const struct message *message);

#endif
