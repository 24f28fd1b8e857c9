#include "analyze/stack_filter.h"

#include "analyze/origin.h"

struct filtered_frame {
    uint32_t label;
    bool is_known;
    bool is_kept;
    bool is_reserve; /* Left out by --frames alone, so it may stand in for an emptied stack. */
    bool is_focused;
    bool is_ignored;
    enum frame_merit merit;
};

void stack_options_deinit(struct stack_options *options)
{
    patterns_deinit(&options->user_code);
    patterns_deinit(&options->focus);
    patterns_deinit(&options->ignore);
    patterns_deinit(&options->hide);
    rules_deinit(&options->rules);
}

/** For a label that stands in place of a stack. A flag that is set stays so. */
static struct error *match_marker(const struct stack_options *options, const char *marker,
                                  bool *is_focused, bool *is_ignored)
{
    if (!*is_focused)
        TRY(patterns_match(&options->focus, marker, is_focused));
    return *is_ignored ? NULL : patterns_match(&options->ignore, marker, is_ignored);
}

struct error *stack_filter_init(struct stack_filter *filter, const struct stack_table *table,
                                const struct stack_options *options, struct profile *profile)
{
    *filter = (struct stack_filter){
        .table = table,
        .options = options,
        .profile = profile,
        .frames = calloc(intern_count(&table->frames) + 1, sizeof(*filter->frames)),
        .stacks = calloc(intern_count(&table->stacks), sizeof(*filter->stacks)),
    };

    bool is_focused = patterns_are_empty(&options->focus), is_ignored = false;
    TRY(match_marker(options, LABEL_BEFORE_LOG, &is_focused, &is_ignored));
    filter->selects_before_log = is_focused && !is_ignored;
    return filter->frames && filter->stacks ? NULL : error_no_memory();
}

void stack_filter_deinit(struct stack_filter *filter)
{
    free(filter->frames);
    free(filter->stacks);
    VEC_DEINIT(&filter->path);
    buffer_deinit(&filter->raw);
    buffer_deinit(&filter->escaped);
}

struct error *stack_filter_add_label(struct stack_filter *filter, struct slice text,
                                     enum label_kind kind, uint32_t *ret)
{
    if (!filter->options->compat)
        TRY(label_escape(&filter->escaped, text, &text));
    return profile_add_label(filter->profile, text, kind, ret);
}

struct error *stack_filter_add_marker(struct stack_filter *filter, const char *text,
                                      enum label_kind kind, uint32_t *ret)
{
    uint32_t label;
    TRY(profile_add_label(filter->profile, slice_of(text), kind, &label));
    return intern_ids(&filter->profile->paths, (struct id_list){&label, 1}, ret);
}

/** Writes `file:line:function`, or as much of it as `granularity` asks for. */
static struct error *format_frame(struct stack_filter *filter, const struct frame *frame,
                                  enum granularity granularity, bool full_path, struct slice *ret)
{
    const char *separators = filter->options->compat ? "/" : "/\\";
    struct slice file = full_path ? frame->filename : slice_after_last(frame->filename, separators);

    if (frame->role >= ROLE_MODULE) {
        *ret = frame->name;
        return NULL;
    }

    buffer_truncate(&filter->raw, 0);
    buffer_add(&filter->raw,
               granularity == GRANULARITY_FILE && !file.length ? slice_of("??") : file);
    if (granularity == GRANULARITY_LINE) {
        buffer_add_byte(&filter->raw, ':');
        buffer_add_text(&filter->raw, integer_format(frame->line).text);
    }
    if (granularity != GRANULARITY_FILE && frame->role == ROLE_CODE) {
        buffer_add_byte(&filter->raw, ':');
        buffer_add(&filter->raw, frame->name);
    }
    return buffer_finish(&filter->raw, ret);
}

/** A pattern may fit the label as it is shown, or the frame in full with or without directory. */
static struct error *match_frame(struct stack_filter *filter, const struct patterns *patterns,
                                 const struct frame *frame, uint32_t label, bool *ret)
{
    TRY(patterns_match(patterns, profile_label_text(filter->profile, label).data, ret));
    for (int full_path = 0; full_path <= 1 && !*ret && !patterns_are_empty(patterns); full_path++) {
        struct slice text;
        TRY(format_frame(filter, frame, GRANULARITY_LINE, full_path, &text));
        TRY(patterns_match(patterns, text.data, ret));
    }
    return NULL;
}

static struct error *find_kind(const struct stack_options *options, const struct frame *frame,
                               enum label_kind *ret)
{
    *ret = frame_origin(frame);
    if (patterns_are_empty(&options->user_code) || frame->role >= ROLE_MODULE)
        return NULL;

    bool is_user;
    TRY(patterns_match(&options->user_code, frame->filename.data, &is_user));
    if (is_user || *ret == KIND_USER)
        *ret = is_user ? KIND_USER : KIND_LIBRARY;
    return NULL;
}

static bool is_chosen(const struct stack_options *options, const struct frame *frame,
                      enum label_kind kind, bool is_noise)
{
    switch (options->frames) {
    case FRAMES_DEFAULT:
        return !is_noise;
    case FRAMES_PYTHON:
        return frame_origin(frame) == KIND_USER || frame_origin(frame) == KIND_LIBRARY;
    case FRAMES_USER:
        return kind == KIND_USER;
    default:
        return true;
    }
}

/** What the granularity leaves out of a label is no part of its place. */
static struct error *set_place(struct stack_filter *filter, struct frame frame, uint32_t label)
{
    if (filter->options->granularity != GRANULARITY_LINE)
        frame.line = (struct integer){0};
    if (filter->options->granularity == GRANULARITY_FILE || frame.role == ROLE_LINE)
        frame.name = profile_label_text(filter->profile, label);
    return profile_set_place(filter->profile, label, &frame);
}

static struct error *judge_frame(struct stack_filter *filter, uint32_t id)
{
    const struct stack_options *options = filter->options;
    struct filtered_frame *result = &filter->frames[id];
    struct frame frame = stack_table_frame(filter->table, id);
    enum label_kind kind;
    TRY(find_kind(options, &frame, &kind));
    bool is_noise = frame_is_noise(&frame, options->compat);
    bool chosen = is_chosen(options, &frame, kind, is_noise);

    /* Noise is invisible to patterns too: nearly every stack has the same. */
    result->is_known = true;
    if (is_noise && !chosen)
        return NULL;

    struct slice text;
    bool is_hidden;
    TRY(format_frame(filter, &frame, options->granularity, options->full_paths, &text));
    TRY(stack_filter_add_label(filter, text, kind, &result->label));
    TRY(set_place(filter, frame, result->label));
    TRY(match_frame(filter, &options->focus, &frame, result->label, &result->is_focused));
    TRY(match_frame(filter, &options->ignore, &frame, result->label, &result->is_ignored));
    TRY(match_frame(filter, &options->hide, &frame, result->label, &is_hidden));

    is_hidden = is_hidden || rule_matches(&options->rules.omit_functions, frame.name) ||
                rule_matches(&options->rules.omit_filenames, frame.filename);
    result->is_kept = chosen && !is_hidden;
    result->is_reserve = !chosen && !is_hidden;
    result->merit = result->is_reserve ? frame_merit(&frame) : MERIT_ALLOCATOR;
    return NULL;
}

static const struct filtered_frame *most_telling(const struct stack_filter *filter,
                                                 struct id_list stack)
{
    const struct filtered_frame *best = NULL;
    for (size_t i = 0; i < stack.count; i++) {
        const struct filtered_frame *frame = &filter->frames[stack.ids[i]];
        if (frame->is_reserve && (!best || frame->merit > best->merit ||
                                  (frame->merit == best->merit && frame->merit == MERIT_OPERATOR)))
            best = frame;
    }
    return best;
}

/** Fills `filter->path`, outermost frame first. */
static struct error *collect_labels(struct stack_filter *filter, struct id_list stack)
{
    bool merges_repeats = filter->options->granularity == GRANULARITY_FILE;
    filter->path.count = 0;

    for (size_t i = stack.count; i-- > 0;) {
        const struct filtered_frame *frame = &filter->frames[stack.ids[i]];
        bool is_repeat = filter->path.count && VEC_LAST(&filter->path) == frame->label;
        if (frame->is_kept && !(merges_repeats && is_repeat))
            TRY(VEC_PUSH(&filter->path, frame->label));
    }

    const struct filtered_frame *stand_in = filter->path.count ? NULL : most_telling(filter, stack);
    return stand_in ? VEC_PUSH(&filter->path, stand_in->label) : NULL;
}

static void find_via(const struct stack_filter *filter, struct id_list stack,
                     struct filtered_stack *ret)
{
    size_t inner = 0;
    while (inner < stack.count && !filter->frames[stack.ids[inner]].is_kept)
        inner++;

    const struct filtered_frame *via =
        inner < stack.count ? most_telling(filter, (struct id_list){stack.ids, inner}) : NULL;
    ret->has_via = via && via->merit >= MERIT_OPERATOR;
    ret->via = ret->has_via ? via->label : 0;
}

static struct error *judge_stack(struct stack_filter *filter, struct id_list stack,
                                 struct filtered_stack *ret)
{
    const struct stack_options *options = filter->options;
    bool is_focused = patterns_are_empty(&options->focus);
    bool is_ignored = false;
    for (size_t i = 0; i < stack.count; i++) {
        const struct filtered_frame *frame = &filter->frames[stack.ids[i]];
        if (!frame->is_known)
            TRY(judge_frame(filter, stack.ids[i]));
        is_focused = is_focused || frame->is_focused;
        is_ignored = is_ignored || frame->is_ignored;
    }

    TRY(collect_labels(filter, stack));
    if (filter->path.count) {
        struct id_list labels = {filter->path.items, filter->path.count};
        TRY(intern_ids(&filter->profile->paths, labels, &ret->path));
    } else {
        const char *marker = options->compat && stack.count ? "" : LABEL_NO_FRAMES;
        TRY(stack_filter_add_marker(filter, marker, KIND_NO_STACK, &ret->path));
        TRY(match_marker(options, marker, &is_focused, &is_ignored));
    }

    find_via(filter, stack, ret);
    ret->is_selected = is_focused && !is_ignored;
    ret->is_known = true;
    return NULL;
}

struct error *stack_filter_apply(struct stack_filter *filter, uint32_t stack,
                                 struct filtered_stack *ret)
{
    if (!filter->stacks[stack].is_known)
        TRY(judge_stack(filter, stack_table_stack(filter->table, stack), &filter->stacks[stack]));
    *ret = filter->stacks[stack];
    return NULL;
}

struct error *stack_filter_apply_to_block(struct stack_filter *filter, const struct block *block,
                                          struct filtered_stack *ret)
{
    static const char *const MARKERS[] = {LABEL_BEFORE_LOG, LABEL_FREED_AT};
    TRY(stack_filter_apply(filter, block->stack, ret));
    if (!block->is_before_log)
        return NULL;

    ret->is_selected = filter->selects_before_log;
    if (block->stack == EMPTY_STACK)
        return stack_filter_add_marker(filter, LABEL_BEFORE_LOG, KIND_NO_STACK, &ret->path);

    struct id_list frames = intern_key_ids(&filter->profile->paths, ret->path);
    filter->path.count = 0;
    TRY(VEC_RESERVE(&filter->path, COUNT_OF(MARKERS) + frames.count));
    for (size_t i = 0; i < COUNT_OF(MARKERS); i++)
        TRY(profile_add_label(filter->profile, slice_of(MARKERS[i]), KIND_NO_STACK,
                              &filter->path.items[i]));

    memcpy(filter->path.items + COUNT_OF(MARKERS), frames.ids, frames.count * sizeof(uint32_t));
    struct id_list labels = {filter->path.items, COUNT_OF(MARKERS) + frames.count};
    return intern_ids(&filter->profile->paths, labels, &ret->path);
}
