/* browse: a snapshot or folded text, full screen. Each key changes the state, which is then drawn.
 */
#include "cli/terminal.h"
#include "commands/browse/draw.h"
#include "commands/browse/keys.h"
#include "commands/commands.h"
#include "read/bytes/sniff.h"

/** Comments may come first. After other lines, only a real stack tells it from a job's log. */
static bool is_folded_text(struct slice start)
{
    enum content content = sniff(start);
    bool has_other_lines = false;
    start.length = MIN(start.length, (size_t)SNIFF_BYTES);
    while (content == CONTENT_UNKNOWN && start.length) {
        struct slice line = slice_trim(slice_split(&start, '\n'));
        if (sniff(line) == CONTENT_FOLDED && (!has_other_lines || slice_contains(line, ";")))
            return true;
        has_other_lines = has_other_lines || (line.length && !is_folded_comment(line));
    }
    return content == CONTENT_FOLDED;
}

static struct error *read_input(struct command_context *context, struct profile *folded,
                                bool *is_folded)
{
    const char *path = context->options->files.items[0];
    struct read_options options = context_read_options(context, READ_HISTORY, true);
    CLEANUP(begun_input_deinit) struct begun_input input = input_begin(path, &options);
    TRY(take_failure(&input));

    *is_folded = is_folded_text(source_window(input.source));
    if (*is_folded)
        return read_folded_from(input.source, &options, folded, &context->warnings);
    TRY(snapshot_init(&context->snapshot));
    return read_snapshot_from(&input.source, &options, &context->snapshot, &context->warnings);
}

/** An option is never ignored. */
static struct error *check_options(const struct options *options, bool is_folded)
{
    const struct query *query = &options->query;
    const struct stack_options *stacks = &query->stacks;
    bool is_for_snapshot = query->has_from || query->selection.has_device ||
                           stacks->frames != FRAMES_COMPACT || stacks->full_paths ||
                           !patterns_are_empty(&stacks->user_code.patterns) ||
                           !patterns_are_empty(&stacks->hide) || options->rule_files.count;
    if (is_folded && is_for_snapshot)
        return error_advise(
            error_create(ERROR_USAGE, "folded text has no moments, devices or frames to choose"),
            "leave out those options, or browse the snapshot itself");
    if (!is_folded && options->style.count_name)
        return error_advise(error_create(ERROR_USAGE, "--countname applies only to folded text"),
                            "leave it out");
    return NULL;
}

static struct error *load(struct command_context *context, struct browser *browser)
{
    const struct options *options = context->options;
    bool is_folded = false;
    struct error *err = read_input(context, &browser->profile, &is_folded);
    progress_end();
    TRY(err);
    TRY(check_options(options, is_folded));
    if (is_folded)
        return browser_init_folded(browser);

    /* --device only says where to begin. */
    struct query query = options->query;
    query.selection = (struct selection){0};
    TRY(analysis_init(&context->analysis, &context->snapshot, &query, &context->warnings));
    return browser_init(browser, &context->analysis, &options->query.selection);
}

static struct error *interact(struct browser *browser, const struct options *options)
{
    TRY(screen_open());

    /* If a key repeats faster than a huge heap can be shown, the moments between are skipped. */
    for (bool is_behind = false; !browser->is_done;) {
        if (!is_behind) {
            TRY(browser_update(browser));
            TRY(draw_browser(browser));
        }

        int key = screen_read_key();
        bool is_move = only_moves_in_time(browser, key);
        if (!is_move)
            TRY(browser_update(browser));
        TRY(press_key(browser, options, key));
        is_behind = is_move && screen_has_key();
    }
    return NULL;
}

struct error *run_browse(struct command_context *context)
{
    const struct options *options = context->options;
    TRY(screen_check());

    context->file = file_name(options->files.items[0]);
    CLEANUP(browser_deinit)
    struct browser browser = {context->file, &context->warnings, .style = &options->style};
    TRY(load(context, &browser));

    struct error *err = interact(&browser, options);
    screen_close();
    return err;
}
