#include "stacks/stack_filter.h"

/* What the switch in a picture offers. */
enum {
    SWITCHED_CHOICES =
        BIT(FRAMES_COMPACT) | BIT(FRAMES_USER) | BIT(FRAMES_PYTHON) | BIT(FRAMES_DEFAULT)
};

void stack_options_deinit(struct stack_options *options)
{
    patterns_deinit(&options->user_code.patterns);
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
    *filter = (struct stack_filter){.table = table, .options = options, .profile = profile};
    TRY(ALLOCATE(&filter->frames, intern_count(&table->frames)));
    TRY(ALLOCATE(&filter->stacks, intern_count(&table->stacks)));

    profile->frames = options->frames;
    profile->variant_choices =
        options->is_for_picture ? SWITCHED_CHOICES | BIT(options->frames) : 0;

    bool is_focused = patterns_are_empty(&options->focus), is_ignored = false;
    TRY(match_marker(options, LABEL_BEFORE_LOG, &is_focused, &is_ignored));
    filter->selects_before_log = is_focused && !is_ignored;
    return NULL;
}

void stack_filter_deinit(struct stack_filter *filter)
{
    free(filter->frames);
    free(filter->stacks);
    VEC_DEINIT(&filter->path.labels);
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

static struct slice base_name_of(const struct stack_options *options, struct slice path)
{
    return slice_after_last(path, options->compat ? "/" : PATH_SEPARATORS);
}

static struct slice shown_path_of(const struct stack_options *options, struct slice path)
{
    struct slice end;
    if (options->full_paths)
        return path;
    return options->short_paths && find_path_end(options->short_paths, path, &end)
               ? end
               : base_name_of(options, path);
}

static void add_function(struct buffer *out, const struct frame *frame)
{
    buffer_add(out, frame->name);
    if (frame->role == ROLE_FORWARD_LINE)
        buffer_add_text(out, LABEL_IN_BACKWARD);
}

/** Writes `file:line:function`, or as much of it as `granularity` asks for. */
static struct error *format_frame(struct stack_filter *filter, const struct frame *frame,
                                  enum granularity granularity, struct slice file,
                                  struct slice *ret)
{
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
    if (granularity != GRANULARITY_FILE && frame->role != ROLE_LINE) {
        buffer_add_byte(&filter->raw, ':');
        add_function(&filter->raw, frame);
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
        TRY(format_frame(
            filter, frame, GRANULARITY_LINE,
            full_path ? frame->filename : base_name_of(filter->options, frame->filename), &text));
        TRY(patterns_match(patterns, text.data, ret));
    }
    return NULL;
}

/** What the granularity leaves out of a label is no part of its place. */
static struct error *set_place(struct stack_filter *filter, struct frame frame, uint32_t label)
{
    if (filter->options->granularity != GRANULARITY_LINE)
        frame.line = (struct integer){0};
    if (frame.role == ROLE_FORWARD_LINE) {
        buffer_truncate(&filter->raw, 0);
        add_function(&filter->raw, &frame);
        TRY(buffer_finish(&filter->raw, &frame.name));
    }
    if (filter->options->granularity == GRANULARITY_FILE || frame.role == ROLE_LINE)
        frame.name = profile_label_text(filter->profile, label);
    return profile_set_place(filter->profile, label, &frame);
}

static struct error *match_patterns(struct stack_filter *filter, const struct frame *frame,
                                    struct frame_facts *facts)
{
    const struct stack_options *options = filter->options;
    TRY(match_frame(filter, &options->hide, frame, facts->label, &facts->is_hidden));
    facts->is_hidden = facts->is_hidden ||
                       rule_matches(&options->rules.omit_functions, frame->name) ||
                       rule_matches(&options->rules.omit_filenames, frame->filename);

    /* Noise is invisible to these: nearly every stack has the same. */
    if (facts->is_noise && !choice_keeps(options->frames, facts))
        return NULL;
    TRY(match_frame(filter, &options->focus, frame, facts->label, &facts->is_focused));
    return match_frame(filter, &options->ignore, frame, facts->label, &facts->is_ignored);
}

/** A label that nothing uses would still change the tables of an export. */
static bool needs_label(const struct stack_options *options, const struct frame_facts *facts)
{
    if (role_is_added(facts->role))
        return options->frames != FRAMES_DEFAULT || options->is_for_picture ||
               !patterns_are_empty(&options->focus) || !patterns_are_empty(&options->ignore);
    return !facts->is_noise || facts->is_python || facts->is_user || options->frames == FRAMES_ALL;
}

static struct error *examine_frame(struct stack_filter *filter, uint32_t id)
{
    const struct stack_options *options = filter->options;
    struct frame frame = stack_table_frame(filter->table, id);
    enum label_kind origin = frame_origin(&frame), kind;
    TRY(find_frame_kind(&options->user_code, &frame, origin, &kind));

    struct frame_facts *facts = &filter->frames[id];
    *facts = (struct frame_facts){.is_known = true,
                                  .is_user = kind == KIND_USER,
                                  .is_python = origin == KIND_USER || origin == KIND_LIBRARY,
                                  .is_noise = frame_is_noise(&frame, options->compat),
                                  .role = frame.role};
    if (!needs_label(options, facts))
        return NULL;

    struct slice text;
    facts->merit = frame_merit(&frame);
    facts->is_wrapper = facts->is_python && frame_is_wrapper(&frame);
    TRY(format_frame(filter, &frame, options->granularity, shown_path_of(options, frame.filename),
                     &text));
    TRY(stack_filter_add_label(filter, text, kind, &facts->label));
    TRY(set_place(filter, frame, facts->label));
    return match_patterns(filter, &frame, facts);
}

static void merge_repeats(struct label_list *path)
{
    size_t kept = 0;
    for (size_t i = 0; i < path->labels.count; i++) {
        if (!kept || path->labels.items[kept - 1] != path->labels.items[i])
            path->labels.items[kept++] = path->labels.items[i];
    }
    path->labels.count = kept;
}

static struct error *intern_path(struct stack_filter *filter, uint32_t *ret)
{
    struct id_list labels = {filter->path.labels.items, filter->path.labels.count};
    return intern_ids(&filter->profile->paths, labels, ret);
}

static bool has_running_frame(struct examined_stack stack)
{
    for (size_t i = 0; i < stack.frames.count; i++) {
        if (!role_is_added(stack.facts[stack.frames.ids[i]].role))
            return true;
    }
    return false;
}

/** What stands for a stack of which no frame is left. */
static const char *marker_of(const struct stack_options *options, struct examined_stack stack)
{
    if (!has_running_frame(stack))
        return LABEL_NO_FRAMES;
    if (options->compat)
        return "";
    return options->is_for_picture ? LABEL_HIDDEN_FRAMES : LABEL_NO_FRAMES;
}

/** Leaves `filter->path` empty if the path is a marker. */
static struct error *find_path(struct stack_filter *filter, struct examined_stack stack,
                               enum frame_choice choice, uint32_t *ret)
{
    TRY(choose_frames(stack, choice, &filter->path));
    if (filter->options->granularity == GRANULARITY_FILE)
        merge_repeats(&filter->path);
    return filter->path.labels.count
               ? intern_path(filter, ret)
               : stack_filter_add_marker(filter, marker_of(filter->options, stack), KIND_NO_STACK,
                                         ret);
}

static struct error *find_variants(struct stack_filter *filter, struct examined_stack stack,
                                   struct filtered_stack *ret)
{
    uint32_t paths[FRAME_CHOICE_COUNT];
    for (enum frame_choice choice = 0; choice < FRAME_CHOICE_COUNT; choice++) {
        paths[choice] = ret->path;
        if (choice != filter->options->frames && filter->profile->variant_choices & BIT(choice))
            TRY(find_path(filter, stack, choice, &paths[choice]));
    }
    return profile_add_variants(filter->profile, paths, &ret->variants);
}

static struct error *examine_stack(struct stack_filter *filter, struct id_list frames,
                                   struct filtered_stack *ret)
{
    const struct stack_options *options = filter->options;
    bool is_focused = patterns_are_empty(&options->focus);
    bool is_ignored = false;
    for (size_t i = 0; i < frames.count; i++) {
        const struct frame_facts *frame = &filter->frames[frames.ids[i]];
        if (!frame->is_known)
            TRY(examine_frame(filter, frames.ids[i]));
        is_focused = is_focused || frame->is_focused;
        is_ignored = is_ignored || frame->is_ignored;
    }

    struct examined_stack stack = {frames, filter->frames};
    TRY(find_path(filter, stack, options->frames, &ret->path));
    if (!filter->path.labels.count)
        TRY(match_marker(options, LABEL_NO_FRAMES, &is_focused, &is_ignored));
    if (options->is_for_picture)
        TRY(find_variants(filter, stack, ret));

    const struct frame_facts *via = find_via(stack, options->frames);
    ret->has_via = via;
    ret->via = via ? via->label : 0;
    ret->is_selected = is_focused && !is_ignored;
    ret->is_known = true;
    return NULL;
}

struct error *stack_filter_apply(struct stack_filter *filter, uint32_t stack,
                                 struct filtered_stack *ret)
{
    if (!filter->stacks[stack].is_known)
        TRY(examine_stack(filter, stack_table_stack(filter->table, stack), &filter->stacks[stack]));
    *ret = filter->stacks[stack];
    return NULL;
}

struct error *stack_filter_label_frame(struct stack_filter *filter, uint32_t frame, uint32_t *ret)
{
    if (!filter->frames[frame].is_known)
        TRY(examine_frame(filter, frame));
    *ret = filter->frames[frame].label;
    return NULL;
}

/** Replaces `*path` with one that says that its frames are where the memory was freed. */
static struct error *mark_as_freed_at(struct stack_filter *filter, uint32_t *path)
{
    static const char *const MARKERS[] = {LABEL_BEFORE_LOG, LABEL_FREED_AT};

    struct id_list frames = intern_key_ids(&filter->profile->paths, *path);
    filter->path.labels.count = 0;
    TRY(VEC_RESERVE(&filter->path.labels, COUNT_OF(MARKERS) + frames.count));
    uint32_t *labels = filter->path.labels.items;
    for (size_t i = 0; i < COUNT_OF(MARKERS); i++)
        TRY(profile_add_label(filter->profile, slice_of(MARKERS[i]), KIND_NO_STACK, &labels[i]));

    memcpy(labels + COUNT_OF(MARKERS), frames.ids, frames.count * sizeof(*labels));
    filter->path.labels.count = COUNT_OF(MARKERS) + frames.count;
    return intern_path(filter, path);
}

/** With PyTorch's frames, added ones change nothing. */
static bool shows_as_empty(const struct stack_filter *filter, uint32_t id)
{
    struct examined_stack stack = {stack_table_stack(filter->table, id), filter->frames};
    bool shows_added = filter->options->frames != FRAMES_DEFAULT || filter->options->is_for_picture;
    return shows_added ? id == EMPTY_STACK : !has_running_frame(stack);
}

struct error *stack_filter_apply_to_block(struct stack_filter *filter, const struct block *block,
                                          struct filtered_stack *ret)
{
    TRY(stack_filter_apply(filter, block->stack, ret));
    if (!block->is_before_log)
        return NULL;

    ret->is_selected = filter->selects_before_log;
    if (shows_as_empty(filter, block->stack)) {
        ret->variants = 0;
        return stack_filter_add_marker(filter, LABEL_BEFORE_LOG, KIND_NO_STACK, &ret->path);
    }

    TRY(mark_as_freed_at(filter, &ret->path));
    if (!ret->variants)
        return NULL;

    uint32_t paths[FRAME_CHOICE_COUNT];
    memcpy(paths, intern_key(&filter->profile->variants, ret->variants - 1).data, sizeof(paths));
    for (size_t i = 0; i < FRAME_CHOICE_COUNT; i++)
        TRY(mark_as_freed_at(filter, &paths[i]));
    return profile_add_variants(filter->profile, paths, &ret->variants);
}
