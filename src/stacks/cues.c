#include "stacks/cues.h"

#include "stacks/origin.h"

/**
 * A frame matches if its file holds one of `files` and its function one of `functions`. Words are
 * joined by '|'. One with a leading '=' must be the whole name, and one with a '/' may be anywhere
 * in the path. NULL matches all.
 */
struct known_name {
    enum cue cue;
    const char *files;
    const char *functions;
};

/* For each frame, the first match counts. */
static const struct known_name PYTHON_NAMES[] = {
    {CUE_ENTRY, NULL, "=<module>|=main|=_run_module_as_main|=_bootstrap"},
    {CUE_ZERO_GRAD, NULL, "zero_grad"},
    {CUE_KV_CACHE, NULL, "kv_cache|kvcache|init_cache|initialize_cache|setup_cache"},
    {CUE_KV_CACHE, "kv_cache|kvcache|=cache_utils.py|/mem_cache/", NULL},
    {CUE_GRADIENT_REDUCTION, "/fsdp/", "=foreach_reduce|=_reduce_grad"},
    {CUE_COMMUNICATION, NULL,
     "all_gather|allgather|all_reduce|allreduce|reduce_scatter|all_to_all|alltoall|"
     "_ddp_init_helper|_rebuild_buckets"},
    {CUE_COMMUNICATION, "=distributed_c10d.py", NULL},
    {CUE_COMMUNICATION, "/fsdp/", "=_alloc_storage|unshard"},
    {CUE_INPUT, "/utils/data/|dataloader|data_loader|=data.py|=dataset.py|=datasets.py", NULL},
    {CUE_INPUT, NULL,
     "collate|get_batch|next_batch|load_batch|prepare_input|batch_to_device|data_to_device|"
     "send_to_device"},
    {CUE_RECOMPUTATION, "checkpoint", "=backward|=unpack_hook|=recompute_fn"},
    {CUE_BACKWARD, NULL, "=backward|=_engine_run_backward"},
    {CUE_BACKWARD, "/torch/", "_pre_backward|_post_backward|=grad"},
    {CUE_WEIGHTS, "=module.py", "=_apply"},
    {CUE_WEIGHTS, NULL, "=set_module_tensor_to_device|=initialize_parameters"},
    {CUE_FORWARD, NULL, "=forward|=_call_impl|=training_step|=closure|loss|cross_entropy"},
    {CUE_OPTIMIZER_SETUP, "/optim/|/optimizers/|optimizer|adam|sgd", "=__init__|=load_state_dict"},
    /* SGD makes its momentum in the function that does its arithmetic. */
    {CUE_OPTIMIZER, "=sgd.py", NULL},
    {CUE_OPTIMIZER_MATH, NULL, "_multi_tensor_|_single_tensor_|_fused_adam|clip_grad|unscale_"},
    {CUE_OPTIMIZER, "/optim/|/optimizer/|/optimizers/", NULL},
    {CUE_OPTIMIZER, "optim|adam|sgd|lion|muon", "=step|init_state|_init_group"},
    {CUE_SETUP, NULL,
     "=__init__|=_apply|reset_parameters|from_pretrained|state_dict|load_model|load_weight|"
     "init_weight|build_model"},
    {CUE_SETUP, "torch/serialization.py|safetensors/", NULL},
};

static const struct known_name NATIVE_NAMES[] = {
    {CUE_WORKSPACE, NULL, "CUDABlasHandle|CUDABlasLtWorkspace|getNewWorkspace"},
    {CUE_COMMUNICATION, NULL, "c10d::"},
    {CUE_GRADIENT, NULL, "AccumulateGrad"},
    {CUE_BACKWARD, NULL, "autograd::Engine::"},
    {CUE_OPTIMIZER, NULL, "torch::optim::"},
    {CUE_FORWARD, NULL, "Impl::forward"},
    {CUE_COLLECTOR, NULL, "gc_collect|PyGC_Collect|=delete_garbage"},
    /* A profiler's operators and annotations. */
    {CUE_BACKWARD, NULL, "autograd::engine::"},
    {CUE_ZERO_GRAD, NULL, "Optimizer.zero_grad"},
    {CUE_OPTIMIZER, NULL, "Optimizer.step"},
    {CUE_INPUT, NULL, "DataLoader"},
};

struct frame_cue {
    enum cue cue;
    enum category ruled;
    uint32_t function; /* 0 unless it is Python that was running. */
    bool is_forward;   /* It runs a model or a layer, as a loss function or a closure need not. */
    bool is_native;
};

struct examiner {
    const struct rules *rules;
    struct buffer text;
    struct intern_table functions, calls;
    VEC(uint32_t) callers;
};

static void examiner_deinit(struct examiner *examiner)
{
    buffer_deinit(&examiner->text);
    intern_deinit(&examiner->functions);
    intern_deinit(&examiner->calls);
    VEC_DEINIT(&examiner->callers);
}

static bool holds_word(struct slice path, struct slice name, const char *words)
{
    for (struct slice rest = slice_of(words ? words : ""); rest.length;) {
        char word[32] = "";
        struct slice field = slice_split(&rest, '|');
        memcpy(word, field.data, MIN(field.length, sizeof(word) - 1));
        if (word[0] == '=' ? slice_is(name, word + 1)
                           : slice_contains(strchr(word, '/') ? path : name, word))
            return true;
    }
    return !words;
}

static enum cue match_names(const struct known_name *names, size_t count, struct slice path,
                            struct slice function)
{
    struct slice file = slice_after_last(path, "/");
    for (size_t i = 0; i < count; i++) {
        if (holds_word(function, function, names[i].functions) &&
            holds_word(path, file, names[i].files))
            return names[i].cue;
    }
    return CUE_NONE;
}

/** "path:line:function", with forward slashes. */
static struct error *write_frame(struct buffer *buffer, const struct frame *frame,
                                 struct slice *ret)
{
    buffer_truncate(buffer, 0);
    for (size_t i = 0; i < frame->filename.length; i++)
        buffer_add_byte(buffer, frame->filename.data[i] == '\\' ? '/' : frame->filename.data[i]);
    buffer_add_byte(buffer, ':');
    buffer_add_text(buffer, integer_format(frame->line).text);
    buffer_add_byte(buffer, ':');
    buffer_add(buffer, frame->name);
    return buffer_finish(buffer, ret);
}

static struct error *examine_python(struct examiner *examiner, const struct frame *frame,
                                    struct slice path, struct frame_cue *ret)
{
    /* The texts are interned, so their addresses tell them apart. */
    const char *function[] = {frame->filename.data, frame->name.data};
    TRY(intern(&examiner->functions, KEY_OF(function), &ret->function));
    ret->function++;

    ret->cue = match_names(PYTHON_NAMES, COUNT_OF(PYTHON_NAMES), path, frame->name);
    ret->is_forward =
        slice_contains(frame->name, "forward") && !slice_contains(frame->name, "backward");
    if (ret->is_forward && !ret->cue)
        ret->cue = CUE_FORWARD;
    return NULL;
}

static struct error *examine_frame(struct examiner *examiner, const struct frame *frame,
                                   struct frame_cue *ret)
{
    struct slice text;
    TRY(write_frame(&examiner->text, frame, &text));
    for (enum category category = CATEGORY_COUNT; category-- > 0;) {
        if (rule_matches(&examiner->rules->categories[category], text))
            ret->ruled = category;
    }

    if (frame->role == ROLE_SOURCE_LINE || frame->role == ROLE_FORWARD_LINE) {
        ret->cue = frame->role == ROLE_FORWARD_LINE ? CUE_BACKWARD : CUE_NONE;
        return NULL;
    }

    enum label_kind origin = frame_origin(frame);
    struct slice path = slice_until(text, frame->filename.length);
    if (frame->role <= ROLE_LINE && (origin == KIND_USER || origin == KIND_LIBRARY))
        return examine_python(examiner, frame, path, ret);

    struct slice parameters = frame->name;
    ret->cue =
        match_names(NATIVE_NAMES, COUNT_OF(NATIVE_NAMES), path, slice_split(&parameters, '('));
    ret->is_forward = ret->cue == CUE_FORWARD;
    ret->is_native = frame->role == ROLE_CODE;
    return NULL;
}

/** `part` is the innermost of the cues for a forward pass and an optimizer. */
static enum phase phase_of(unsigned all, enum cue part)
{
    if (all & (BIT(CUE_BACKWARD) | BIT(CUE_RECOMPUTATION) | BIT(CUE_GRADIENT) |
               BIT(CUE_GRADIENT_REDUCTION)))
        return PHASE_BACKWARD;
    if (all & BIT(CUE_INPUT))
        return PHASE_DATA;
    if (part == CUE_FORWARD)
        return PHASE_FORWARD;
    if (part && !(all & BIT(CUE_OPTIMIZER_SETUP)))
        return PHASE_OPTIMIZER;
    return all & (BIT(CUE_SETUP) | BIT(CUE_WEIGHTS) | BIT(CUE_OPTIMIZER_SETUP)) ? PHASE_SETUP
                                                                                : PHASE_UNKNOWN;
}

/** `stack` begins with the outermost `forward`. */
static struct error *name_call(struct examiner *examiner, const struct frame_cue *frames,
                               struct id_list stack, struct stack_cues *ret)
{
    examiner->callers.count = 0;
    TRY(VEC_PUSH(&examiner->callers, frames[stack.ids[0]].function));
    for (size_t i = 1; i < stack.count; i++) {
        if (frames[stack.ids[i]].function)
            TRY(VEC_PUSH(&examiner->callers, stack.ids[i]));
    }

    struct id_list callers = {examiner->callers.items, examiner->callers.count};
    TRY(intern_ids(&examiner->calls, callers, &ret->call));
    ret->call++;
    ret->call_line = stack.ids[0] + 1;
    return NULL;
}

static struct error *examine_stack(struct examiner *examiner, const struct frame_cue *frames,
                                   struct id_list stack, struct stack_cues *ret)
{
    enum cue part = CUE_NONE;
    size_t forward_count = 0, outermost_forward = 0;
    for (size_t i = 0; i < stack.count; i++) {
        const struct frame_cue *frame = &frames[stack.ids[i]];
        ret->all |= BIT(frame->cue);
        ret->has_native_frames |= frame->is_native;
        if (!ret->innermost && frame->cue <= CUE_KV_CACHE)
            ret->innermost = frame->cue;
        if (!part && frame->cue <= CUE_OPTIMIZER_MATH)
            part = frame->cue;
        if (!ret->ruled)
            ret->ruled = frame->ruled;
        if (frame->function && !ret->function) {
            ret->function = frame->function;
            ret->line = stack.ids[i] + 1;
        }
        ret->root = frame->function ? frame->function : ret->root;
        outermost_forward = frame->is_forward ? i : outermost_forward;
        forward_count += frame->is_forward;
    }

    ret->phase = phase_of(ret->all, part);
    ret->is_in_submodule = forward_count > 1;
    struct id_list call = {stack.ids + outermost_forward, stack.count - outermost_forward};
    return forward_count ? name_call(examiner, frames, call, ret) : NULL;
}

struct error *cues_init(struct cues *cues, const struct stack_table *table,
                        const struct rules *rules)
{
    *cues = (struct cues){.table = table};
    TRY(ALLOCATE(&cues->frames, intern_count(&table->frames)));
    TRY(ALLOCATE(&cues->of, intern_count(&table->stacks)));

    CLEANUP(examiner_deinit) struct examiner examiner = {.rules = rules};
    for (uint32_t id = 0; id < intern_count(&table->frames); id++) {
        struct frame frame = stack_table_frame(table, id);
        TRY(examine_frame(&examiner, &frame, &cues->frames[id]));
    }
    for (uint32_t id = EMPTY_STACK + 1; id < intern_count(&table->stacks); id++)
        TRY(examine_stack(&examiner, cues->frames, stack_table_stack(table, id), &cues->of[id]));
    cues->function_count = (uint32_t)intern_count(&examiner.functions);
    cues->call_count = (uint32_t)intern_count(&examiner.calls);
    return NULL;
}

void cues_deinit(struct cues *cues)
{
    free(cues->frames);
    free(cues->of);
}

/** Removes the outermost Python frame and all beyond it. Returns false if there is none. */
static bool take_outermost(const struct cues *cues, struct id_list *stack, uint32_t *ret)
{
    while (stack->count) {
        *ret = stack->ids[--stack->count];
        if (cues->frames[*ret].function)
            return true;
    }
    return false;
}

int compare_source_order(const struct cues *cues, uint32_t left, uint32_t right)
{
    struct id_list lefts = stack_table_stack(cues->table, left);
    struct id_list rights = stack_table_stack(cues->table, right);
    for (uint32_t a, b; take_outermost(cues, &lefts, &a) && take_outermost(cues, &rights, &b);) {
        if (cues->frames[a].function != cues->frames[b].function)
            return 0;
        if (a != b)
            return COMPARE(stack_table_frame(cues->table, a).line.bits,
                           stack_table_frame(cues->table, b).line.bits);
    }
    return 0;
}

/** The words of a row for this kind of name. NULL past the last row. */
static const char *words_in_row(enum name_kind kind, size_t row)
{
    bool is_native = kind == NAME_OF_NATIVE_FUNCTION;
    if (row >= (is_native ? COUNT_OF(NATIVE_NAMES) : COUNT_OF(PYTHON_NAMES)))
        return NULL;

    const struct known_name *known = is_native ? &NATIVE_NAMES[row] : &PYTHON_NAMES[row];
    const char *words = kind <= NAME_OF_FILE ? known->files : known->functions;
    return words ? words : "";
}

bool is_cue_name(enum name_kind kind, struct slice name)
{
    const char *words;
    for (size_t row = 0; name.length && (words = words_in_row(kind, row)); row++) {
        for (struct slice rest = slice_of(words); rest.length;) {
            struct slice word = slice_split(&rest, '|'), whole = slice_after_last(word, "=/");
            if (whole.length < word.length && !slice_compare(whole, name))
                return true;
        }
    }
    return false;
}

/** Leaves it out if it is in what was added since `start`. */
static void add_word_if_held(struct slice field, struct slice name, size_t start,
                             struct buffer *out)
{
    char word[32] = "";
    memcpy(word, field.data, MIN(field.length, sizeof(word) - 1));
    if (!word[0] || !slice_contains(name, word))
        return;
    if (out->bytes.count > start &&
        slice_contains((struct slice){out->bytes.items + start, out->bytes.count - start}, word))
        return;

    buffer_add_text(out, word + (word[0] == '/'));
    buffer_add_text(out, strchr(word, '/') ? "" : "_");
}

void add_cue_words(enum name_kind kind, struct slice name, struct buffer *out)
{
    size_t start = out->bytes.count;
    const char *words;
    for (size_t row = 0; (words = words_in_row(kind, row)); row++) {
        for (struct slice rest = slice_of(words); rest.length;) {
            struct slice word = slice_split(&rest, '|');
            size_t folder_length = directory_length(word);
            if (kind == NAME_OF_FOLDER)
                add_word_if_held(slice_until(word, folder_length), name, start, out);
            else if (!folder_length && word.data[0] != '=')
                add_word_if_held(word, name, start, out);
        }
    }
    if (kind == NAME_OF_FUNCTION) {
        add_word_if_held(slice_of("forward"), name, start, out);
        add_word_if_held(slice_of("backward"), name, start, out);
    }
}
