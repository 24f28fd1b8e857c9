#include "commands/context.h"

#include "cli/terminal.h"
#include "job/load.h"
#include "read/input.h"

#include <unistd.h>

void context_deinit(struct command_context *context)
{
    analysis_deinit(&context->analysis);
    snapshot_deinit(&context->snapshot);
    warnings_deinit(&context->warnings);
    begun_inputs_deinit(&context->begun);
    job_files_deinit(&context->log_files);
    job_files_deinit(&context->files);
    job_files_deinit(&context->baseline_files);
}

struct read_options context_read_options(const struct command_context *context,
                                         enum read_depth depth, bool is_alone)
{
    const struct options *options = context->options;
    const struct selection *selection = &options->query.selection;
    struct read_options read = options->read;
    read.begun = &context->begun;
    read.depth =
        selection->has_device && selection->device == HOST_DEVICE ? MAX(depth, READ_HOST) : depth;
    read.progress = is_alone && !options->quiet && isatty(STDERR_FILENO) ? progress_show : NULL;
    return read;
}

struct error *read_only_file(struct command_context *context, const struct read_options *options)
{
    const char *path = context->options->files.items[0];
    context->file = file_name(path);
    struct error *err = input_read_snapshot(path, options, &context->snapshot, &context->warnings);
    progress_end();
    return err;
}

struct error *analyse_only_file(struct command_context *context, enum read_depth depth)
{
    const struct options *options = context->options;
    const char *path = options->files.items[0];
    struct load_options load = {context_read_options(context, depth, true), &options->query,
                                options->workers != 1};
    context->file = file_name(path);
    struct error *err =
        load_snapshot(path, load, &context->snapshot, &context->analysis, &context->warnings);
    progress_end();
    return err;
}

struct error *name_file_in_warnings(struct command_context *context)
{
    if (!context->file)
        return NULL;

    CLEANUP(warnings_deinit) struct warnings unnamed = context->warnings;
    const char *file = context->file;
    context->warnings = (struct warnings){0};
    context->file = NULL;
    return warnings_adopt(&context->warnings, &unnamed, file);
}

void print_new_warnings(struct command_context *context)
{
    while (context->printed_warnings < context->warnings.list.count)
        print_warning(context->options, context->file,
                      context->warnings.list.items[context->printed_warnings++]);
}

void print_warnings_early(struct command_context *context)
{
    /* On a terminal they wait, or the output would scroll them away. */
    if (!isatty(fileno(context->out->file)))
        print_new_warnings(context);
}

enum report_format context_report_format(const struct command_context *context)
{
    static const enum report_format TABLE[FORMAT_COUNT] = {[FORMAT_JSON] = REPORT_JSON,
                                                           [FORMAT_CSV] = REPORT_CSV,
                                                           [FORMAT_HTML] = REPORT_HTML,
                                                           [FORMAT_MARKDOWN] = REPORT_MARKDOWN};
    return TABLE[context->options->format];
}

struct report begin_report(struct command_context *context)
{
    print_warnings_early(context);
    return report_begin(context->out, context_report_format(context),
                        terminal_columns(context->out->file, USUAL_TABLE_COLUMNS));
}

struct error *end_report(const struct command_context *context, struct report *report)
{
    report_notes(report, &context->warnings);
    return report_end(report);
}
