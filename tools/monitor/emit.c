#include "tools/monitor/emit.h"

#include <stdio.h>

static uint64_t periodic_bytes;

struct record_builder *emit_begin_sized(enum record_kind kind, uint64_t time_ns, int pid, int tid,
                                        const void *body, size_t body_size)
{
    static uint64_t words[RECORD_SIZE_MAX / 8];
    static struct record_builder record = {words, 0, sizeof words};
    record_begin(&record, kind, time_ns, pid, tid, body, body_size);
    return &record;
}

void emit_periodic(struct record_builder *record)
{
    periodic_bytes += record->size;
    record_commit(record);
}

uint64_t emit_periodic_bytes(void)
{
    return periodic_bytes;
}

void emit_unknown(const char *format, ...)
{
    char sentence[256];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(sentence, sizeof sentence, format, arguments);
    va_end(arguments);

    struct record_notice notice = {.notice = NOTICE_UNKNOWN};
    struct record_builder *record = emit_begin(RECORD_NOTICE, record_now(), 0, 0, &notice);
    record_add_text(record, TAG_TEXT, sentence);
    record_commit(record);
}

uint32_t microseconds(uint64_t ns)
{
    return (uint32_t)least(ns / 1000, UINT32_MAX);
}
