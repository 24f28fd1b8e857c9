/* The walk of a document for a conversion, which keeps all of it. */
#include "read/literal.h"
#include "read/walk.h"

static struct error *read_value(struct document *document);

static struct error *read_member(struct document *document)
{
    enum shape shape;
    TRY(document->syntax->key(document, NULL));
    TRY(document->syntax->peek(document, &shape));
    return shape == SHAPE_LIST && value_is_key(&VEC_LAST(&document->stack.values), KEY_FRAMES)
               ? document_read_cached(document, VALUE_LIST)
               : read_value(document);
}

static struct error *read_value(struct document *document)
{
    enum shape shape;
    TRY(document->syntax->peek(document, &shape));
    if (shape == SHAPE_SCALAR)
        return document_read_whole(document);

    size_t base = document->stack.values.count;
    struct container container;
    struct error *err;
    TRY(document_enter(document, shape, &container));
    while (document_advance(document, &container, &err))
        TRY(shape == SHAPE_MAP ? read_member(document) : read_value(document));
    TRY(err);
    return value_stack_close(&document->stack, &document->schema->store,
                             shape == SHAPE_MAP ? VALUE_MAP : VALUE_LIST, base);
}

struct error *walk_literally(struct document *document)
{
    TRY(read_value(document));
    return literal_finish(document->schema, &VEC_LAST(&document->stack.values));
}
