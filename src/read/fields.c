#include "read/fields.h"

#include "base/bounds.h"
#include "model/heap.h"

struct error *advise_damaged(struct error *err)
{
    error_advise(err, "the file was edited or damaged, so use the original or dump it again");
    return err;
}

struct error *error_mistyped(const char *expected, const struct value *found)
{
    return advise_damaged(
        error_create(ERROR_INVALID, "expected %s, found %s", expected, value_describe(found)));
}

struct error *error_in_field(enum key key, struct error *err)
{
    return advise_damaged(error_in_key(err, key_name(key)));
}

struct error *error_wrong_field(enum key key, const struct value *value, enum value_kind kind)
{
    if (!value)
        return error_in_field(key, error_create(ERROR_INVALID, "this key is missing or null"));
    if (kind == VALUE_TEXT && value->kind == VALUE_HUGE_TEXT)
        return error_in_field(key, error_name_too_long());

    struct value expected = value_of_kind(kind);
    return error_in_field(key, error_mistyped(value_describe(&expected), value));
}

struct error *get_integer(const struct fields *fields, enum key key, enum presence presence,
                          struct integer *ret)
{
    TRY(check_field(fields, key, presence, VALUE_INTEGER));
    if (fields->of[key])
        *ret = (struct integer){fields->of[key]->bits, fields->of[key]->negative};
    return NULL;
}

struct error *get_size(const struct fields *fields, enum key key, enum presence presence,
                       uint64_t *ret)
{
    struct integer size = {.bits = *ret};
    TRY(get_integer(fields, key, presence, &size));
    if (size.bits > INT64_MAX)
        return error_in_field(key, error_create(ERROR_INVALID, "a size cannot be %s (%s)",
                                                size.negative ? "negative" : "2^63 or more",
                                                integer_format(size).text));
    *ret = size.bits;
    return NULL;
}

/** Explains why a list did not become a stack, by finding the first item that is not a frame. */
static struct error *explain_frames(const struct value *list)
{
    size_t at = 0;
    while (at + 1 < list->count && value_is_frame(&list->items[at]))
        at++;

    const struct value *item = &list->items[at];
    struct error *err = NULL;
    if (item->kind == VALUE_MAP) {
        struct fields fields;
        fields_gather(&fields, item->items, item->count);
        err = check_field(&fields, KEY_FILENAME, REQUIRED, VALUE_TEXT);
        err = err ? err : check_field(&fields, KEY_NAME, REQUIRED, VALUE_TEXT);
        err = err ? err : check_field(&fields, KEY_LINE, OPTIONAL, VALUE_INTEGER);
    }
    return error_in_item(err ? err : error_mistyped("a frame", item), at);
}

struct error *get_stack(struct value_store *store, const struct fields *fields, uint32_t *ret)
{
    const struct value *frames = fields->of[KEY_FRAMES];
    if (frames && frames->kind == VALUE_STACK)
        *ret = frames->id;
    else if (frames && frames->kind != VALUE_LIST)
        return error_wrong_field(KEY_FRAMES, frames, VALUE_STACK);
    else if (frames && frames->count)
        return error_in_field(KEY_FRAMES, explain_frames(frames));
    return get_forward_lines(store, fields, ret);
}

struct error *get_device(const struct fields *fields, int32_t *ret)
{
    struct integer device = {0};
    TRY(get_integer(fields, KEY_DEVICE, OPTIONAL, &device));
    if (!device_from_integer(device, ret))
        return error_in_field(KEY_DEVICE, error_create(ERROR_INVALID, "%s is not a device number",
                                                       integer_format(device).text));
    return NULL;
}

struct error *get_pool(const struct value_store *store, const struct fields *fields, enum key key,
                       uint64_t ret[2])
{
    TRY(check_field(fields, key, OPTIONAL, VALUE_PAIR));
    if (fields->of[key])
        memcpy(ret, intern_key(&store->pairs, fields->of[key]->id).data, 2 * sizeof(*ret));
    return NULL;
}
