#include "tools/views/export/protobuf.h"

#include <string.h>

#include "tools/views/escape.h"

#define HEAD_MAX 20
#define TEXT_MAX 1000

enum wire_type {
    WIRE_VARINT = 0,
    WIRE_FIXED64 = 1,
    WIRE_BYTES = 2,
};

static size_t put_varint(uint8_t *bytes, uint64_t value)
{
    size_t size = 0;
    for (; value >= 0x80; value >>= 7)
        bytes[size++] = (uint8_t)(value | 0x80);
    bytes[size++] = (uint8_t)value;
    return size;
}

/* A field's key, then its value or its length. */
static size_t put_head(uint8_t *bytes, int field, enum wire_type type, uint64_t number)
{
    size_t size = put_varint(bytes, (uint64_t)field << 3 | type);
    return type == WIRE_FIXED64 ? size : size + put_varint(bytes + size, number);
}

static void add_field(struct message *message, int field, enum wire_type type, uint64_t number,
                      const void *payload)
{
    size_t payload_size = type == WIRE_VARINT ? 0 : number;
    if (message->size + HEAD_MAX + payload_size > sizeof message->bytes)
        return;
    message->size += put_head(message->bytes + message->size, field, type, number);
    memcpy(message->bytes + message->size, payload, payload_size);
    message->size += payload_size;
}

void message_add_integer(struct message *message, int field, int64_t value)
{
    add_field(message, field, WIRE_VARINT, (uint64_t)value, "");
}

void message_add_double(struct message *message, int field, double value)
{
    add_field(message, field, WIRE_FIXED64, sizeof value, &value);
}

void message_add_text(struct message *message, int field, const char *text)
{
    if (!text)
        return;
    struct arena arena = {0};
    const char *escaped = escape_text(&arena, text, true);
    const char *end = escaped;
    while (*end && end < escaped + TEXT_MAX)
        utf8_take(&end);
    add_field(message, field, WIRE_BYTES, end - escaped, escaped);
    arena_free(&arena);
}

void message_add_message(struct message *message, int field, const struct message *inner)
{
    add_field(message, field, WIRE_BYTES, inner->size, inner->bytes);
}

void message_write(FILE *file, int field, const struct message *message)
{
    uint8_t head[HEAD_MAX];
    fwrite(head, 1, put_head(head, field, WIRE_BYTES, message->size), file);
    fwrite(message->bytes, 1, message->size, file);
}
