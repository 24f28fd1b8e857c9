#include "cli/job.h"

#include "cli/input.h"
#include "cli/messages.h"
#include "cli/terminal.h"

#include <unistd.h>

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
            return print_failure(input_name(path), err);
    }
    return STATUS_DONE;
}

static struct error *load_snapshot(struct job *job, enum read_depth depth)
{
    const struct request *request = job->request;
    const struct selection *selection = &request->question.selection;
    struct read_options options = request->read;
    options.depth =
        selection->has_device && selection->device == HOST_DEVICE ? MAX(depth, READ_HOST) : depth;
    options.progress = !request->quiet && isatty(STDERR_FILENO) ? progress_show : NULL;

    int fd;
    TRY(snapshot_init(&job->snapshot));
    TRY(input_open(request->files.items[0], &fd));
    struct error *err = read_snapshot(fd, &options, &job->snapshot, &job->warnings);
    progress_end();
    input_close(fd);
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

enum status finish_output(const struct request *request, struct destination *destination,
                          const char *file, struct error *err)
{
    if (err) {
        destination_abandon(destination);
        return print_failure(file, err);
    }

    enum status status = print_failure(destination->name, destination_commit(destination));
    if (status == STATUS_DONE && request->is_format_guessed)
        print_hint(request, request->format == FORMAT_TREE
                                ? "for the flame graph itself, add -o FILE.svg"
                                : "for the full picture, add -o FILE.svg");
    return status;
}

enum status run_job(struct request *request, enum read_depth depth, job_body *body)
{
    if (load_rules(request) != STATUS_DONE)
        return STATUS_FAILED;

    struct destination destination;
    struct error *err = destination_open(&destination, request);
    if (err)
        return print_failure(destination.name, err);

    struct job job = {
        .request = request, .file = input_name(request->files.items[0]), .out = &destination.out};
    err = load_snapshot(&job, depth);
    if (!err)
        err = body(&job);

    enum status status = finish_output(request, &destination, job.file, err);
    if (status == STATUS_DONE)
        print_new_warnings(&job);
    snapshot_deinit(&job.snapshot);
    warnings_deinit(&job.warnings);
    return status;
}
