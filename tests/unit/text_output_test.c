/* Escaping, and quantities in words. */
#include <math.h>
#include <stdlib.h>

#include "tests/unit/tap.h"
#include "tools/util/phrases.h"
#include "tools/views/escape.h"
#include "tools/views/suggest.h"

static struct arena arena;

static const char *as_json(const char *string, double number, bool in_html)
{
    static char buffer[256];
    struct json json = {.file = fmemopen(buffer, sizeof buffer, "w"), .in_html = in_html};
    if (string)
        json_string(&json, NULL, string);
    else
        json_number(&json, NULL, number, 3);
    fclose(json.file);
    return buffer;
}

static void test_json(void)
{
    tap_str(as_json("a\"\\\n\033é😀", 0, false), "\"a\\\"\\\\\\u000a\\u001bé😀\"", "JSON string");
    tap_str(as_json("\xc0\xaf\xed\xa0\x80\xe2\x82", 0, false),
            "\"\\ufffd\\ufffd\\ufffd\\ufffd\\ufffd\\ufffd\\ufffd\"",
            "overlong, surrogate and cut sequences");
    tap_str(as_json("</script>", 0, true), "\"\\u003c/script\\u003e\"", "JSON in a page");
    tap_str(as_json(NULL, 1, false), "1.0", "a whole number");
    tap_str(as_json(NULL, 0.12349, false), "0.123", "rounding");
    tap_str(as_json(NULL, NAN, false), "null", "not a number");
}

static void test_text(void)
{
    tap_str(escape_text(&arena, "é\033[m\xc2\x9b\xff", true), "é\\x1b[m\\xc2\\x9b\\xff",
            "controls");
    tap_str(escape_text(&arena, "é", false), "\\xc3\\xa9", "outside UTF-8");
    tap_str(escape_shell(&arena, "/a/b-1.so:c"), "/a/b-1.so:c", "a plain word");
    tap_str(escape_shell(&arena, ""), "''", "an empty word");
    tap_str(escape_shell(&arena, "it's $x"), "'it'\\''s $x'", "quotes");
    tap_str(escape_shell(&arena, "a\n'"), "$'a\\012\\047'", "a newline");
}

static void test_suggestion(void)
{
    struct suggestion suggestion = {0};
    struct finding finding = {.id = "x", .severity = SEVERITY_PROBLEM, .summary = "a\nb"};
    *list_add(&arena, &finding.fix.env) = (struct fix_variable){"A;b", "1"};
    *list_add(&arena, &finding.fix.env) = (struct fix_variable){"OMP_PLACES", "{0} $x"};
    *list_add(&arena, &finding.fix.env) = (struct fix_variable){"OMP_PLACES", NULL};
    *list_add(&arena, &finding.fix.env) = (struct fix_variable){"AFFSHIM_POLICY", "spread"};
    struct finding note = finding;
    note.severity = SEVERITY_NOTE;
    suggestion_add_finding(&arena, &suggestion, &note);
    tap_ok(!suggestion.variables.count && !suggestion.needs_shim, "a note sets nothing");

    suggestion = (struct suggestion){0};
    suggestion_add_finding(&arena, &suggestion, &finding);
    const char *lines = NULL;
    list_each (line, &suggestion.lines)
        lines = phrase_join(&arena, lines, "|", *line);
    tap_str(lines, "# x: a\\x0ab|export OMP_PLACES='{0} $x'|export AFFSHIM_POLICY=spread",
            "a bad name is dropped, and the first value wins");
    tap_ok(suggestion.needs_shim, "a setting needs the shim");
}

static void test_phrases(void)
{
    static const struct {
        double seconds;
        const char *words;
    } times[] = {{0, "0 s"},          {0.004, "4 ms"},    {0.25, "0.25 s"},    {0.999, "1.0 s"},
                 {9.99, "10 s"},      {119.7, "2 min"},   {200, "3 min 20 s"}, {3599.9, "1 h"},
                 {7500, "2 h 5 min"}, {273600, "3 d 4 h"}};
    for (size_t at = 0; at < ARRAY_LENGTH(times); at++)
        tap_str(phrase_duration(&arena, times[at].seconds), times[at].words, "%s", times[at].words);
    tap_str(phrase_count(&arena, 1002003, "process"), "1,002,003 processes", "a count");
    tap_str(phrase_size(&arena, 999999), "1.0 MB", "a size");
}

int main(void)
{
    test_json();
    test_text();
    test_suggestion();
    test_phrases();
    arena_free(&arena);
    return tap_done();
}
