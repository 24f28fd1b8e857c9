#include "redact/python_frame.h"

#include "stacks/origin.h"
#include "stacks/user_code.h"

/* Names that Python or PyTorch gives to any program's functions. */
static const char COMMON_FUNCTIONS[] =
    "<lambda> <genexpr> <listcomp> <dictcomp> <setcomp> __call__ __enter__ __exit__ __getitem__ "
    "__iter__ __next__ __new__ __torch_function__ __torch_dispatch__";

/** What follows the last `marker`; empty if there is none. */
static struct slice after_last(struct slice path, const char *marker)
{
    struct slice rest = slice_of("");
    for (size_t at; (at = slice_find(path, marker)) != SLICE_NOT_FOUND;)
        rest = path = slice_from(path, at + strlen(marker));
    return rest;
}

/** The path from the name of its installed package on; empty if it is in none. */
static struct slice path_in_packages(const struct frame *frame)
{
    struct slice package = frame_package(frame), path = frame->filename;
    if (package.length)
        return slice_from(path, (size_t)(package.data - path.data));
    return slice_starts_with(path, "torch/") ? path : package;
}

/** The path below lib/python3.12, or below Lib on Windows. */
static struct slice path_in_standard_library(struct slice path)
{
    struct slice rest = after_last(path, "/python3");
    slice_split(&rest, '/');
    return rest.length ? rest : after_last(path, "/Lib/");
}

static bool is_standard(const struct frame *frame)
{
    return frame_merit(frame) == MERIT_STANDARD_LIBRARY;
}

/** The end of the path if the file is PyTorch's or Python's own, and else nothing. */
static struct slice public_path(const struct frame *frame)
{
    struct slice path = path_in_packages(frame), package = path;
    bool is_public = slice_is_among(slice_split(&package, '/'), "torch torch_npu");
    if (is_standard(frame)) {
        path = path_in_standard_library(frame->filename);
        is_public = is_bare_standard_library(path);
    }
    return is_public && !slice_contains(path, "..") ? path : slice_of("");
}

/** "<frozen importlib._bootstrap>" */
static bool is_frozen_standard_module(struct slice path)
{
    struct slice module = after_last(path, "<frozen ");
    module = slice_split(&module, '>');
    return slice_starts_with(path, "<frozen ") &&
           module.length + strlen("<frozen >") == path.length &&
           is_bare_standard_library(slice_split(&module, '.'));
}

/** A name in angle brackets, for code that was typed in or generated. */
static void add_bracketed_path(struct redacted_text *text, const struct frame *frame)
{
    static const char GRAPH[] = "<eval_with_key>.";
    struct slice path = frame->filename;
    bool is_graph =
        slice_starts_with(path, GRAPH) && has_only(slice_from(path, strlen(GRAPH)), DIGITS);
    if (is_graph || slice_is_among(path, "<string> <stdin>") || is_frozen_standard_module(path)) {
        buffer_add(&text->out, path);
        return;
    }

    add_stand_in(text,
                 frame_origin(frame) == KIND_USER ? "<cell_"
                 : is_standard(frame)             ? "<frozen file_"
                                                  : "<file_",
                 path);
    buffer_add_byte(&text->out, '>');
}

static void add_file(struct redacted_text *text, struct slice file)
{
    if (is_cue_name(NAME_OF_FILE, file) || slice_is_among(file, "__init__.py __main__.py")) {
        buffer_add(&text->out, file);
        return;
    }

    add_stand_in_with_cues(text, NAME_OF_FILE, "file_", file);
    struct slice extension = after_last(file, ".");
    if (slice_is_among(extension, "py pyc pyw pyx ipynb"))
        buffer_format(&text->out, ".%.*s", (int)extension.length, extension.data);
}

/** All of a folder's path has one stand-in, which is harder to guess than a user's name. */
static void add_folder_and_file(struct redacted_text *text, struct slice path)
{
    struct slice folder = slice_until(path, directory_length(path));
    if (folder.length) {
        add_stand_in(text, "dir_", folder);
        buffer_add_byte(&text->out, '/');
        add_cue_words(NAME_OF_FOLDER, folder, &text->out);
    }
    add_file(text, slice_from(path, folder.length));
}

/** Begins the path of a library's file so that it is one again. Returns the part that is left. */
static struct slice add_library_folder(struct redacted_text *text, const struct frame *frame)
{
    struct slice path = frame->filename, package = frame_package(frame);
    struct slice file = slice_after_last(path, "/");
    if (is_standard(frame)) {
        buffer_add_text(&text->out, "/lib/python3/");
        return path_in_standard_library(path).length ? path_in_standard_library(path) : path;
    }
    if (!slice_contains(file, ".") && !package.length) {
        buffer_add_text(&text->out, "/bin/");
        return file;
    }
    if (!package.length &&
        (slice_contains(path, "torchinductor_") || slice_contains(path, "torch_compile_cache") ||
         slice_starts_with(file, "fx_generated_"))) {
        buffer_add_text(&text->out, "/torch_compile_cache/");
        return file;
    }

    path = package.length ? path_in_packages(frame) : path;
    package = package.length ? package : slice_split(&(struct slice){path.data, path.length}, '/');
    buffer_add_text(&text->out, "/site-packages/");
    if (is_launcher(package))
        buffer_add(&text->out, package);
    else
        add_stand_in(text, "package_", package);
    buffer_add_byte(&text->out, '/');
    return path;
}

void redact_python_path(struct redacted_text *text, const struct frame *frame)
{
    struct slice path = frame->filename, public = public_path(frame);
    if (slice_starts_with(path, "<")) {
        add_bracketed_path(text, frame);
        return;
    }

    /* The advice depends on whether the job ran on Windows. */
    bool has_drive = path.length > 2 && slice_starts_with(slice_from(path, 1), ":/");
    buffer_add_text(&text->out, has_drive ? "C:" : "");
    if (public.length) {
        buffer_add_text(&text->out, is_standard(frame) ? "/lib/python3/" : "/site-packages/");
        buffer_add(&text->out, public);
    } else if (frame_origin(frame) == KIND_USER) {
        buffer_add_text(&text->out, has_drive || slice_starts_with(path, "/") ? "/" : "");
        add_folder_and_file(text, path);
    } else {
        add_folder_and_file(text, add_library_folder(text, frame));
    }
}

void redact_python_function(struct redacted_text *text, const struct frame *frame)
{
    struct slice name = frame->name;
    if (public_path(frame).length || is_frozen_standard_module(frame->filename) || !name.length ||
        is_cue_name(NAME_OF_FUNCTION, name) || slice_is_among(name, COMMON_FUNCTIONS)) {
        buffer_add(&text->out, name);
        return;
    }

    if (frame_origin(frame) != KIND_USER && frame_is_wrapper(frame))
        buffer_add_text(&text->out, "wrapper_");
    add_stand_in_with_cues(text, NAME_OF_FUNCTION, "fn_", name);
}
