#include "read/msgpack/decode.h"

#include <errno.h>
#include <msgpack.h>

static struct error *push_object(struct document *document, const msgpack_object *object);

static struct error *push_container(struct document *document, const msgpack_object *object)
{
    size_t base = document->stack.values.count;
    bool is_map = object->type == MSGPACK_OBJECT_MAP;
    uint32_t count = is_map ? object->via.map.size : object->via.array.size;

    for (uint32_t i = 0; i < count; i++) {
        if (is_map)
            TRY(push_object(document, &object->via.map.ptr[i].key));
        TRY(push_object(document,
                        is_map ? &object->via.map.ptr[i].val : &object->via.array.ptr[i]));
    }
    return value_stack_close(&document->stack, &document->schema->store,
                             is_map ? VALUE_MAP : VALUE_LIST, base);
}

static struct error *make_scalar(struct value_store *store, const msgpack_object *object,
                                 struct value *ret)
{
    const msgpack_object_union *via = &object->via;
    switch (object->type) {
    case MSGPACK_OBJECT_STR:
        return value_make_text(store, (struct slice){via->str.ptr, via->str.size}, ret);
    case MSGPACK_OBJECT_BIN: /* How a name that is not valid UTF-8 gets packed. */
        return value_make_text(store, (struct slice){via->bin.ptr, via->bin.size}, ret);
    case MSGPACK_OBJECT_POSITIVE_INTEGER:
        *ret = value_of_integer((struct integer){via->u64, false});
        return NULL;
    case MSGPACK_OBJECT_NEGATIVE_INTEGER:
        *ret = value_of_integer((struct integer){(uint64_t)via->i64, true});
        return NULL;
    case MSGPACK_OBJECT_FLOAT32:
    case MSGPACK_OBJECT_FLOAT64:
        *ret = value_of_double(store, via->f64);
        return NULL;
    case MSGPACK_OBJECT_BOOLEAN:
        *ret = value_of_bool(via->boolean);
        return NULL;
    default:
        *ret = value_of_kind(object->type == MSGPACK_OBJECT_NIL ? VALUE_NULL : VALUE_OBJECT);
        return NULL;
    }
}

static struct error *push_object(struct document *document, const msgpack_object *object)
{
    if (object->type == MSGPACK_OBJECT_ARRAY || object->type == MSGPACK_OBJECT_MAP)
        return push_container(document, object);

    struct value value;
    TRY(make_scalar(&document->schema->store, object, &value));
    return VEC_PUSH(&document->stack.values, value);
}

/** What the scanner passed can fail only for lack of memory or for depth, under one status. */
static struct error *unpack_failure(void)
{
    if (errno == ENOMEM)
        return error_no_memory();
    return error_advise(
        error_create(ERROR_LIMIT, "this value nests deeper than msgpack-c's limit of 32 levels"),
        "save the snapshot as a pickle or as JSON");
}

struct error *msgpack_decode(struct document *document, struct slice values)
{
    msgpack_unpacked unpacked;
    msgpack_unpacked_init(&unpacked);

    struct error *err = NULL;
    for (size_t offset = 0; !err && offset < values.length;) {
        errno = 0;
        bool is_decoded = msgpack_unpack_next(&unpacked, values.data, values.length, &offset) ==
                          MSGPACK_UNPACK_SUCCESS;
        err = is_decoded ? push_object(document, &unpacked.data) : unpack_failure();
    }

    msgpack_unpacked_destroy(&unpacked);
    return err;
}
