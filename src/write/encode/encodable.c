/* Finds what a format cannot hold, looking once at each container however often it is used. */
#include "write/encode/encode.h"

struct checker {
    const struct plain_data *data;
    const struct encoding *encoding;
    bool *is_checked; /* By container. */
    bool changes_keys;
};

static struct error *add_place(const struct plain_data *data, struct error *err,
                               struct datum container, size_t index)
{
    if (container.kind == DATUM_LIST)
        return error_in_item(err, index);

    struct datum key = plain_data_items(data, container).of[index - index % 2];
    return key.kind == DATUM_TEXT ? error_in_key(err, plain_data_text(data, key).data) : err;
}

static struct error *check(struct checker *checker, struct datum datum, bool is_key)
{
    if (datum.kind == DATUM_OTHER)
        return error_advise(
            error_create(ERROR_INVALID, "this is not plain data, so it would be lost"),
            "keep the file as it is, or remove that value in Python first");
    if (datum.kind == DATUM_TOO_LARGE)
        return error_advise(
            error_create(ERROR_LIMIT, "this integer passes the limit of 2,040 bits"),
            "keep the file as it is, or remove that value in Python first");
    TRY(checker->encoding->refuse(datum, is_key));

    checker->changes_keys |= is_key && datum.kind != DATUM_TEXT;
    if (!datum_is_container(datum) || checker->is_checked[datum.bits])
        return NULL;

    checker->is_checked[datum.bits] = true;
    struct data_items items = plain_data_items(checker->data, datum);
    for (size_t i = 0; i < items.count; i++) {
        struct error *err = check(checker, items.of[i], datum.kind == DATUM_MAP && i % 2 == 0);
        if (err)
            return add_place(checker->data, err, datum, i);
    }
    return NULL;
}

struct error *check_encodable(const struct plain_data *data, const struct encoding *encoding,
                              struct warnings *warnings)
{
    AUTO_FREE bool *is_checked = NULL;
    TRY(ALLOCATE(&is_checked, data->facts.count));
    struct checker checker = {data, encoding, .is_checked = is_checked};
    TRY(check(&checker, data->root, false));
    if (!checker.changes_keys || !encoding->has_only_text_keys)
        return NULL;

    return ADD_WARNING(warnings, "keys that are not text become text, because JSON has only text "
                                 "keys; MessagePack keeps them as they are");
}
