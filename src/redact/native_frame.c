#include "redact/native_frame.h"

#define ANONYMOUS "(anonymous namespace)"

static const char NAMESPACES[] = "at aten c10 c10d caffe2 torch pybind11 std __gnu_cxx at_npu "
                                 "c10_npu torch_npu pytorch_flash";

/* What else a demangled name may hold, outside those namespaces. */
static const char KEYWORDS[] = "void bool char short int long float double signed unsigned const "
                               "volatile auto decltype nullptr true false lambda parm clone cold "
                               "isra part constprop localalias abi cxx11 _object _typeobject "
                               "CUstream_st";

static const char SYSTEM_FUNCTIONS[] = "?? main _start __libc_start_main __libc_start_main_impl "
                                       "__libc_start_call_main start_thread clone clone3 __clone "
                                       "__clone3 execute_native_thread_routine";

/* Of the C functions of Python, and of PyTorch's binding to it. */
static const char *const PREFIXES[] = {
    "Py_",          "PyObject_",     "PyEval_",     "PyFunction_",
    "PyRun_",       "PyNumber_",     "PyType_",     "PyGC_",
    "PyIter_",      "PyVectorcall_", "THPEngine_",  "THPFunction_",
    "THPVariable_", "THPStorage_",   "THCPModule_", NULL};

static const char *const TORCH_FOLDERS[] = {"/aten/src/ATen/", "/torch/include/", "/torch/csrc/",
                                            "/c10/", NULL};

static bool has_public_prefix(struct slice word)
{
    return slice_any(slice_starts_with, slice_from(word, slice_starts_with(word, "_")), PREFIXES);
}

static size_t word_length(struct slice text)
{
    size_t length = 0;
    while (length < text.length &&
           (has_only((struct slice){text.data + length, 1}, IDENTIFIER_CHARACTERS "$") ||
            text.data[length] & 0x80))
        length++;
    return length;
}

static bool is_public_word(struct slice word)
{
    return slice_is_among(word, NAMESPACES) || slice_is_among(word, KEYWORDS) ||
           has_public_prefix(word) || (is_digit(word.data[0]) && has_only(word, DIGITS "ul"));
}

/** Whether every name in a signature is in a public namespace, those of its parameters too. */
static bool has_only_public_names(struct slice name)
{
    for (size_t at = 0; at < name.length;) {
        struct slice before = slice_until(name, at), rest = slice_from(name, at);
        size_t length = slice_starts_with(rest, ANONYMOUS) ? strlen(ANONYMOUS) : word_length(rest);
        bool is_member =
            at > 2 && (slice_ends_with(before, "::") || slice_ends_with(before, "::~"));
        if (length && !is_member && !is_public_word(slice_until(rest, length)))
            return false;
        at += MAX(length, (size_t)1);
    }
    return true;
}

static struct slice end_from(struct slice path, const char *const *folders)
{
    for (; *folders; folders++) {
        size_t at = slice_find(path, *folders);
        if (at != SLICE_NOT_FOUND && !slice_contains(slice_from(path, at), ".."))
            return slice_from(path, at + 1);
    }
    return slice_of("");
}

/** "Objects/call.c" for a file of the interpreter's source, such as Python-3.12.1/Objects/call.c.
 */
static struct slice path_in_interpreter(struct slice path)
{
    static const char *const FOLDERS[] = {"/Objects/", "/Python/", "/Modules/", "/Include/", NULL};

    struct slice end = end_from(path, FOLDERS);
    if (!end.length)
        return end;
    struct slice source = slice_after_last(slice_until(path, path.length - end.length - 1), "/");
    bool is_python = slice_starts_with(source, "python-") || slice_starts_with(source, "Python-");
    return is_python && slice_starts_with(slice_after_last(source, "-"), "3.") ? end : slice_of("");
}

/** An extension may add to PyTorch's namespaces. Only a whole path can show that. */
static bool is_in_other_source(const struct frame *frame)
{
    struct slice path = frame->filename;
    return slice_starts_with(path, "/") && !end_from(path, TORCH_FOLDERS).length &&
           !path_in_interpreter(path).length && !slice_contains(path, "/include/c++/");
}

static bool is_public_function(const struct frame *frame)
{
    struct slice name = frame->name, first_word = slice_until(name, word_length(name));
    if (!name.length || slice_is_among(name, SYSTEM_FUNCTIONS))
        return true;

    /* A header's code can be part of an extension's function. */
    struct slice source = path_in_interpreter(frame->filename);
    if (source.length && !slice_starts_with(source, "Include/") && first_word.length == name.length)
        return true;
    return (slice_contains(name, "::") || has_public_prefix(first_word)) &&
           !is_in_other_source(frame) && has_only_public_names(name);
}

/** Of a public template that was given a private type: the name up to its arguments. */
static struct slice public_template(const struct frame *frame)
{
    struct slice head = slice_split(&(struct slice){frame->name.data, frame->name.length}, '<');
    bool is_public = head.length < frame->name.length && slice_contains(head, "::") &&
                     has_only(head, IDENTIFIER_CHARACTERS ":") && !is_in_other_source(frame) &&
                     has_only_public_names(head);

    /* In "std::vector<int> f()" it is only the type of the result. */
    size_t at = head.length;
    for (size_t depth = 0; is_public && at < frame->name.length;) {
        char c = frame->name.data[at++];
        depth += (size_t)(c == '<') - (size_t)(c == '>');
        if (!depth)
            break;
    }
    return is_public && slice_starts_with(slice_from(frame->name, at), "::") ? head : slice_of("");
}

void redact_native_path(struct redacted_text *text, const struct frame *frame)
{
    struct slice path = frame->filename, public = path_in_interpreter(path);
    bool is_public = is_public_function(frame) || public_template(frame).length;
    if (!public.length && is_public)
    public = end_from(path, TORCH_FOLDERS);

    if (!path.length || slice_is_among(path, "?? none")) {
        buffer_add(&text->out, path);
    } else if (public.length) {
        buffer_add(&text->out, public);
    } else if (is_public) {
        /* A bare file name may be that of the extension which used the function. */
        buffer_add_text(&text->out, "??");
    } else {
        add_stand_in(text, "file_", slice_after_last(path, "/"));
        buffer_add_text(&text->out, ".cpp");
    }
}

void redact_native_function(struct redacted_text *text, const struct frame *frame)
{
    struct slice name = frame->name, head = public_template(frame);
    struct slice function = slice_split(&(struct slice){name.data, name.length}, '(');
    if (is_public_function(frame) || is_cue_name(NAME_OF_NATIVE_FUNCTION, name)) {
        buffer_add(&text->out, name);
    } else if (head.length) {
        buffer_add(&text->out, head);
        add_stand_in(text, "<type_", name);
        buffer_add_text(&text->out, slice_ends_with(function, "::apply") ? ">::apply()" : ">()");
    } else {
        size_t start = text->out.bytes.count;
        add_cue_words(NAME_OF_NATIVE_FUNCTION, function, &text->out);
        add_stand_in(text, text->out.bytes.count > start ? "" : "fn_", name);
        buffer_add_text(&text->out, "()");
    }
}
