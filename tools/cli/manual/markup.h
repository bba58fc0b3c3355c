/* The few shapes that a manual page needs, in roff and in Markdown. They take plain text. */
#ifndef AFFSHIM_CLI_MANUAL_MARKUP_H
#define AFFSHIM_CLI_MANUAL_MARKUP_H

#include "tools/cli/command.h"

struct markup {
    void (*title)(const char *name, int section, const char *summary);
    void (*heading)(const char *text);
    void (*subheading)(const char *text);
    void (*paragraph)(struct span text);
    void (*synopsis)(const char *line);
    void (*examples)(const struct example *examples);
    /* A list of terms, each with its meaning. */
    void (*terms_begin)(const char *heading);
    void (*term)(const char *term, const char *meaning);
};

extern const struct markup roff_markup, markdown_markup;

#endif
