#include "tools/views/export/export.h"

#include <errno.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "tools/cli/load.h"
#include "tools/trace/reader.h"

/* In the order of --format. */
static const struct export_format *const formats[] = {&html_format, &perfetto_format, &csv_format};

static const struct export_format *format_for_file(const char *path)
{
    const char *dot = strrchr(path, '.');
    for (size_t at = 0; dot && at < ARRAY_LENGTH(formats); at++)
        for (struct span rest = span_of(formats[at]->suffixes); rest.length;)
            if (span_equals_any_case(span_take(&rest, ' '), dot + 1))
                return formats[at];
    return NULL;
}

static const struct export_format *format_chosen(const struct arguments *arguments,
                                                 const char *path)
{
    int choice = argument_choice(arguments, "format", -1);
    const struct export_format *format = choice >= 0 ? formats[choice] : format_for_file(path);
    if (!format)
        usage_fail(arguments, "say which format: --format html, perfetto or csv");
    return format;
}

static bool is_regular_file(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 && S_ISREG(status.st_mode);
}

static void write_file(const char *path, const struct export_format *format,
                       const struct model *model)
{
    struct trace_header header;
    char unused[1];
    struct text error = text_over(unused, sizeof unused);
    if (is_regular_file(path) && trace_read_header(path, &header, &error))
        command_fail("%s is a trace, and is left as it is; -o names the file to write", path);
    FILE *file = fopen(path, "w");
    if (file)
        format->write(file, model);
    if (!file || ferror(file) || fclose(file) != 0)
        command_fail("cannot write %s: %s", path, strerror(errno));
}

static int export_run(struct arguments *arguments)
{
    const char *output = argument_text(arguments, "output");
    const struct export_format *format = format_chosen(arguments, output ? output : "");
    if (!output && isatty(STDOUT_FILENO))
        usage_fail(arguments, "say where to write it: -o FILE");
    struct model_filter filter = argument_filter(arguments);
    filter.event_kinds = format->event_kinds;
    filter.event_limit = format->event_limit;
    struct model *model = trace_load(arguments->operands[0], &filter);
    if (output && strcmp(output, "-") != 0)
        write_file(output, format, model);
    else
        format->write(stdout, model);
    trace_warn_if_incomplete(model);
    model_free(model);
    return STATUS_OK;
}

const struct command export_command = {
    .name = "export",
    .operands = "[TRACE]",
    .summary = "Write a page for a browser, a trace for Perfetto, or rows for pandas",
    .description =
        "html is one file that works offline: the verdict, a map of CPUs over time, a lane for "
        "each thread, the machine and the process tree. perfetto has a track for each CPU and "
        "each thread, with the calls as events. csv has a row for each thread in each slice of "
        "time in which it ran or waited.\n"
        "The time asked for is cut into at most 400 slices, so --from and --to give finer ones.",
    .takes = TAKES_FILTERS,
    .flags =
        (const struct flag[]){
            {.name = "format",
             .value = "html|perfetto|csv",
             .help = "What to write; by default, what the file's ending says"},
            {.name = "output",
             .letter = 'o',
             .value = "FILE",
             .help = "Where to write it; - is standard output"},
            {0},
        },
    .examples =
        (const struct example[]){
            {"afftrace export --format html -o report.html", "A page to attach to a bug report"},
            {"afftrace export --format perfetto -o job.pftrace", "A trace to open in Perfetto"},
            {"afftrace export --format csv --last 5m -o job.csv",
             "The last five minutes, for pandas"},
            {0},
        },
    .run = export_run,
};
