#include <ctype.h>

#include "tools/cli/manual/markup.h"

/* Quotes and dashes must stay ASCII, so that what is pasted works. */
static void put_text(struct span text)
{
    fputs("\\&", stdout);
    for (const char *at = text.start; at < text.start + text.length; at++) {
        const char *code = *at == '\\'   ? "\\e"
                           : *at == '-'  ? "\\-"
                           : *at == '\'' ? "\\(aq"
                           : *at == '"'  ? "\\(dq"
                                         : NULL;
        if (code)
            fputs(code, stdout);
        else
            putchar(*at);
    }
}

static void put_line(const char *before, const char *text, const char *after)
{
    fputs(before, stdout);
    put_text(span_of(text));
    puts(after);
}

static void put_capitals(const char *text)
{
    while (*text)
        putchar(toupper((unsigned char)*text++));
}

static void roff_title(const char *name, int section, const char *summary)
{
    fputs(".TH ", stdout);
    put_capitals(name);
    printf(" %d \"\" \"affshim " AFFSHIM_VERSION "\"\n.nh\n.ad l\n", section);
    printf(".SH NAME\n%s \\- %c%s\n", name, tolower((unsigned char)*summary), summary + 1);
}

static void roff_heading(const char *text)
{
    fputs(".SH ", stdout);
    put_capitals(text);
    putchar('\n');
}

static void roff_subheading(const char *text)
{
    put_line(".SS ", text, "");
}

static void roff_paragraph(struct span text)
{
    puts(".PP");
    put_text(text);
    putchar('\n');
}

static void roff_synopsis(const char *line)
{
    put_line(".PP\n\\fB", line, "\\fR");
}

static void roff_terms_begin(const char *heading)
{
    put_line(".PP\n\\fI", heading, ":\\fR");
}

static void roff_term(const char *term, const char *meaning)
{
    put_line(".TP\n\\fB", term, "\\fR");
    put_line("", meaning, "");
}

static void roff_examples(const struct example *examples)
{
    roff_terms_begin("Examples");
    for (; examples->line; examples++)
        roff_term(examples->line, examples->help);
}

const struct markup roff_markup = {
    .title = roff_title,
    .heading = roff_heading,
    .subheading = roff_subheading,
    .paragraph = roff_paragraph,
    .synopsis = roff_synopsis,
    .examples = roff_examples,
    .terms_begin = roff_terms_begin,
    .term = roff_term,
};
