/* diff and compare: two snapshots side by side. */
#include "commands/commands.h"
#include "commands/write_profile.h"
#include "job/parallel_read.h"
#include "write/table/changes.h"

enum {
    BEFORE,
    AFTER
};

struct pair {
    struct reading *readings[2];
    size_t count;
    const char *names[2];
    struct scene scenes[2];
    struct warnings warnings[2];
    struct difference difference;
    struct profile profile;
};

typedef struct error *pair_body(struct task *task, struct pair *pair);

static struct error *keep_reading(const struct batch *batch, struct reading **reading)
{
    struct pair *pair = batch->context;
    pair->names[pair->count] = file_name((*reading)->file.path);
    pair->readings[pair->count++] = *reading;
    *reading = NULL;
    return NULL;
}

static struct error *read_pair(struct task *task, struct pair *pair, enum read_depth depth)
{
    for (size_t i = 0; i < task->request->files.count; i++)
        TRY(VEC_PUSH(&task->files.list, (struct job_file){.path = task->request->files.items[i]}));

    struct unread_files unread = {0};
    struct error *err =
        run_batch(&(struct batch){task, &task->files, depth, .keeps_snapshots = true,
                                  .needs_all = true, .context = pair, .gather = keep_reading},
                  &unread);
    unread_files_deinit(&unread);
    return err;
}

static struct error *set_scene(struct task *task, struct pair *pair, size_t side,
                               const struct scene_options *options)
{
    task->file = pair->names[side];
    TRY(check_dimension(&pair->readings[side]->snapshot, task->question.by));
    TRY(view_check(&task->request->view, &pair->readings[side]->snapshot));
    TRY(scene_init(&pair->scenes[side], &pair->readings[side]->snapshot, options,
                   &pair->warnings[side]));
    task->file = NULL;
    return NULL;
}

/** Two ranks of a job each have one device, and not the same. */
static struct error *settle_device(struct pair *pair, struct scene_options *options)
{
    int32_t before, after = pair->scenes[AFTER].selection.device;
    bool are_ranks = snapshot_only_device(&pair->readings[BEFORE]->snapshot, &before) &&
                     snapshot_only_device(&pair->readings[AFTER]->snapshot, &after);
    options->selection.has_device = true;
    options->selection.device = are_ranks ? before : pair->scenes[AFTER].selection.device;
    if (!are_ranks || before == after)
        return NULL;

    struct error *note = error_create(ERROR_NOTE, "its only device is %d, and the other file's %d",
                                      (int)before, (int)after);
    return warnings_add(&pair->warnings[BEFORE], error_advise(note, "the two are compared"));
}

static bool is_on_host(const struct scene *scene)
{
    return scene->selection.has_device && scene->selection.device == HOST_DEVICE;
}

/** The later side picks the device, as its trouble is the question. */
static struct error *set_scenes(struct task *task, struct pair *pair, struct scene_options options)
{
    TRY(set_scene(task, pair, AFTER, &options));
    if (!options.selection.has_device && options.moment.kind != MOMENT_END)
        TRY(settle_device(pair, &options));
    TRY(set_scene(task, pair, BEFORE, &options));

    if (is_on_host(&pair->scenes[BEFORE]) != is_on_host(&pair->scenes[AFTER]))
        TRY(warnings_add(
            &pair->warnings[BEFORE],
            error_advise(
                error_create(ERROR_INVALID, "one side is host memory, and the other a GPU's"),
                "check that the two files belong together")));

    struct side *sides[] = {&pair->difference.before, &pair->difference.after};
    for (size_t i = 0; i < COUNT_OF(sides); i++)
        *sides[i] = (struct side){&pair->readings[i]->snapshot.stacks, &pair->scenes[i],
                                  &pair->warnings[i]};
    return NULL;
}

static struct error *pass_on_warnings(struct task *task, struct pair *pair)
{
    TRY(warnings_adopt(&task->warnings, &pair->warnings[BEFORE], pair->names[BEFORE]));
    return warnings_adopt(&task->warnings, &pair->warnings[AFTER], pair->names[AFTER]);
}

static struct error *draw(struct task *task, struct pair *pair, struct graph caption)
{
    const struct selection *selection = &pair->scenes[AFTER].selection;
    struct moment_text moment = name_moment(&task->question.at);
    char source[2 * ERROR_PART_SIZE];
    snprintf(source, sizeof(source), "%.390s → %.390s", pair->names[BEFORE], pair->names[AFTER]);

    caption.source = source;
    caption.has_kinds = true;
    caption.device = selection_device(selection);
    caption.moment = task->question.at.kind == MOMENT_END ? NULL : moment.text;
    caption.is_end_of_log = pair->scenes[BEFORE].is_end_of_log && pair->scenes[AFTER].is_end_of_log;
    caption.warnings = &task->warnings;

    TRY(pass_on_warnings(task, pair));
    task_print_warnings(task);
    return write_profile(task->request, &pair->profile, &caption, task->out);
}

static struct error *show_difference(struct task *task, struct pair *pair)
{
    const struct options *request = task->request;
    bool is_graph = request->format == FORMAT_SVG || request->format == FORMAT_FOLDED;
    struct scene_options options =
        is_graph ? request_scene(request) : scene_options_of(&task->question);

    /* The log has the lines that hold nothing at the moment, which tell what moved. */
    bool maps_lines = !task->question.keeps_lines;
    TRY(read_pair(task, pair,
                  maps_lines || scene_needs_history(&options) ? READ_HISTORY : READ_SEGMENTS));
    TRY(set_scenes(task, pair, options));
    if (maps_lines)
        TRY(difference_map_lines(&pair->difference, &request->view.stacks));

    if (!is_graph) {
        TRY(pass_on_warnings(task, pair));
        struct inquiry inquiry = task_inquiry(task);
        return answer_diff(&inquiry, &task->question, &pair->difference, pair->names);
    }

    TRY(difference_profile(&pair->difference, &request->view, &pair->profile));
    return draw(
        task, pair,
        (struct graph){.default_title = "Change in allocated memory",
                       .remark = "Each stack is as wide as the larger of its two sizes.",
                       .empty_message = "Nothing to draw: no block on either side is selected."});
}

static struct error *show_comparison(struct task *task, struct pair *pair)
{
    struct scene_options options = request_scene(task->request);
    TRY(read_pair(task, pair, scene_needs_history(&options) ? READ_HISTORY : READ_SEGMENTS));
    TRY(set_scenes(task, pair, options));
    TRY(compare_segments(&pair->difference.before, &pair->difference.after, &task->request->view,
                         &pair->profile));
    return draw(task, pair,
                (struct graph){.default_title = "Segments that only one side has",
                               .empty_message =
                                   "Nothing to draw: no selected segment is on one side only."});
}

static struct error *with_pair(struct task *task, pair_body *body)
{
    struct pair pair = {0};
    struct error *err = body(task, &pair);

    profile_deinit(&pair.profile);
    difference_deinit(&pair.difference);
    for (size_t i = 0; i < COUNT_OF(pair.readings); i++) {
        scene_deinit(&pair.scenes[i]);
        warnings_deinit(&pair.warnings[i]);
        reading_destroy(pair.readings[i]);
    }
    return err;
}

static struct error *diff(struct task *task)
{
    return with_pair(task, show_difference);
}

enum status run_diff(struct options *request)
{
    request->merge.shows_losses = true;
    return run_task(request, diff);
}

static struct error *compare(struct task *task)
{
    return with_pair(task, show_comparison);
}

enum status run_compare(struct options *request)
{
    request->view.kind = VIEW_SEGMENTS;
    return run_task(request, compare);
}
