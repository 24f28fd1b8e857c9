/* render: a flame graph of folded text. */
#include "commands/commands.h"
#include "commands/write_profile.h"
#include "read/input.h"
#include "stacks/folded_labels.h"

static struct error *load_file(const struct options *options, const char *path,
                               struct profile *profile)
{
    CLEANUP(input_close) int fd = -1;
    TRY(input_open(path, &fd));

    CLEANUP(warnings_deinit) struct warnings warnings = {0};
    struct error *err = read_folded(fd, &options->read, profile, &warnings);
    print_warnings(options, file_name(path), &warnings);
    return err;
}

static struct error *apply_factor(struct amount factor, struct profile *profile)
{
    for (size_t i = 0; i < profile->samples.count && !amount_is_zero(factor); i++) {
        struct sample *sample = &profile->samples.items[i];
        if (!amount_multiply(&sample->weight, factor) || !amount_multiply(&sample->before, factor))
            return error_factor_too_large();
    }
    return NULL;
}

struct error *run_render(struct command_context *context)
{
    const struct options *options = context->options;
    CLEANUP(profile_deinit) struct profile profile = {0};
    for (size_t i = 0; i < options->files.count; i++) {
        context->file = file_name(options->files.items[i]);
        TRY(load_file(options, options->files.items[i], &profile));
    }

    const char *first = options->files.items[0];
    context->file = options->files.count == 1 && !is_standard_input(first) ? first : NULL;
    TRY(apply_factor(options->factor, &profile));
    return write_profile(
        context, &profile,
        (struct graph){.default_title = options->merge.keeps_order ? "Flame chart" : "Flame graph",
                       .source = context->file,
                       .has_kinds = recognise_snapshot_labels(&profile)});
}
