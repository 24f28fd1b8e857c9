#include "redact/texts.h"

#include "model/category.h"
#include "model/event_log.h"
#include "read/traceback.h"
#include "redact/native_frame.h"
#include "redact/python_frame.h"
#include "stacks/origin.h"

typedef void frame_redactor(struct redacted_text *text, const struct frame *frame);

/* How PyTorch's own annotations begin. The rest may name the user's class or module. */
static const char *const ANNOTATION_STARTS[] = {"ProfilerStep#",
                                                "ProfilerStep",
                                                "Optimizer.step#",
                                                "Optimizer.zero_grad#",
                                                "Torch-Compiled Region: ",
                                                "FSDP::forward_prefetch for ",
                                                "FSDP::backward_prefetch for ",
                                                NULL};

static const char OPTIMIZERS[] = "Adadelta Adafactor Adagrad Adam AdamW Adamax ASGD LBFGS Muon "
                                 "NAdam RAdam RMSprop Rprop SGD SparseAdam";

/* These may be followed by " (MODULE)". */
static const char ANNOTATIONS[] =
    "N/A DataParallel.forward DistributedDataParallel.forward FSDP::all_gather "
    "FSDP::all_gather_copy_out FSDP::cast_forward_inputs FSDP::cast_forward_outputs "
    "FSDP::inputs_to_device FSDP::post_backward FSDP::post_backward_accumulate "
    "FSDP::post_backward_reduce FSDP::post_backward_reshard FSDP::post_forward FSDP::pre_backward "
    "FSDP::pre_forward FSDP::root_post_backward FSDP::root_post_backward_callback "
    "FSDP::root_pre_forward FullyShardedDataParallel.forward "
    "FullyShardedDataParallel._post_backward_hook FullyShardedDataParallel._post_backward_prefetch "
    "FullyShardedDataParallel._post_backward_hook_reshard_only "
    "FullyShardedDataParallel._post_forward FullyShardedDataParallel._pre_backward_hook "
    "FullyShardedDataParallel._pre_backward_prefetch FullyShardedDataParallel._pre_forward "
    "FullyShardedDataParallel._pre_forward_prefetch FullyShardedDataParallel._root_pre_forward "
    "FullyShardedDataParallel._to_kwargs "
    "enumerate(DataLoader)#_SingleProcessDataLoaderIter.__next__ "
    "enumerate(DataLoader)#_MultiProcessingDataLoaderIter.__next__";

/* Other stages may have the name of the user's own pass. */
static const char COMPILER_STAGES[] =
    "_compile.compile_inner compile_attempt_0 bytecode_tracing build_guards gc "
    "OutputGraph.call_user_compiler create_aot_dispatcher_function aot_collect_metadata "
    "aot_trace_joint_graph backward._backward_impl CUDAGraphNode.record cudagraphify.get_container";

static const char WORDS[] =
    "active_allocated active_pending_free active_awaiting_free inactive small large START END "
    "parameter gradient activation temporary input autograd_detail placeholder get_attr "
    "call_function call_method call_module output exit exception sigterm signal steps every";

static bool is_python(const struct frame *frame)
{
    enum label_kind origin = frame_origin(frame);
    return origin == KIND_USER || origin == KIND_LIBRARY;
}

static void redact_with_slashes(struct redacted_text *text, frame_redactor *redact,
                                struct frame frame)
{
    CLEANUP(buffer_deinit) struct buffer path = {0};
    for (size_t i = 0; i < frame.filename.length; i++)
        buffer_add_byte(&path, frame.filename.data[i] == '\\' ? '/' : frame.filename.data[i]);

    struct error *err = buffer_finish(&path, &frame.filename);
    if (err)
        text->out.failed = true;
    else
        redact(text, &frame);
    error_destroy(err);
}

/** A snapshot made from a profile has no filename, and a name like "model.py(12): forward". */
static bool parse_profiled_frame(const struct frame *frame, struct frame *ret)
{
    size_t end = slice_find(frame->name, ".py(");
    if (!slice_is(frame->filename, "none") || end == SLICE_NOT_FOUND)
        return false;

    struct slice rest = slice_from(frame->name, end + strlen(".py("));
    *ret = (struct frame){.filename = slice_until(frame->name, end + strlen(".py"))};
    bool has_line = integer_parse(slice_split(&rest, ')'), &ret->line);
    slice_split(&rest, ' ');
    ret->name = rest;
    return has_line;
}

void redact_frame_path(struct redacted_text *text, const struct frame *frame)
{
    bool has_python_path = is_python(frame) && !slice_is(frame->filename, "none");
    redact_with_slashes(text, has_python_path ? redact_python_path : redact_native_path, *frame);
}

void redact_frame_function(struct redacted_text *text, const struct frame *frame)
{
    struct frame profiled;
    if (!parse_profiled_frame(frame, &profiled)) {
        redact_with_slashes(
            text, is_python(frame) ? redact_python_function : redact_native_function, *frame);
        return;
    }

    redact_with_slashes(text, redact_python_path, profiled);
    buffer_format(&text->out, "(%s): ", integer_format(profiled.line).text);
    redact_with_slashes(text, redact_python_function, profiled);
}

void redact_traceback(struct redacted_text *text, struct slice traceback)
{
    while (traceback.length) {
        struct frame frame = {.role = ROLE_SOURCE_LINE};
        if (!parse_traceback_frame(slice_split(&traceback, '\n'), &frame))
            continue;

        buffer_add_text(&text->out, "  File \"");
        redact_frame_path(text, &frame);
        buffer_format(&text->out, "\", line %s, in ", integer_format(frame.line).text);
        redact_frame_function(text, &frame);
        buffer_add_byte(&text->out, '\n');
    }
}

/** "12", "0/1" or "AdamW.step" */
static bool is_public_ending(struct slice ending)
{
    struct slice method = ending, optimizer = slice_split(&method, '.');
    return has_only(ending, DIGITS "/_") ||
           (slice_is_among(optimizer, OPTIMIZERS) && slice_is_among(method, "step zero_grad"));
}

static void add_kept_or_stand_in(struct redacted_text *text, bool is_kept, struct slice name)
{
    if (is_kept)
        buffer_add(&text->out, name);
    else
        add_stand_in(text, "name_", name);
}

void redact_annotation(struct redacted_text *text, struct slice name)
{
    for (const char *const *start = ANNOTATION_STARTS; *start; start++) {
        if (slice_starts_with(name, *start)) {
            struct slice ending = slice_from(name, strlen(*start));
            buffer_add_text(&text->out, *start);
            add_kept_or_stand_in(text, is_public_ending(ending), ending);
            return;
        }
    }

    struct slice rest = name, first = slice_split(&rest, ' ');
    if (slice_is(rest, "(dynamo_timed)")) {
        add_kept_or_stand_in(text, slice_is_among(first, COMPILER_STAGES), first);
        buffer_add_text(&text->out, " (dynamo_timed)");
    } else if (rest.length && slice_is_among(first, ANNOTATIONS)) {
        buffer_add(&text->out, first);
        add_stand_in(text, " (name_", rest);
        buffer_add_byte(&text->out, ')');
    } else {
        add_kept_or_stand_in(text, slice_is_among(name, ANNOTATIONS), name);
    }
}

void redact_word(struct redacted_text *text, struct slice word)
{
    bool is_known = slice_is_among(word, WORDS) || category_from_name(word) != CATEGORY_COUNT;
    for (enum action action = 0; action < ACTION_COUNT; action++)
        is_known = is_known || slice_is(word, action_name(action));
    add_kept_or_stand_in(text, is_known, word);
}

void redact_version(struct redacted_text *text, struct slice version)
{
    struct slice build = version, release = slice_split(&build, '+'), platform = build;
    while (platform.length && strchr(DIGITS ".", platform.data[platform.length - 1]))
        platform.length--;

    /* The letters are those of "a0", "b1", "rc2" and "dev3". */
    bool is_release = slice_count_leading_digits(release) && has_only(release, DIGITS ".-abrcdev");
    add_kept_or_stand_in(text, is_release,
                         slice_is_among(platform, "cu rocm xpu cpu") ? version : release);
}
