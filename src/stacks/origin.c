#include "stacks/origin.h"

#include <strings.h>

#define SEPARATORS "/\\"

/** Snapshots made from a profile have no filename, and a name like "model.py(12): forward". */
static struct slice path_of(const struct frame *frame)
{
    size_t end = slice_find(frame->name, ".py(");
    bool is_in_name = slice_is(frame->filename, "none") && end != SLICE_NOT_FOUND;
    return is_in_name ? slice_until(frame->name, end + 3) : frame->filename;
}

static bool is_python(const struct frame *frame)
{
    static const char *const PYTHON[] = {".py", ".pyc", ".pyw", ".pyx", ".ipynb", NULL};
    static const char *const NATIVE[] = {".c", ".cc",  ".cpp", ".cxx", ".cu",  ".cuh",
                                         ".h", ".hpp", ".tcc", ".inc", ".ipp", ".S",
                                         ".s", ".so",  "??",   NULL};

    if (frame->role != ROLE_CODE)
        return frame->role < ROLE_ANNOTATION;

    struct slice path = path_of(frame);
    if (slice_any(slice_ends_with, path, PYTHON) || slice_starts_with(path, "<"))
        return true;
    if (!path.length || slice_any(slice_ends_with, path, NATIVE))
        return false;

    /* What remains may be a script with no extension, or a header such as <vector>. */
    return frame->line.bits && !slice_contains(frame->name, "::") &&
           !slice_contains(frame->name, "(");
}

/** Removes the last component from `path` and returns it. */
static struct slice take_last_component(struct slice *path)
{
    struct slice last = slice_after_last(*path, SEPARATORS);
    path->length -= MIN(path->length, last.length + 1);
    return last;
}

static bool has_directory(struct slice path,
                          bool (*is_wanted)(struct slice name, struct slice parent))
{
    take_last_component(&path);
    while (path.length) {
        struct slice name = take_last_component(&path);
        if (is_wanted(name, path))
            return true;
    }
    return false;
}

static bool begins_like(struct slice text, const char *prefix)
{
    size_t length = strlen(prefix);
    return text.length >= length && strncasecmp(text.data, prefix, length) == 0;
}

static bool is_package_directory(struct slice name, struct slice parent)
{
    (void)parent;
    return slice_is(name, "site-packages") || slice_is(name, "dist-packages") ||
           slice_ends_with(name, ".egg") || slice_starts_with(name, "torchinductor_") ||
           slice_is(name, "torch_compile_cache");
}

static bool is_torch_directory(struct slice name, struct slice parent)
{
    return slice_is(name, "torch") && (!parent.length || slice_ends_with(parent, "-packages"));
}

/** lib/python3.12 on Unix. On Windows it is Lib, right inside an installation or environment. */
static bool is_standard_directory(struct slice name, struct slice parent)
{
    static const char *const UNIX_NAMES[] = {"python2.", "python3", "pypy3", NULL};
    static const char *const INSTALLATIONS[] = {"python",    "cpython",   "anaconda",
                                                "miniconda", "miniforge", "mambaforge",
                                                "3.",        ".conda",    NULL};

    struct slice above = take_last_component(&parent);
    if (slice_any(slice_starts_with, name, UNIX_NAMES))
        return slice_is(above, "lib") || slice_is(above, "lib64");

    bool is_windows = slice_contains(parent, "\\") || slice_contains(parent, ":");
    return is_windows && name.length == 3 && begins_like(name, "lib") &&
           (slice_any(begins_like, above, INSTALLATIONS) ||
            slice_is(take_last_component(&parent), "envs"));
}

/*
 * A profiler's trace cuts off whatever is in sys.path, and with it the sign that a file is
 * installed. These are the modules and packages that training jobs commonly pass through.
 */

static bool has_top_level(struct slice path, const char *names)
{
    struct slice top = slice_split(&path, '/');
    top = slice_split(&top, '\\');
    top.length -= slice_ends_with(top, ".py") ? strlen(".py") : 0;
    return slice_is_among(top, names);
}

bool is_bare_standard_library(struct slice path)
{
    return has_top_level(
        path, "_collections_abc _weakrefset abc asyncio collections concurrent contextlib copy "
              "dataclasses enum functools importlib inspect json logging multiprocessing "
              "os pathlib queue re runpy selectors socket threading traceback typing "
              "unittest warnings weakref");
}

static bool is_bare_package(struct slice path)
{
    return slice_find_last_of(path, SEPARATORS) != SLICE_NOT_FOUND &&
           has_top_level(
               path, "IPython PIL _pytest accelerate apex bitsandbytes deepspeed diffusers einops "
                     "flash_attn hydra ipykernel lightning numpy peft pluggy pytorch_lightning "
                     "ray timm torchaudio torchmetrics torchvision tqdm transformer_engine "
                     "transformers triton trl xformers");
}

static bool is_standard_library(struct slice path)
{
    return slice_starts_with(path, "<frozen ") || is_bare_standard_library(path) ||
           (has_directory(path, is_standard_directory) &&
            !has_directory(path, is_package_directory));
}

/** A launcher that a package installs, such as bin/torchrun. */
static bool is_console_script(struct slice path)
{
    struct slice file = take_last_component(&path);
    return !slice_contains(file, ".") && slice_is(take_last_component(&path), "bin");
}

/** The name that torch.fx gives to a graph's code when it keeps the graph's source lines. */
static bool is_generated_graph(struct slice path)
{
    return slice_starts_with(take_last_component(&path), "fx_generated_");
}

static bool is_users(struct slice path)
{
    static const char *const TYPED_IN[] = {"<stdin",        "<string>", "<ipython-input",
                                           "<python-input", "<console", "<cell",
                                           "<command-",     "<timed ",  NULL};
    if (slice_starts_with(path, "<"))
        return slice_any(slice_starts_with, path, TYPED_IN);

    return !has_directory(path, is_package_directory) && !has_directory(path, is_torch_directory) &&
           !has_directory(path, is_standard_directory) && !is_console_script(path) &&
           !is_bare_standard_library(path) && !is_bare_package(path) && !is_generated_graph(path);
}

/** What a demangled function is called, up to its parameters. */
static struct slice without_parameters(struct slice name)
{
    return slice_split(&name, '(');
}

static bool is_autograd_node(struct slice name)
{
    struct slice function = without_parameters(name);
    return slice_starts_with(function, "autograd::engine::evaluate_function: ") ||
           (slice_starts_with(function, "torch::autograd::") &&
            slice_ends_with(function, "::apply"));
}

static bool is_operator(struct slice name)
{
    struct slice function = without_parameters(name);
    return slice_starts_with(function, "aten::") ||
           (slice_starts_with(function, "at::_ops::") && slice_ends_with(function, "::call"));
}

enum label_kind frame_origin(const struct frame *frame)
{
    static const enum label_kind KINDS[] = {
        [ROLE_MODULE] = KIND_LIBRARY,   [ROLE_BUILTIN] = KIND_LIBRARY,
        [ROLE_ANNOTATION] = KIND_GROUP, [ROLE_OPERATOR] = KIND_TRACED_OPERATOR,
        [ROLE_RUNTIME] = KIND_NATIVE,   [ROLE_KERNEL] = KIND_KERNEL};
    if (frame->role >= ROLE_MODULE)
        return KINDS[frame->role];
    if (is_python(frame))
        return is_users(path_of(frame)) ? KIND_USER : KIND_LIBRARY;
    return is_autograd_node(frame->name) || is_operator(frame->name) ? KIND_OPERATOR : KIND_NATIVE;
}

enum frame_merit frame_merit(const struct frame *frame)
{
    /* Every request, or every free, passes through some of these. */
    static const char *const ALLOCATOR[] = {
        "Allocator::", "empty_",       "_empty", "StorageImpl", "intrusive_ptr<c10::TensorImpl",
        "::~",         "::reset_data", NULL};

    if (frame->role == ROLE_BUILTIN || frame->role == ROLE_ANNOTATION)
        return frame->role == ROLE_BUILTIN ? MERIT_NATIVE : MERIT_STANDARD_LIBRARY;
    if (is_python(frame)) {
        if (is_standard_library(path_of(frame)))
            return MERIT_STANDARD_LIBRARY;
        return has_directory(path_of(frame), is_torch_directory) ? MERIT_TORCH_PYTHON
                                                                 : MERIT_OTHER_PYTHON;
    }
    if (is_autograd_node(frame->name))
        return MERIT_AUTOGRAD_NODE;
    if (is_operator(frame->name) || frame->role == ROLE_OPERATOR)
        return MERIT_OPERATOR;
    return slice_any(slice_contains, without_parameters(frame->name), ALLOCATOR) ? MERIT_ALLOCATOR
                                                                                 : MERIT_NATIVE;
}

bool frame_is_wrapper(const struct frame *frame)
{
    static const char *const NAMES[] = {
        "_call_impl", "__call__",   "inner",         "fn",       "_fn",       "func",
        "new_func",   "g",          "_use_grad",     "<lambda>", "<genexpr>", "maybe_fallback",
        "<listcomp>", "<dictcomp>", "_slow_forward", NULL};
    static const char *const PARTS[] = {"wrapper",        "wrapped",        "decorate",
                                        "torch_function", "torch_dispatch", NULL};
    /* The `forward` of nn.Sequential and of the data parallel modules calls other modules. */
    static const char *const CONTAINERS[] = {"container.py", "distributed.py", "data_parallel.py",
                                             "fully_sharded_data_parallel.py", NULL};

    struct slice file = slice_after_last(frame->filename, SEPARATORS);
    return slice_any(slice_is, frame->name, NAMES) ||
           slice_any(slice_contains, frame->name, PARTS) || slice_is(file, "contextlib.py") ||
           (slice_any(slice_is, file, CONTAINERS) &&
            (slice_is(frame->name, "forward") || slice_is(frame->name, "_run_ddp_forward")));
}

struct slice frame_package(const struct frame *frame)
{
    struct slice path = path_of(frame), inner = take_last_component(&path);
    while (path.length) {
        struct slice name = take_last_component(&path);
        if (slice_is(name, "site-packages") || slice_is(name, "dist-packages") ||
            slice_ends_with(name, ".egg"))
            return slice_split(&inner, '.');
        inner = name;
    }
    return slice_of("");
}

bool frame_is_noise(const struct frame *frame, bool compat)
{
    static const char *const FUNCTIONS[] = {
        "unwind::unwind",  "CapturedTraceback::gather",
        "gather_with_cpp", "__libc_start_main",
        "PyEval_",         "PyObject_",
        "PyFunction_",     NULL,
    };
    static const char *const FILENAMES[] = {
        "core/boxing",
        "/Register",
        "/Redispatch",
        "pythonrun.c",
        "Modules/main.c",
        "Objects/call.c",
        "Objects/methodobject.c",
        "pycore_ceval.h",
        "ceval.c",
        "cpython/abstract.h",
        NULL,
    };

    if (frame->role != ROLE_CODE)
        return false;

    /* The rule is meant for the C entry point, not for a hook such as on_train_start. */
    bool is_start = !compat && slice_ends_with(frame->filename, ".py")
                        ? slice_is(frame->name, "_start")
                        : slice_contains(frame->name, "_start");
    return is_start || slice_any(slice_contains, frame->name, FUNCTIONS) ||
           slice_any(slice_contains, frame->filename, FILENAMES);
}

enum recorded_frames find_recorded_frames(const struct stack_table *table)
{
    size_t count = intern_count(&table->frames);
    for (uint32_t id = 0; id < count; id++) {
        struct frame frame = stack_table_frame(table, id);
        enum label_kind origin = frame_origin(&frame);
        if (frame.role <= ROLE_LINE && (origin == KIND_USER || origin == KIND_LIBRARY))
            return RECORDED_PYTHON;
    }
    return count ? RECORDED_NO_PYTHON : RECORDED_NO_FRAMES;
}
