/* render: a flame graph of folded text. */
#include "cli/destination.h"
#include "cli/messages.h"
#include "commands/commands.h"
#include "commands/write_profile.h"
#include "read/input.h"
#include "stacks/folded_labels.h"

static struct error *load_file(const struct options *options, const char *path,
                               struct profile *profile)
{
    int fd;
    TRY(input_open(path, &fd));

    struct warnings warnings = {0};
    struct error *err = read_folded(fd, &options->read, profile, &warnings);
    print_warnings(options, file_name(path), &warnings);
    warnings_deinit(&warnings);
    input_close(fd);
    return err;
}

/** As in flamegraph.pl, --total is in the input's own unit. */
static struct error *apply_factor(struct options *options, struct profile *profile)
{
    if (amount_is_zero(options->factor))
        return NULL;

    bool fits = amount_multiply(&options->style.total, options->factor);
    for (size_t i = 0; i < profile->samples.count && fits; i++)
        fits = amount_multiply(&profile->samples.items[i].weight, options->factor) &&
               amount_multiply(&profile->samples.items[i].before, options->factor);
    return fits ? NULL
                : error_advise(error_create(ERROR_USAGE, "--factor takes a count to 2^64 or more"),
                               "use a smaller one");
}

static enum status render(struct options *options, struct profile *profile)
{
    struct destination destination;
    struct error *err = destination_open(&destination, options);
    if (err)
        return print_failure(destination.name, err);

    for (size_t i = 0; i < options->files.count; i++) {
        err = load_file(options, options->files.items[i], profile);
        if (err)
            return finish_output(options, &destination, file_name(options->files.items[i]), err);
    }

    const char *first = options->files.items[0];
    struct graph caption = {
        .default_title = options->merge.keeps_order ? "Flame chart" : "Flame graph",
        .source = options->files.count == 1 && !is_standard_input(first) ? first : NULL,
        .has_kinds = recognise_snapshot_labels(profile),
    };
    err = apply_factor(options, profile);
    if (!err)
        err = write_profile(options, profile, &caption, &destination.out);
    return finish_output(options, &destination, caption.source, err);
}

enum status run_render(struct options *options)
{
    struct profile profile = {0};
    enum status status = render(options, &profile);
    profile_deinit(&profile);
    return status;
}
