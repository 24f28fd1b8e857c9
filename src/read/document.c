#include "read/document.h"

#include "base/bounds.h"

enum key document_find_key(const struct document *document, struct slice text)
{
    uint32_t id;
    bool is_known = intern_find(&document->schema->store.stacks->strings, text, &id);
    return is_known && id < KEY_COUNT ? (enum key)id : KEY_COUNT;
}

struct error *document_enter(struct document *document, enum shape shape, struct container *ret)
{
    if (++document->depth > MAX_NESTING)
        return source_error_at(document->in, source_offset(document->in), error_too_deep());
    *ret = (struct container){.shape = shape};
    return document->syntax->enter(document, ret);
}

bool document_advance(struct document *document, struct container *container, struct error **err)
{
    bool has_more = false;
    *err = document->syntax->next(document, container, &has_more);
    if (has_more)
        container->visited++;
    else
        document->depth--;
    return has_more && !*err;
}

struct error *document_read_whole(struct document *document)
{
    struct slice raw;
    TRY(document->syntax->take(document, &raw));
    return document->syntax->decode(document, raw);
}

struct error *document_read_cached(struct document *document, enum value_kind kind)
{
    struct stack_cache *cache =
        kind == VALUE_TRACEBACK ? &document->traceback_cache : &document->cache;

    /* Looking at what comes next moves past any space. */
    enum shape shape;
    uint32_t id;
    TRY(document->syntax->peek(document, &shape));
    size_t guessed = stack_cache_guess(cache, source_window(document->in), &id);
    document->in->at += guessed;

    struct slice raw = slice_of("");
    if (!guessed)
        TRY(document->syntax->take(document, &raw));
    if (guessed || stack_cache_find(cache, raw, &id))
        return VEC_PUSH(&document->stack.values, value_with_id(kind, id));

    TRY(document->syntax->decode(document, raw));
    struct value value = VEC_LAST(&document->stack.values);
    return value.kind == kind ? stack_cache_add(cache, raw, value.id) : NULL;
}
