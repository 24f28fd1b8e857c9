#include "read/settings/small_json.h"

#include "base/bounds.h"
#include "base/utf8.h"
#include "read/bytes/sniff.h"
#include "read/bytes/unpack.h"
#include "read/json/members.h"

#include <errno.h>
#include <stdio.h>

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
    struct json_size size = json_size_of(source_window(in));
    if (!in->finished || size.parts > MAX_PARTS)
        return error_create(ERROR_LIMIT,
                            "the file is larger than the limit of 64 MiB or 4,000,000 values");
    return size.depth > MAX_NESTING ? error_too_deep() : NULL;
}

/** As in an editor, a column counts characters, and LF, CRLF and CR each end a line. */
static struct error *syntax_error(struct slice text, const char *stop)
{
    size_t line = 1, column = 1;
    while (text.length) {
        uint32_t first;
        size_t length = utf8_decode(text, &first) + slice_starts_with(text, "\r\n");
        if (text.data + length > stop)
            break;
        bool ends_line = first == '\n' || first == '\r';
        line += ends_line;
        column = ends_line ? 1 : column + 1;
        text = slice_from(text, length);
    }

    char place[48];
    snprintf(place, sizeof(place), "line %zu, column", line);
    return error_advise(
        error_at(error_create(ERROR_INVALID, "invalid JSON"), place, column),
        "check the commas, double quotes and brackets at or just before that place");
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

    struct slice rest = slice_trim(slice_from(text, (size_t)(stop - text.data)));
    struct error *err;
    if (!root || rest.length)
        err = syntax_error(text, root ? rest.data : stop);
    else if (!cJSON_IsObject(root))
        err = error_create(ERROR_INVALID, "expected a JSON object");
    else
        err = visit(root, context);
    cJSON_Delete(root);
    return err;
}

struct error *visit_small_json_file(int fd, json_visitor *visit, void *context)
{
    CLEANUP(source_destroy_at) struct source *in = NULL;
    TRY(source_create(fd, UINT64_MAX, &in));
    TRY(unpack_compressed(&in));
    return visit_small_json(in, visit, context);
}
