#include "read/msgpack/decode.h"

#include <errno.h>
#include <msgpack.h>

enum {
    LAST_SHORT_NATURAL = 0x7F,
    FIRST_SHORT_TEXT = 0xA0,
    LAST_SHORT_TEXT = 0xBF,
    FIRST_UNSIGNED = 0xCC,
    LAST_UNSIGNED = 0xCF,
};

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

/** A scanned value can fail only for lack of memory or for depth, and both have one status. */
static struct error *unpack_failure(void)
{
    if (errno == ENOMEM)
        return error_no_memory();
    return error_advise(
        error_create(ERROR_LIMIT, "this value nests deeper than msgpack-c's limit of 32 levels"),
        "save the snapshot as a pickle or as JSON");
}

static struct error *decode_with_library(struct document *document, struct slice raw)
{
    msgpack_unpacked unpacked;
    msgpack_unpacked_init(&unpacked);

    errno = 0;
    bool is_decoded =
        msgpack_unpack_next(&unpacked, raw.data, raw.length, NULL) == MSGPACK_UNPACK_SUCCESS;
    struct error *err = is_decoded ? push_object(document, &unpacked.data) : unpack_failure();
    msgpack_unpacked_destroy(&unpacked);
    return err;
}

/* An event is mostly short strings and unsigned integers, for which msgpack-c is slow. */
struct error *msgpack_decode(struct document *document, struct slice raw)
{
    uint8_t type = (uint8_t)raw.data[0];
    struct value value = value_of_integer((struct integer){type, false});
    if (type >= FIRST_UNSIGNED && type <= LAST_UNSIGNED) {
        value.bits = 0;
        for (size_t i = 1; i < raw.length; i++)
            value.bits = value.bits << 8 | (uint8_t)raw.data[i];
    } else if (type >= FIRST_SHORT_TEXT && type <= LAST_SHORT_TEXT) {
        TRY(value_make_text(&document->schema->store, slice_from(raw, 1), &value));
    } else if (type > LAST_SHORT_NATURAL) {
        return decode_with_library(document, raw);
    }
    return VEC_PUSH(&document->stack.values, value);
}
