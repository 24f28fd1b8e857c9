#include "commands/browse/state.h"

#include "analysis/memory_profile.h"
#include "analysis/ranking.h"
#include "replay/log_notes.h"
#include "stacks/folded_labels.h"

#include <stdarg.h>

/** The slow work is all done here, so that no key has to wait for it. */
static struct error *prepare_device(struct analysis *analysis, struct analysed_device *device,
                                    struct time_axis *axis)
{
    const struct replay *replay = &device->replay;
    TRY(time_axis_init(axis, replay));
    if (!replay->event_count)
        return NULL;

    /* A seek leaves checkpoints for later ones. */
    struct heap_view view;
    TRY(view_device_heap(analysis, device, replay->event_count - 1, &view));
    time_axis_go(axis, axis->curve.ooms.count ? VEC_LAST(&axis->curve.ooms)
                                              : replay->peak_event[ALLOCATED]);
    return note_limits_of_log(replay, analysis->notes);
}

static struct error *find_first_device(const struct analysis *analysis,
                                       const struct selection *selection, size_t *ret)
{
    if (!selection->has_device) {
        *ret = (size_t)(analysis_worst_device(analysis) - analysis->devices.items);
        return NULL;
    }

    for (*ret = 0; *ret < analysis->devices.count; ++*ret) {
        if (analysis->devices.items[*ret].replay.device == selection->device)
            return NULL;
    }
    return error_advise(error_create(ERROR_USAGE, "%s has neither segments nor events",
                                     device_name(selection->device).text),
                        "memviz stats lists the devices that do");
}

static struct error *go_to_first_moment(struct browser *browser)
{
    const struct query *query = &browser->analysis->query;
    const struct replay *replay = &browser->device->replay;
    if (!query->has_from)
        return NULL;
    if (query->from.kind != MOMENT_END && !replay->event_count)
        return error_no_history(replay->snapshot->producer);

    int32_t event;
    TRY(moment_find(&query->from, MOMENT_AT, replay, browser->device->spans, &event));
    time_axis_go(browser->axis, event);
    return NULL;
}

struct error *browser_init(struct browser *browser, struct analysis *analysis,
                           const struct selection *selection)
{
    browser->analysis = analysis;
    browser->frames = analysis->query.stacks.frames;
    browser->only_owner = NO_INDEX;
    browser->has_kinds = true;
    TRY(analysis_replay(analysis));
    if (!analysis->devices.count)
        return error_advise(error_create(ERROR_INVALID, "there are no segments and no events"),
                            "dump the snapshot after the job has allocated memory");

    size_t first;
    TRY(find_first_device(analysis, selection, &first));
    TRY(analysis_categorize(analysis));
    TRY(ALLOCATE(&browser->axes, analysis->devices.count));
    for (size_t i = 0; i < analysis->devices.count; i++)
        TRY(prepare_device(analysis, &analysis->devices.items[i], &browser->axes[i]));
    TRY(note_inferred_categories(analysis));
    TRY(note_unknown_frees(analysis));

    /* From here on, notes are of one moment and would pile up. */
    analysis->notes = &browser->moment_notes;
    browser_choose_device(browser, first);
    browser->is_on_timeline = browser_has_timeline(browser);
    return go_to_first_moment(browser);
}

struct error *browser_init_folded(struct browser *browser)
{
    browser->has_kinds = recognise_snapshot_labels(&browser->profile);
    return frame_cursor_load(&browser->graph, &browser->profile, false);
}

void browser_deinit(struct browser *browser)
{
    for (size_t i = 0; browser->axes && i < browser->analysis->devices.count; i++)
        time_axis_deinit(&browser->axes[i]);
    free(browser->axes);
    patterns_deinit(&browser->search);
    frame_cursor_deinit(&browser->graph);
    profile_deinit(&browser->profile);
    arena_deinit(&browser->arena);
    allocation_list_deinit(&browser->allocations);
    warnings_deinit(&browser->moment_notes);
}

static struct question question_of(const struct browser *browser, enum pane pane)
{
    return (struct question){browser->device, browser->axis->cursor, pane,
                             browser->frames, browser->grouping,     browser->only_owner};
}

static bool has_same_frames(const struct question *a, const struct question *b)
{
    return a->frames == b->frames && a->grouping == b->grouping;
}

static bool is_same_question(const struct question *a, const struct question *b)
{
    return a->device == b->device && a->event == b->event && a->pane == b->pane &&
           a->only_owner == b->only_owner && has_same_frames(a, b);
}

struct error *browser_update_graph(struct browser *browser)
{
    if (!browser->analysis)
        return NULL;
    struct question question = question_of(browser, PANE_FLAME);
    if (is_same_question(&question, &browser->in_graph))
        return NULL;

    /* Whole allocated blocks, so that the figures are those of the tables. */
    struct heap_view view = browser->view;
    view.selection.states = BIT(BLOCK_ALLOCATED);
    profile_deinit(&browser->profile);
    browser->profile = (struct profile){0};
    warnings_deinit(&browser->moment_notes);
    browser->moment_notes = (struct warnings){0};
    if (view.totals.allocated)
        TRY(profile_heap(browser->analysis, &view, VIEW_OWNERS, &browser->profile));

    bool has_other_frames = !has_same_frames(&question, &browser->in_graph);
    browser->in_graph = question;
    return frame_cursor_load(&browser->graph, &browser->profile, has_other_frames);
}

static struct error *keep_only_owner(struct browser *browser)
{
    struct allocation_list *list = &browser->allocations;
    struct owner_names *names;
    TRY(analysis_names(browser->analysis, browser->grouping, &names));

    size_t kept = 0;
    for (size_t i = 0; i < list->rows.count; i++) {
        const struct allocation_row *row = &list->rows.items[i];
        struct owner_name owner;
        TRY(name_owner(names, owner_of_allocation(row->replay, row->allocation), &owner));
        if (owner.name == browser->only_owner)
            list->rows.items[kept++] = *row;
    }
    list->rows.count = kept;
    return NULL;
}

static struct error *update_allocations(struct browser *browser)
{
    struct allocation_list *list = &browser->allocations;
    allocation_list_deinit(list);
    *list = (struct allocation_list){.most = SIZE_MAX, .view = browser->view};
    TRY(list_allocations_of_view(browser->analysis, browser->pane == PANE_PINS, list));
    if (browser->pane == PANE_ALLOCATIONS && browser->only_owner != NO_INDEX)
        TRY(keep_only_owner(browser));

    struct table_cursor *cursor = &browser->tables[browser->pane];
    for (size_t i = 0; i < list->rows.count; i++) {
        if (list->rows.items[i].allocation == cursor->followed)
            cursor->selected = i;
    }
    return NULL;
}

static struct error *update_table(struct browser *browser)
{
    arena_reset(&browser->arena);
    TRY(browser->pane == PANE_TOP ? rank_blocks(browser->analysis, &browser->view, SIZE_MAX,
                                                &browser->arena, &browser->sites)
                                  : update_allocations(browser));

    size_t *selected = &browser->tables[browser->pane].selected;
    *selected = MIN(*selected, MAX(browser_row_count(browser), (size_t)1) - 1);
    return NULL;
}

struct error *browser_update(struct browser *browser)
{
    if (!browser->analysis)
        return NULL;
    struct question question = question_of(browser, browser->pane);
    if (is_same_question(&question, &browser->answered))
        return NULL;

    struct query *query = &browser->analysis->query;
    query->stacks.frames = browser->frames;
    query->by = query->levels[0] = browser->grouping;
    query->level_count = browser->grouping != BY_SITE;

    browser->answered = question;
    TRY(view_device_heap(browser->analysis, browser->device, question.event, &browser->view));
    return pane_is_table(browser->pane) ? update_table(browser) : browser_update_graph(browser);
}

void browser_choose_device(struct browser *browser, size_t index)
{
    browser->device = &browser->analysis->devices.items[index];
    browser->axis = &browser->axes[index];
    browser->is_on_timeline = browser->is_on_timeline && browser_has_timeline(browser);
}

void browser_select_row(struct browser *browser, size_t row)
{
    /* The first row stands for whatever is largest. */
    bool is_followed = row && browser->pane != PANE_TOP;
    browser->tables[browser->pane] = (struct table_cursor){
        row, is_followed ? browser->allocations.rows.items[row].allocation : NULL};
}

void browser_say(struct browser *browser, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(browser->message, sizeof(browser->message), format, arguments);
    va_end(arguments);
}

struct error *browser_say_error(struct browser *browser, struct error *err)
{
    if (!err || err->kind == ERROR_NO_MEMORY)
        return err;
    error_describe(err, browser->message);
    capitalise(browser->message);
    error_destroy(err);
    return NULL;
}

enum pane browser_pane_count(const struct browser *browser)
{
    if (!browser->analysis)
        return PANE_TOP;
    return snapshot_has_layout(browser->analysis->snapshot) ? PANE_COUNT : PANE_PINS;
}

size_t browser_row_count(const struct browser *browser)
{
    return browser->pane == PANE_TOP ? browser->sites.count : browser->allocations.rows.count;
}

const struct allocation_row *browser_allocation(const struct browser *browser)
{
    if (browser->page == PAGE_ALLOCATION)
        return &browser->opened;
    if (browser->page || browser->pane < PANE_ALLOCATIONS || !browser_row_count(browser))
        return NULL;
    return &browser->allocations.rows.items[browser->tables[browser->pane].selected];
}

struct graph browser_caption(const struct browser *browser)
{
    return (struct graph){
        .tree = &browser->graph.tree,
        .style = browser->style,
        .default_title = browser->analysis ? view_title(VIEW_OWNERS) : "Flame graph",
        .source = browser->file,
        .count_name = browser->analysis ? "bytes" : NULL,
        .empty_message = browser->analysis ? "Nothing is allocated at this moment." : NULL,
        .has_kinds = browser->has_kinds,
        .totals = browser->analysis ? &browser->view.totals : NULL,
        .device = browser->analysis ? &browser->device->replay.device : NULL,
        .warnings = browser->notes};
}

struct number_text browser_size(const struct browser *browser, uint64_t bytes)
{
    return browser->shows_bytes ? count_format(bytes) : size_format(bytes);
}

struct number_text browser_weight(const struct browser *browser, struct amount weight)
{
    struct graph caption = browser_caption(browser);
    return browser->shows_bytes ? amount_format(weight) : graph_format_weight(&caption, weight);
}
