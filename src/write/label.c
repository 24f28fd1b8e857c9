#include "write/label.h"

#include "base/utf8.h"
#include "model/heap.h"

#define ANONYMOUS "(anonymous namespace)::"

enum {
    LONGEST_KEPT_ARGUMENTS = 32,
    LONGEST_KEPT_FOREIGN_NAME = 60,
    FEWEST_CELLS = 3,
};

/** The length of "operator<<" or the like, whose brackets match nothing. 0 for other text. */
static size_t operator_length(struct slice text)
{
    if (!slice_starts_with(text, "operator"))
        return 0;

    size_t length = strlen("operator");
    if (slice_starts_with(text, "operator()"))
        return length + 2;
    if (slice_starts_with(text, "operator "))
        return length + 1;
    while (length < text.length && text.data[length] && strchr("<>=-", text.data[length]))
        length++;
    return length;
}

/** The length of the bracketed run that `text` begins with. */
static size_t bracketed_length(struct slice text)
{
    size_t depth = 0;
    for (size_t at = 0; at < text.length; at++) {
        size_t skipped = text.data[at] == 'o' ? operator_length(slice_from(text, at)) : 0;
        if (skipped)
            at += skipped - 1;
        else if (text.data[at] == '<' || text.data[at] == '(')
            depth++;
        else if ((text.data[at] == '>' || text.data[at] == ')') && --depth == 0)
            return at + 1;
    }
    return text.length;
}

/** The length of a qualifier or suffix that may follow parameters. 0 for other text. */
static size_t suffix_length(struct slice text)
{
    static const char *const QUALIFIERS[] = {" const", " volatile", " &&", " &", " noexcept"};
    for (size_t i = 0; i < COUNT_OF(QUALIFIERS); i++) {
        if (slice_starts_with(text, QUALIFIERS[i]))
            return strlen(QUALIFIERS[i]);
    }
    return slice_starts_with(text, " [") ? text.length : 0;
}

void shorten_cpp_name(struct buffer *out, struct slice name)
{
    size_t start = out->bytes.count;
    while (name.length) {
        size_t length;
        if (slice_starts_with(name, ANONYMOUS)) {
            length = strlen(ANONYMOUS);
        } else if ((length = operator_length(name))) {
            buffer_add(out, slice_until(name, length));
        } else if (name.data[0] == '(' || name.data[0] == '<') {
            length = bracketed_length(name);
            if (name.data[0] == '<' && length <= LONGEST_KEPT_ARGUMENTS)
                buffer_add(out, slice_until(name, length));
        } else if (!(length = suffix_length(name))) {
            length = 1;
            if (name.data[0] == ' ' && name.length > 1 && name.data[1] != '<')
                buffer_truncate(out, start); /* That was the return type. */
            else
                buffer_add_byte(out, name.data[0]);
        }
        name = slice_from(name, length);
    }
}

/** Where the last "::" outside template arguments ends, or 0. */
static size_t last_scope_end(struct slice name)
{
    size_t depth = 0;
    for (size_t at = name.length; at > 1; at--) {
        char c = name.data[at - 1];
        if (c == '>')
            depth++;
        else if (c == '<' && depth)
            depth--;
        else if (!depth && c == ':' && name.data[at - 2] == ':')
            return at;
    }
    return 0;
}

/** The function's own name, and its class too where the name alone says nothing. */
static struct slice cpp_core(struct slice brief)
{
    static const char *const BLAND[] = {"call", "apply", "redispatch", "operator()", "run",
                                        "meta", "impl",  "_M_invoke",  NULL};
    size_t start = last_scope_end(brief);
    if (start && slice_any(slice_is, slice_from(brief, start), BLAND))
        start = last_scope_end(slice_until(brief, start - 2));
    return slice_from(brief, start);
}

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
        forms->brief = function;
    forms->core = cpp_core(forms->brief);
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
    if (slice_is(name, LABEL_BEFORE_LOG))
        return "allocated before the log begins";
    if (slice_is(name, LABEL_FREED_AT))
        return "only where it was freed is known";
    return kind == KIND_NO_STACK ? "no stack" : "";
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
    *ret = (struct label_forms){name, name, name, hint_of(name, drawn_kind)};

    /* In an inactive block, "<gaps>" is not rounding but the free memory itself. */
    if (drawn_kind == KIND_FREE && (own_kind == KIND_GAP || own_kind == KIND_NO_STACK))
        *ret = (struct label_forms){name, slice_of("free"), slice_of("free"), ""};

    switch (own_kind) {
    case KIND_NATIVE:
    case KIND_OPERATOR:
        return shorten_native(ret, scratch);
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
        ret->brief = name.length > LONGEST_KEPT_FOREIGN_NAME ? ret->brief : name;
        return NULL;
    default:
        return NULL;
    }
}

struct slice label_fit(const struct label_forms *forms, size_t cells, bool *is_cut)
{
    *is_cut = false;
    if (utf8_fit(forms->brief, cells).length == forms->brief.length)
        return forms->brief;
    if (utf8_fit(forms->core, cells).length == forms->core.length)
        return forms->core;

    *is_cut = cells >= FEWEST_CELLS;
    return utf8_fit(forms->core, *is_cut ? cells - 1 : 0);
}
