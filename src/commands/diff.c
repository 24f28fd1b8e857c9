/* diff, and compare, which is its view of segments: two snapshots side by side. */
#include "analysis/diff/difference.h"
#include "commands/commands.h"
#include "commands/read_files.h"
#include "commands/write_profile.h"
#include "write/table/changes.h"

enum {
    DEFAULT_ROWS = 25
};

struct pair {
    struct loaded_file *before, *after;
    struct difference difference;
    struct profile profile;
};

static void pair_deinit(struct pair *pair)
{
    profile_deinit(&pair->profile);
    difference_deinit(&pair->difference);
    loaded_file_destroy(pair->before);
    loaded_file_destroy(pair->after);
}

static const char *name_of(const struct loaded_file *file)
{
    return file_name(file->file.path);
}

static struct error *keep_file(void *context, struct loaded_file **file)
{
    struct pair *pair = context;
    *(pair->before ? &pair->after : &pair->before) = *file;
    *file = NULL;
    return NULL;
}

static struct error *view_side(struct command_context *context, struct loaded_file *file,
                               enum view_kind kind, struct side *ret)
{
    context->file = name_of(file);
    ret->analysis = &file->analysis;
    TRY(check_view(kind, &file->snapshot));
    TRY(view_heap(ret->analysis, &ret->view));
    context->file = NULL;
    return NULL;
}

/** Two ranks of a job each have one device, and not the same. */
static struct error *match_device(struct pair *pair)
{
    int32_t chosen = pair->difference.after.view.selection.device, before, after;
    bool are_ranks = snapshot_only_device(&pair->before->snapshot, &before) &&
                     snapshot_only_device(&pair->after->snapshot, &after);
    struct selection *selection = &pair->before->analysis.query.selection;
    selection->has_device = true;
    selection->device = are_ranks ? before : chosen;
    if (!are_ranks || before == after)
        return NULL;

    return ADD_NOTE(&pair->before->warnings,
                    "its only device is %d, and the other file's %d; the two are compared",
                    (int)before, (int)after);
}

static bool is_on_host(const struct side *side)
{
    return side->view.selection.has_device && side->view.selection.device == HOST_DEVICE;
}

/** The later side picks the device, as it is the one with the problem. */
static struct error *view_sides(struct command_context *context, enum view_kind kind,
                                struct pair *pair)
{
    const struct query *query = &context->options->query;
    struct difference *difference = &pair->difference;
    TRY(analysis_share_paths(&pair->before->analysis, &pair->after->analysis));
    TRY(view_side(context, pair->after, kind, &difference->after));
    if (!query->selection.has_device && query->at.kind != MOMENT_END)
        TRY(match_device(pair));
    TRY(view_side(context, pair->before, kind, &difference->before));

    if (is_on_host(&difference->before) == is_on_host(&difference->after))
        return NULL;
    return ADD_WARNING(
        &pair->before->warnings,
        "one side is host memory, and the other a GPU's; check that the two files belong together");
}

static struct error *read_pair(struct command_context *context, bool needs_history,
                               enum view_kind kind, struct pair *pair)
{
    const struct options *options = context->options;
    for (size_t i = 0; i < options->files.count; i++)
        TRY(VEC_PUSH(&context->files.list, (struct job_file){.path = options->files.items[i]}));

    struct parallel_read read = context_parallel_read(
        context,
        needs_history || query_needs_history(&options->query) ? READ_HISTORY : READ_SEGMENTS);
    read.keeps_snapshots = true;
    read.context = pair;
    read.gather = keep_file;

    CLEANUP(read_outcome_deinit) struct read_outcome outcome = {0};
    TRY(read_files(context, read, NEEDS_ALL_FILES, &outcome));
    return view_sides(context, kind, pair);
}

static struct error *pass_on_warnings(struct command_context *context, const struct pair *pair)
{
    TRY(warnings_adopt(&context->warnings, &pair->before->warnings, name_of(pair->before)));
    return warnings_adopt(&context->warnings, &pair->after->warnings, name_of(pair->after));
}

static struct error *draw(struct command_context *context, const struct pair *pair,
                          struct graph caption)
{
    const struct moment *at = &context->options->query.at;
    const struct difference *difference = &pair->difference;
    struct moment_text moment = name_moment(at);
    char source[2 * ERROR_PART_SIZE];
    snprintf(source, sizeof(source), "%.390s → %.390s", name_of(pair->before),
             name_of(pair->after));

    caption.source = source;
    caption.has_kinds = true;
    caption.device = selection_device(&difference->after.view.selection);
    caption.moment = at->kind == MOMENT_END ? NULL : moment.text;
    caption.is_end_of_log =
        difference->before.view.is_end_of_log && difference->after.view.is_end_of_log;
    TRY(pass_on_warnings(context, pair));
    return write_profile(context, &pair->profile, caption);
}

static struct error *write_table(struct command_context *context, const struct pair *pair)
{
    const struct query *query = &context->options->query;
    const struct selection *selection = &pair->difference.after.view.selection;
    const struct changes *changes = &pair->difference.changes;
    TRY(pass_on_warnings(context, pair));

    CLEANUP(report_deinit) struct report report = begin_report(context);
    report_field(&report, "before_file", TEXT_CELL(name_of(pair->before)));
    report_field(&report, "after_file", TEXT_CELL(name_of(pair->after)));
    report_field(&report, "device",
                 selection->has_device ? INDEX_CELL(selection->device) : NO_CELL);
    report_field(&report, "by", TEXT_CELL(dimension_name(query->by)));
    report_field(&report, "before", BYTES_CELL(changes->before));
    report_field(&report, "after", BYTES_CELL(changes->after));
    report_field(&report, "delta", CHANGE_CELL(change_between(changes->before, changes->after)));

    report_say(&report, "From %s to %s, the %s at %s%s%s %s.%s",
               code_of(slice_of(name_of(pair->before))).text,
               code_of(slice_of(name_of(pair->after))).text,
               selection->states ? "selected memory" : "memory allocated",
               name_moment(&query->at).text, selection->has_device ? " on " : "",
               selection->has_device ? device_name(selection->device).text : "",
               describe_change(changes->before, changes->after).text,
               changes->list.count ? "" : " No site changed.");
    report_changes(&report, changes, query->by, rows_wanted(context->options, DEFAULT_ROWS));
    return end_report(context, &report);
}

struct error *run_diff(struct command_context *context)
{
    /* The log has the lines that hold nothing at the moment, which tell what moved. */
    const struct options *options = context->options;
    CLEANUP(pair_deinit) struct pair pair = {0};
    TRY(read_pair(context, !options->keeps_lines, VIEW_OWNERS, &pair));
    if (!options->keeps_lines)
        TRY(difference_map_lines(&pair.difference));

    if (options->format != FORMAT_SVG && options->format != FORMAT_FOLDED) {
        TRY(difference_rank(&pair.difference));
        return write_table(context, &pair);
    }

    TRY(profile_difference(&pair.difference, &pair.profile));
    return draw(
        context, &pair,
        (struct graph){.default_title = "Change in allocated memory",
                       .how_to_read = "Each stack is as wide as the larger of its two sizes.",
                       .empty_message = "Nothing to draw: no block on either side is selected."});
}

struct error *run_compare(struct command_context *context)
{
    CLEANUP(pair_deinit) struct pair pair = {0};
    TRY(read_pair(context, false, VIEW_SEGMENTS, &pair));
    TRY(profile_unshared_segments(&pair.difference, &pair.profile));
    return draw(context, &pair,
                (struct graph){.default_title = "Segments that only one side has",
                               .empty_message =
                                   "Nothing to draw: no selected segment is on one side only."});
}
