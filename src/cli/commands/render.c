/* render: a flame graph of folded text. */
#include "analyze/folded_labels.h"
#include "cli/commands/commands.h"
#include "cli/destination.h"
#include "cli/input.h"
#include "cli/messages.h"
#include "cli/present.h"

static struct error *load_file(const struct request *request, const char *path,
                               struct profile *profile)
{
    int fd;
    TRY(input_open(path, &fd));

    struct warnings warnings = {0};
    struct error *err = read_folded(fd, &request->read, profile, &warnings);
    print_warnings(request, file_name(path), &warnings);
    warnings_deinit(&warnings);
    input_close(fd);
    return err;
}

/** As in flamegraph.pl, --total is in the input's own unit. */
static struct error *apply_factor(struct request *request, struct profile *profile)
{
    if (amount_is_zero(request->factor))
        return NULL;

    bool fits = amount_multiply(&request->style.total, request->factor);
    for (size_t i = 0; i < profile->samples.count && fits; i++)
        fits = amount_multiply(&profile->samples.items[i].weight, request->factor) &&
               amount_multiply(&profile->samples.items[i].before, request->factor);
    return fits ? NULL
                : error_advise(error_create(ERROR_USAGE, "--factor takes a count to 2^64 or more"),
                               "use a smaller one");
}

static enum status render(struct request *request, struct profile *profile)
{
    struct destination destination;
    struct error *err = destination_open(&destination, request);
    if (err)
        return print_failure(destination.name, err);

    for (size_t i = 0; i < request->files.count; i++) {
        err = load_file(request, request->files.items[i], profile);
        if (err)
            return finish_output(request, &destination, file_name(request->files.items[i]), err);
    }

    const char *first = request->files.items[0];
    struct graph caption = {
        .default_title = request->merge.keeps_order ? "Flame chart" : "Flame graph",
        .source = request->files.count == 1 && !is_standard_input(first) ? first : NULL,
        .has_kinds = recognise_snapshot_labels(profile),
    };
    err = apply_factor(request, profile);
    if (!err)
        err = present_profile(request, profile, &caption, &destination.out);
    return finish_output(request, &destination, caption.source, err);
}

enum status run_render(struct request *request)
{
    struct profile profile = {0};
    enum status status = render(request, &profile);
    profile_deinit(&profile);
    return status;
}
