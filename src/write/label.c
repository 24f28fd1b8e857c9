#include "write/label.h"

#include "base/utf8.h"
#include "model/heap.h"
#include "write/cpp_name.h"

enum {
    LONGEST_KEPT_FOREIGN_NAME = 60,
    FEWEST_CELLS = 3,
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
