#include "cli/job.h"

#include "cli/input.h"
#include "cli/messages.h"
#include "cli/terminal.h"

#include <unistd.h>

/* Longer lines of prose are hard to read, however wide the terminal. */
enum {
    WIDEST_TEXT = 100
};

static enum status load_rules(struct request *request)
{
    for (size_t i = 0; i < request->rule_files.count; i++) {
        const char *path = request->rule_files.items[i];
        int fd;
        struct error *err = input_open(path, &fd);
        if (!err) {
            err = read_rules(fd, &request->view.stacks.rules);
            input_close(fd);
        }
        if (err)
            return print_failure(file_name(path), err);
    }
    return STATUS_DONE;
}

struct read_options job_read_options(const struct job *job, enum read_depth depth, bool is_alone)
{
    const struct request *request = job->request;
    const struct selection *selection = &request->question.selection;
    struct read_options options = request->read;
    options.depth =
        selection->has_device && selection->device == HOST_DEVICE ? MAX(depth, READ_HOST) : depth;
    options.progress = is_alone && !request->quiet && isatty(STDERR_FILENO) ? progress_show : NULL;
    return options;
}

struct error *job_load_with(struct job *job, const struct read_options *options)
{
    const char *path = job->request->files.items[0];
    job->file = file_name(path);
    struct error *err = input_read_snapshot(path, options, &job->snapshot, &job->warnings);
    progress_end();
    return err;
}

struct error *job_load(struct job *job, enum read_depth depth)
{
    struct read_options options = job_read_options(job, depth, true);
    return job_load_with(job, &options);
}

struct error *job_name_warnings(struct job *job)
{
    if (!job->file)
        return NULL;

    struct warnings unnamed = job->warnings;
    job->warnings = (struct warnings){0};
    struct error *err = warnings_adopt(&job->warnings, &unnamed, job->file);
    warnings_deinit(&unnamed);
    job->file = NULL;
    return err;
}

static void print_new_warnings(struct job *job)
{
    for (; job->printed_warnings < job->warnings.list.count; job->printed_warnings++)
        print_warning(job->request, job->file, job->warnings.list.items[job->printed_warnings]);
}

void job_print_warnings(struct job *job)
{
    /* On a terminal they wait, or the output would scroll them away. */
    if (!isatty(fileno(job->out->file)))
        print_new_warnings(job);
}

static void print_warnings_early(void *job)
{
    job_print_warnings(job);
}

static enum report_format report_format_of(enum format format)
{
    static const enum report_format TABLE[FORMAT_COUNT] = {[FORMAT_JSON] = REPORT_JSON,
                                                           [FORMAT_CSV] = REPORT_CSV,
                                                           [FORMAT_HTML] = REPORT_HTML,
                                                           [FORMAT_MARKDOWN] = REPORT_MARKDOWN};
    return TABLE[format];
}

struct inquiry job_inquiry(struct job *job)
{
    return (struct inquiry){
        .snapshot = &job->snapshot,
        .file = job->file,
        .warnings = &job->warnings,
        .out = job->out,
        .format = report_format_of(job->request->format),
        .columns = MIN(terminal_columns(job->out->file), (size_t)WIDEST_TEXT),
        .on_begin = print_warnings_early,
        .context = job,
    };
}

enum status run_job(struct request *request, job_body *body)
{
    if (load_rules(request) != STATUS_DONE)
        return STATUS_FAILED;

    struct destination destination;
    struct error *err = destination_open(&destination, request);
    if (err)
        return print_failure(destination.name, err);

    struct job job = {.request = request, .question = request->question, .out = &destination.out};
    job.question.stacks = &request->view.stacks;
    job.question.title = request->style.title;
    job.question.width = request->style.width;
    err = body(&job);

    enum status status = finish_output(request, &destination, job.file, err);
    if (status == STATUS_DONE)
        print_new_warnings(&job);
    snapshot_deinit(&job.snapshot);
    warnings_deinit(&job.warnings);
    job_files_deinit(&job.files);
    job_files_deinit(&job.baseline_files);
    return MAX(status, job.status);
}
