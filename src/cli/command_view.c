/* memory, segments and folded: a view of one snapshot. */
#include "cli/input.h"
#include "cli/present.h"
#include "cli/report.h"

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
            return report_failure(input_name(path), err);
    }
    return STATUS_DONE;
}

static struct error *load_view(const struct request *request, struct profile *profile,
                               struct warnings *warnings, struct view_summary *ret)
{
    const struct selection *selection = &request->view.selection;
    struct read_options options = request->read;
    options.needs_host = selection->has_device && selection->device == HOST_DEVICE;

    int fd;
    TRY(input_open(request->files.items[0], &fd));

    struct snapshot snapshot;
    struct error *err = snapshot_init(&snapshot);
    if (!err)
        err = read_snapshot(fd, &options, &snapshot, warnings);
    if (!err)
        err = view_build(&snapshot, &request->view, profile, warnings, ret);

    snapshot_deinit(&snapshot);
    input_close(fd);
    return err;
}

static enum status show_view(const struct request *request, struct profile *profile,
                             struct warnings *warnings)
{
    struct destination destination;
    struct error *err = destination_open(&destination, request);
    if (err)
        return report_failure(destination.name, err);

    const char *name = input_name(request->files.items[0]);
    struct view_summary summary = {0};
    err = load_view(request, profile, warnings, &summary);
    if (err) {
        destination_abandon(&destination);
        return report_failure(name, err);
    }

    struct graph caption = {
        .default_title = view_title(request->view.kind),
        .source = name,
        .has_kinds = true,
        .totals = &summary.totals,
        .device = summary.selection.has_device ? &summary.selection.device : NULL,
        .warnings = warnings,
    };

    /* Warnings come first, in case the reader of a pipe leaves; but a tree would scroll them away.
     */
    if (!request->is_format_guessed)
        report_warnings(request, name, warnings);
    enum status status = present_profile(request, profile, &caption, &destination);
    if (request->is_format_guessed)
        report_warnings(request, name, warnings);
    return status;
}

enum status run_view(struct request *request)
{
    if (load_rules(request) != STATUS_DONE)
        return STATUS_FAILED;

    struct profile profile = {0};
    struct warnings warnings = {0};
    enum status status = show_view(request, &profile, &warnings);
    profile_deinit(&profile);
    warnings_deinit(&warnings);
    return status;
}

enum status run_memory(struct request *request)
{
    request->view.kind = VIEW_MEMORY;
    return run_view(request);
}

enum status run_segments(struct request *request)
{
    request->view.kind = VIEW_SEGMENTS;
    return run_view(request);
}
