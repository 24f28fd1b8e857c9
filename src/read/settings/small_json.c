#include "read/settings/small_json.h"

#include "base/bounds.h"
#include "read/bytes/sniff.h"
#include "read/bytes/unpack.h"
#include "read/json/members.h"
#include "read/settings/json_mistake.h"

#include <errno.h>

enum {
    MAX_PARTS = 4000000 /* The statistics of some 5,000 ranks. */
};

static struct error *load(struct source *in)
{
    enum content content = sniff(source_window(in));
    if (content == CONTENT_EMPTY)
        return error_create(ERROR_EMPTY, "the file is empty");
    if (content == CONTENT_UTF16 || content == CONTENT_LFS_POINTER)
        return sniff_refuse(source_window(in));

    TRY(source_fill(in, MAX_VALUE_BYTES));
    struct json_bulk bulk = json_bulk_of(source_window(in));
    if (!in->finished || bulk.parts > MAX_PARTS)
        return error_create(ERROR_LIMIT,
                            "the file is larger than the limit of 64 MiB or 4,000,000 values");
    return bulk.depth > MAX_NESTING ? error_too_deep() : NULL;
}

struct error *visit_small_json(struct source *in, json_visitor *visit, void *context)
{
    TRY(load(in));
    struct slice text = slice_skip_byte_order_mark(source_window(in));
    const char *stop = text.data;
    errno = 0;
    cJSON *root = cJSON_ParseWithLengthOpts(text.data, text.length, &stop, false);
    if (!root && errno == ENOMEM)
        return error_no_memory();

    struct error *err;
    if (!root || slice_trim(slice_from(text, (size_t)(stop - text.data))).length)
        err = json_mistake(text, stop);
    else if (!cJSON_IsObject(root))
        err = error_create(ERROR_INVALID, "expected a JSON object");
    else
        err = visit(root, context);
    cJSON_Delete(root);
    return err;
}

struct error *visit_small_json_file(int fd, json_visitor *visit, void *context)
{
    struct source *in;
    TRY(source_create(fd, UINT64_MAX, &in));
    struct error *err = unpack_compressed(&in);
    if (!err)
        err = visit_small_json(in, visit, context);
    source_destroy(in);
    return err;
}
