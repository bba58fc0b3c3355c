/* Printing a report as the command line asks: --json, --color, and where taken --all and --fail-on.
 */
#ifndef AFFSHIM_CLI_REPORT_SHOW_H
#define AFFSHIM_CLI_REPORT_SHOW_H

#include "tools/cli/command.h"
#include "tools/model/model.h"

const char *fail_on_choice_at(size_t index);

#define FAIL_ON_FLAG                                                                               \
    {                                                                                              \
        .name = "fail-on", .value = "WHAT", .choice_at = fail_on_choice_at,                        \
        .help = "Exit 1 on any problem, or on findings with these ids, separated by commas; exit " \
                "3 if the trace is too thin to judge"                                              \
    }

#define WHOLE_REPORT_FLAG                                                             \
    {                                                                                 \
        .name = "all", .letter = 'a', .help = "Shorten nothing to keep to one screen" \
    }

/* Exits on an id that --fail-on does not know, so call it before slow work. */
void fail_on_check(struct arguments *arguments);

/* Returns the exit status. */
int report_show(struct arguments *arguments, FILE *file, const struct model *model);

#endif
