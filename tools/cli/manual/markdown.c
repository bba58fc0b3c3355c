#include <string.h>

#include "tools/cli/manual/markup.h"

static void put_escaped(struct span text, const char *special)
{
    for (const char *at = text.start; at < text.start + text.length; at++)
        printf("%s%c", strchr(special, *at) ? "\\" : "", *at);
}

static void markdown_title(const char *name, int section, const char *summary)
{
    printf(
        "# %s\n\n<!-- Made from the tables by: afftrace manual markdown > docs/commands.md -->\n\n",
        name);
    printf("%s. This page is also `man %d %s`.\n", summary, section, name);
}

static void markdown_heading(const char *text)
{
    printf("\n## %s\n", text);
}

static void markdown_subheading(const char *text)
{
    printf("\n### %s\n", text);
}

static void markdown_paragraph(struct span text)
{
    putchar('\n');
    put_escaped(text, "*<$");
    putchar('\n');
}

static void markdown_synopsis(const char *line)
{
    printf("\n`%s`\n", line);
}

static void markdown_examples(const struct example *examples)
{
    puts("\n```sh");
    for (; examples->line; examples++)
        printf("# %s\n%s\n", examples->help, examples->line);
    puts("```");
}

static void markdown_terms_begin(const char *heading)
{
    printf("\n| %s | Meaning |\n| --- | --- |\n", heading);
}

static void markdown_term(const char *term, const char *meaning)
{
    fputs("| `", stdout);
    put_escaped(span_of(term), "|");
    fputs("` | ", stdout);
    put_escaped(span_of(meaning), "|*<$");
    puts(" |");
}

const struct markup markdown_markup = {
    .title = markdown_title,
    .heading = markdown_heading,
    .subheading = markdown_subheading,
    .paragraph = markdown_paragraph,
    .synopsis = markdown_synopsis,
    .examples = markdown_examples,
    .terms_begin = markdown_terms_begin,
    .term = markdown_term,
};
