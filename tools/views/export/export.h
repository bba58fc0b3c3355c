/* A job in another program's format. The caller checks the file for write errors. */
#ifndef AFFSHIM_VIEWS_EXPORT_EXPORT_H
#define AFFSHIM_VIEWS_EXPORT_EXPORT_H

#include <stdio.h>

#include "tools/model/model.h"

struct export_format {
    const char *suffixes; /* of files that ask for it, separated by spaces */
    uint32_t event_kinds; /* these two: what the model must be loaded with */
    size_t event_limit;
    void (*write)(FILE *file, const struct model *model);
};

extern const struct export_format html_format, perfetto_format, csv_format;

#endif
