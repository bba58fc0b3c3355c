#include "tools/views/json.h"

#include <float.h>
#include <inttypes.h>
#include <math.h>

#include "tools/views/escape.h"

static bool needs_code(const struct json *json, int32_t character)
{
    return character == UTF8_INVALID || character_is_control(character) ||
           (json->in_html && (character == '<' || character == '>' || character == '&'));
}

static void write_string(const struct json *json, const char *string)
{
    putc_unlocked('"', json->file);
    while (*string) {
        const char *start = string;
        int32_t character = utf8_take(&string);
        if (needs_code(json, character)) {
            fprintf(json->file, "\\u%04x", character == UTF8_INVALID ? 0xfffd : character);
            continue;
        }
        if (character == '"' || character == '\\')
            putc_unlocked('\\', json->file);
        while (start < string)
            putc_unlocked(*start++, json->file);
    }
    putc_unlocked('"', json->file);
}

static void write_key(struct json *json, const char *key)
{
    if (json->needs_comma)
        putc_unlocked(',', json->file);
    json->needs_comma = true;
    if (key) {
        write_string(json, key);
        putc_unlocked(':', json->file);
    }
}

static void write_mark(struct json *json, char mark, bool needs_comma)
{
    putc_unlocked(mark, json->file);
    json->needs_comma = needs_comma;
}

void json_object_begin(struct json *json, const char *key)
{
    write_key(json, key);
    write_mark(json, '{', false);
}

void json_object_end(struct json *json)
{
    write_mark(json, '}', true);
}

void json_array_begin(struct json *json, const char *key)
{
    write_key(json, key);
    write_mark(json, '[', false);
}

void json_array_end(struct json *json)
{
    write_mark(json, ']', true);
}

void json_line_end(struct json *json)
{
    write_mark(json, '\n', false);
}

void json_null(struct json *json, const char *key)
{
    write_key(json, key);
    fputs("null", json->file);
}

void json_bool(struct json *json, const char *key, bool value)
{
    write_key(json, key);
    fputs(value ? "true" : "false", json->file);
}

void json_integer(struct json *json, const char *key, int64_t value)
{
    write_key(json, key);
    fprintf(json->file, "%" PRId64, value);
}

void json_number(struct json *json, const char *key, double value, int decimals)
{
    char digits[DBL_MAX_10_EXP + 32];
    if (!isfinite(value)) {
        json_null(json, key);
        return;
    }
    int length = snprintf(digits, sizeof digits, "%.*f", decimals, value);
    for (; decimals > 1 && digits[length - 1] == '0'; decimals--)
        digits[--length] = '\0';
    write_key(json, key);
    fputs(digits, json->file);
}

void json_string(struct json *json, const char *key, const char *string)
{
    if (!string) {
        json_null(json, key);
        return;
    }
    write_key(json, key);
    write_string(json, string);
}

void json_cpus(struct json *json, const char *key, const struct cpuset *cpus)
{
    char buffer[CPUSET_MAX * 4];
    struct text list = text_over(buffer, sizeof buffer);
    if (cpus)
        cpuset_format(&list, cpus);
    json_string(json, key, cpus ? buffer : NULL);
}

void json_strings(struct json *json, const char *key, const char *const *strings, size_t count)
{
    json_array_begin(json, key);
    for (size_t at = 0; at < count; at++)
        json_string(json, NULL, strings[at]);
    json_array_end(json);
}
