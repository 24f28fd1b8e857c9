#include "stacks/phase.h"

#include "base/buffer.h"
#include "stacks/origin.h"

/**
 * A frame matches if its path holds one of `paths` and its function one of `functions`. Words are
 * joined by '|'. One with a leading '=' must be the whole function or file name. NULL matches all.
 */
struct cue {
    enum phase phase;
    const char *paths;
    const char *functions;
};

/* For each frame, the first match counts. */
static const struct cue PYTHON_CUES[] = {
    {PHASE_CACHE, NULL, "kv_cache|init_cache|initialize_cache"},
    {PHASE_COMMUNICATION, NULL,
     "all_gather|allgather|all_reduce|allreduce|reduce_scatter|all_to_all|alltoall|"
     "_ddp_init_helper|_rebuild_buckets"},
    {PHASE_COMMUNICATION, "=distributed_c10d.py", NULL},
    {PHASE_INPUT, "/utils/data/|dataloader|data_loader|=data.py|=dataset.py|=datasets.py", NULL},
    {PHASE_INPUT, NULL,
     "collate|get_batch|next_batch|load_batch|prepare_input|batch_to_device|data_to_device|"
     "send_to_device"},
    {PHASE_BACKWARD, NULL, "=backward|=_engine_run_backward"},
    {PHASE_FORWARD, NULL, "=forward|=_call_impl|=training_step|=closure|loss|cross_entropy"},
    /* SGD makes its momentum in the function that does its arithmetic. */
    {PHASE_OPTIMIZER, "=sgd.py", NULL},
    {PHASE_OPTIMIZER_MATH, NULL, "_multi_tensor_|_single_tensor_|_fused_adam|clip_grad|unscale_"},
    {PHASE_OPTIMIZER, "/optim/|/optimizer/|/optimizers/", NULL},
    {PHASE_OPTIMIZER, "optim|adam|sgd|lion|muon", "=step|=__init__|init_state|_init_group"},
    {PHASE_SETUP, NULL,
     "=__init__|=_apply|reset_parameters|from_pretrained|state_dict|load_model|load_weight|"
     "init_weight|build_model"},
    {PHASE_SETUP, "torch/serialization.py|safetensors/", NULL},
};

static const struct cue NATIVE_CUES[] = {
    {PHASE_CACHE, NULL, "CUDABlasHandle|CUDABlasLtWorkspace|getNewWorkspace"},
    {PHASE_COMMUNICATION, NULL, "c10d::"},
    {PHASE_GRADIENT, NULL, "AccumulateGrad"},
    {PHASE_BACKWARD, NULL, "autograd::Engine::"},
    {PHASE_OPTIMIZER, NULL, "torch::optim::"},
    {PHASE_FORWARD, NULL, "Impl::forward"},
    /* A profiler's operators and annotations. */
    {PHASE_BACKWARD, NULL, "autograd::engine::"},
    {PHASE_OPTIMIZER, NULL, "Optimizer.step"},
    {PHASE_INPUT, NULL, "DataLoader"},
};

struct frame_phase {
    enum phase phase;
    enum category ruled;
    bool is_call;
};

static bool holds_word(struct slice text, struct slice whole, const char *words)
{
    for (struct slice rest = slice_of(words ? words : ""); rest.length;) {
        char word[32] = "";
        struct slice field = slice_split(&rest, '|');
        memcpy(word, field.data, MIN(field.length, sizeof(word) - 1));
        if (word[0] == '=' ? slice_is(whole, word + 1) : slice_contains(text, word))
            return true;
    }
    return !words;
}

static enum phase match_cues(const struct cue *cues, size_t count, struct slice path,
                             struct slice function)
{
    for (size_t i = 0; i < count; i++) {
        if (holds_word(function, function, cues[i].functions) &&
            holds_word(path, slice_after_last(path, "/"), cues[i].paths))
            return cues[i].phase;
    }
    return PHASE_NONE;
}

static bool is_part_of_step(enum phase phase)
{
    return phase >= PHASE_OPTIMIZER && phase <= PHASE_FORWARD;
}

static struct error *examine_frame(const struct frame *frame, const struct rules *rules,
                                   struct buffer *scratch, struct frame_phase *ret)
{
    struct slice text;
    buffer_truncate(scratch, 0);
    for (size_t i = 0; i < frame->filename.length; i++)
        buffer_add_byte(scratch, frame->filename.data[i] == '\\' ? '/' : frame->filename.data[i]);
    buffer_add_byte(scratch, ':');
    buffer_add_text(scratch, integer_format(frame->line).text);
    buffer_add_byte(scratch, ':');
    buffer_add(scratch, frame->name);
    TRY(buffer_finish(scratch, &text));

    for (enum category category = CATEGORY_COUNT; category-- > 0;) {
        if (rule_matches(&rules->categories[category], text))
            ret->ruled = category;
    }

    enum label_kind origin = frame_origin(frame);
    struct slice path = slice_until(text, frame->filename.length);
    struct slice parameters = frame->name;
    ret->phase =
        origin == KIND_USER || origin == KIND_LIBRARY
            ? match_cues(PYTHON_CUES, COUNT_OF(PYTHON_CUES), path, frame->name)
            : match_cues(NATIVE_CUES, COUNT_OF(NATIVE_CUES), path, slice_split(&parameters, '('));

    /* Every call of a module passes through the same _call_impl, which so tells none apart. */
    ret->is_call = ret->phase == PHASE_FORWARD
                       ? slice_is(frame->name, "forward")
                       : is_part_of_step(ret->phase) || ret->phase == PHASE_SETUP;
    return NULL;
}

static struct stack_phase examine_stack(struct id_list stack, const struct frame_phase *frames)
{
    struct stack_phase result = {.phase = stack.count ? PHASE_NONE : PHASE_NO_STACK};
    for (size_t i = 0; i < stack.count; i++) {
        const struct frame_phase *frame = &frames[stack.ids[i]];
        if (frame->phase > result.phase &&
            !(is_part_of_step(frame->phase) && is_part_of_step(result.phase)))
            result.phase = frame->phase;
        if (!result.ruled)
            result.ruled = frame->ruled;
        result.is_in_backward = result.is_in_backward || frame->phase == PHASE_BACKWARD;
        result.call = frame->is_call ? stack.ids[i] + 1 : result.call;
    }
    return result;
}

struct error *find_phases(const struct stack_table *table, const struct rules *rules,
                          struct stack_phase **ret)
{
    AUTO_FREE struct frame_phase *frames = NULL;
    TRY(ALLOCATE(&frames, intern_count(&table->frames)));
    TRY(ALLOCATE(ret, intern_count(&table->stacks)));

    CLEANUP(buffer_deinit) struct buffer scratch = {0};
    for (uint32_t id = 0; id < intern_count(&table->frames); id++) {
        struct frame frame = stack_table_frame(table, id);
        TRY(examine_frame(&frame, rules, &scratch, &frames[id]));
    }
    for (uint32_t id = 0; id < intern_count(&table->stacks); id++)
        (*ret)[id] = examine_stack(stack_table_stack(table, id), frames);
    return NULL;
}
