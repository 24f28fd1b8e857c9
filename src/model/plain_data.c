#include "model/plain_data.h"

void plain_data_deinit(struct plain_data *data)
{
    intern_deinit(&data->strings);
    intern_deinit(&data->containers);
    VEC_DEINIT(&data->facts);
}

struct datum plain_data_member(const struct plain_data *data, struct datum map, const char *key)
{
    struct data_items items = plain_data_items(data, map);
    for (size_t i = items.count; i >= 2; i -= 2) {
        if (items.of[i - 2].kind == DATUM_TEXT &&
            slice_is(plain_data_text(data, items.of[i - 2]), key))
            return items.of[i - 1];
    }
    return (struct datum){DATUM_NULL, 0};
}
