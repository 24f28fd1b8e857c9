#include "write/label.h"

#include "base/utf8.h"
#include "model/heap.h"
#include "write/cpp_name.h"

enum {
    LONGEST_KEPT_FOREIGN_NAME = 60,
    FEWEST_CELLS = 3,
    FEWEST_FUNCTION_CELLS = 4, /* A colon, two letters and an ellipsis. */
};

/** The function in "file:line:function" or "file:function"; else all of `label`. */
static struct slice function_of(struct slice label)
{
    struct label_parts parts;
    if (label_split(label, &parts))
        return parts.function;

    struct slice rest = label;
    slice_split(&rest, ':');
    return rest.length && rest.data[0] != ':' ? rest : label;
}

static struct error *shorten_native(struct label_forms *forms, struct buffer *scratch)
{
    struct slice function = function_of(forms->name);
    if (slice_contains(function, "::") || slice_ends_with(function, ")")) {
        buffer_truncate(scratch, 0);
        shorten_cpp_name(scratch, function);
        TRY(buffer_finish(scratch, &function));
    }

    if (function.length)
        forms->shortened = function;
    forms->core = cpp_core(forms->shortened);
    return NULL;
}

static struct slice without_directory(struct slice label)
{
    struct label_parts parts;
    struct slice path = label_split(label, &parts) ? parts.file : label;
    return slice_from(label, path.length - slice_after_last(path, "/\\").length);
}

static const char *hint_of(struct slice name, enum label_kind kind)
{
    enum block_state state = block_state_from_name(name);
    if (kind == KIND_FREE && !slice_contains(name, ":") && state != BLOCK_INACTIVE)
        return "";
    if (kind == KIND_FREE)
        return state == BLOCK_INACTIVE ? "cached by the allocator" : "free, last used here";
    if (kind == KIND_GROUP && state == BLOCK_PENDING_FREE)
        return "freed, but another stream may still use it";
    if (kind == KIND_GAP)
        return "rounding";
    if (slice_is(name, LABEL_NO_FRAMES))
        return "made while recording was off, or in a backward pass";
    return slice_is(name, LABEL_FREED_AT) ? "only where it was freed is known" : "";
}

struct slice label_in_words(struct slice label)
{
    static const char *const WORDS[][2] = {
        {LABEL_NO_FRAMES, "(no stack)"},
        {LABEL_NO_CONTEXT, "(no stack recorded)"},
        {LABEL_BEFORE_LOG, "(no stack: older than the log)"},
        {LABEL_FREED_AT, "(freed later at)"},
        {LABEL_HIDDEN_FRAMES, "(all frames hidden)"},
        {"??", "(C++ without a file name)"},
    };
    for (size_t i = 0; i < COUNT_OF(WORDS); i++) {
        if (slice_is(label, WORDS[i][0]))
            return slice_of(WORDS[i][1]);
    }
    return label;
}

static struct error *shorten_operator(struct label_forms *forms, struct buffer *scratch)
{
    TRY(shorten_native(forms, scratch));
    if (names_operator(forms->shortened))
        forms->shortened = forms->core = cpp_operator_name(forms->shortened);
    return NULL;
}

struct error *label_forms(const struct flame_tree *tree, size_t node, struct buffer *scratch,
                          struct label_forms *ret)
{
    const struct flame_node *drawn = &tree->nodes.items[node];
    enum label_kind own_kind = node ? tree->profile->labels.items[drawn->label].kind : KIND_GROUP;
    return label_forms_of(flame_tree_name(tree, node), own_kind, drawn->kind, scratch, ret);
}

struct error *label_forms_of(struct slice name, enum label_kind own_kind,
                             enum label_kind drawn_kind, struct buffer *scratch,
                             struct label_forms *ret)
{
    struct slice shown = own_kind == KIND_UNKNOWN ? name : label_in_words(name);
    *ret = (struct label_forms){shown, shown, shown, hint_of(name, drawn_kind)};
    if (own_kind == KIND_NO_STACK && slice_is(name, LABEL_BEFORE_LOG))
        ret->core = slice_of("(no stack: old)");
    if (own_kind == KIND_FREE && slice_starts_with(name, LABEL_FREE_BLOCK))
        *ret = (struct label_forms){name, slice_of("free block"), slice_of("free"), ""};

    /* In an inactive block, "<gaps>" is not rounding but the free memory itself. */
    if (drawn_kind == KIND_FREE && (own_kind == KIND_GAP || own_kind == KIND_NO_STACK))
        *ret =
            (struct label_forms){slice_of("free memory"), slice_of("free"), slice_of("free"), ""};

    switch (own_kind) {
    case KIND_NATIVE:
        return shorten_native(ret, scratch);
    case KIND_OPERATOR:
        return shorten_operator(ret, scratch);
    case KIND_TRACED_OPERATOR:
        ret->core = slice_trim(slice_after_last(name, ":"));
        return NULL;
    case KIND_KERNEL:
        return slice_starts_with(name, "Mem") ? NULL : shorten_native(ret, scratch);
    case KIND_USER:
    case KIND_LIBRARY:
        ret->core = without_directory(name);
        return NULL;
    case KIND_UNKNOWN:
        if (!slice_contains(name, "::"))
            return NULL;
        TRY(shorten_native(ret, scratch));
        ret->shortened = name.length > LONGEST_KEPT_FOREIGN_NAME ? ret->shortened : name;
        return NULL;
    default:
        return NULL;
    }
}

static bool fits(struct slice text, size_t cells)
{
    return utf8_fit(text, cells).length == text.length;
}

static struct slice without_extension(struct slice file)
{
    return slice_split(&file, '.');
}

/** Appends as much of `text` as fits with an ellipsis, and then `tail`. */
static void add_cut(struct buffer *out, struct slice text, struct slice tail, size_t cells)
{
    buffer_add(out, utf8_fit(text, cells - 1 - tail.length));
    buffer_add_text(out, ELLIPSIS);
    buffer_add(out, tail);
}

/* script/labels.js has the same. A file and a line say more than a function's name. */
static void add_fitting_form(struct buffer *out, const struct label_forms *forms, size_t cells,
                             size_t spare)
{
    struct label_parts parts;
    bool has_line = label_split(forms->core, &parts);
    struct slice place = has_line
                             ? slice_until(forms->core, parts.file.length + 1 + parts.line.length)
                             : forms->core;

    size_t beside = cells - MIN(cells, spare);
    const struct {
        struct slice text;
        size_t cells;
    } choices[] = {{forms->shortened, beside},
                   {forms->core, beside},
                   {place, beside},
                   {forms->shortened, cells},
                   {forms->core, cells}};
    for (size_t i = spare ? 0 : 3; i < COUNT_OF(choices); i++) {
        if (fits(choices[i].text, choices[i].cells)) {
            buffer_add(out, choices[i].text);
            return;
        }
    }

    if (has_line && fits(place, cells) && utf8_width(place) + FEWEST_FUNCTION_CELLS > cells)
        buffer_add(out, place);
    else if (has_line && !fits(place, cells) && cells >= parts.line.length + 1 + FEWEST_CELLS)
        add_cut(out, without_extension(parts.file), slice_from(place, parts.file.length), cells);
    else if (cells >= FEWEST_CELLS)
        add_cut(out, forms->core, slice_of(""), cells);
}

struct error *label_fit(const struct label_forms *forms, size_t cells, size_t spare,
                        struct buffer *out, struct slice *ret)
{
    buffer_truncate(out, 0);
    add_fitting_form(out, forms, cells, spare);
    return buffer_finish(out, ret);
}
