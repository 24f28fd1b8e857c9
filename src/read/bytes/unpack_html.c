#include "read/bytes/unpack.h"

#include "base/vec.h"

#define DATA_MARKER "\"base64\":"
#define OLD_PAGE_MARKER "let alloc_data ="

enum {
    NOT_BASE64 = 0xFF
};

struct base64 {
    uint8_t values[256];
    uint32_t bits;
    unsigned bit_count; /* The low bits of `bits` that are yet to be written. */
    bool ended;
};

/** The data ends at its closing quote, or at the padding before that. */
static struct error *check_end_of_data(struct base64 *base64, const struct source *inner)
{
    base64->ended = *inner->at == '"' || *inner->at == '=';
    return base64->ended ? NULL : unpack_damaged(inner, "page's base64", "an invalid character");
}

static struct error *produce(void *state, struct source *inner, uint8_t *out, size_t room,
                             size_t *ret)
{
    struct base64 *base64 = state;
    uint32_t bits = base64->bits;
    unsigned bit_count = base64->bit_count;

    size_t count = 0;
    while (count == 0 && !base64->ended) {
        TRY(source_require(inner, 1));
        const uint8_t *at = inner->at;
        const uint8_t *end = at + MIN(source_available(inner), room);
        for (; at < end && base64->values[*at] != NOT_BASE64; at++) {
            bits = bits << 6 | base64->values[*at];
            bit_count += 6;
            if (bit_count >= 8) {
                bit_count -= 8;
                out[count++] = (uint8_t)(bits >> bit_count);
            }
        }
        inner->at = at;
        if (at < end)
            TRY(check_end_of_data(base64, inner));
    }

    base64->bits = bits;
    base64->bit_count = bit_count;
    *ret = count;
    return NULL;
}

static struct error *refuse_page(const char *cause)
{
    return error_advise(error_create(ERROR_FOREIGN, "%s", cause),
                        "use the pickle that torch.cuda.memory._snapshot() gives, or a page "
                        "from trace_plot of PyTorch 2.1 or later");
}

static struct error *skip_past_marker(struct source *page)
{
    for (;;) {
        struct slice window = source_window(page);
        size_t marker = slice_find(window, DATA_MARKER);
        if (marker != SLICE_NOT_FOUND)
            return source_skip(page, marker + strlen(DATA_MARKER));
        if (slice_contains(window, OLD_PAGE_MARKER))
            return refuse_page("this page is from PyTorch 2.0, whose pages hold only a finished "
                               "plot and no snapshot");
        if (page->finished)
            return refuse_page("this is an HTML or XML page with no snapshot in it");

        /* Keep enough to find a marker that lies across two windows. */
        size_t kept = MIN(window.length, strlen(OLD_PAGE_MARKER));
        page->at = page->end - kept;
        TRY(source_fill(page, kept + 1));
    }
}

static struct error *skip_past_quote(struct source *page)
{
    do
        TRY(source_require(page, 1));
    while (*page->at++ != '"');
    return NULL;
}

struct error *unpack_html(struct source **source)
{
    static const struct decoder DECODER = {produce, free};
    static const char ALPHABET[] =
        "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";

    TRY(skip_past_marker(*source));
    TRY(skip_past_quote(*source));

    struct base64 *base64;
    TRY(ALLOCATE(&base64, 1));
    memset(base64->values, NOT_BASE64, sizeof(base64->values));
    for (uint8_t i = 0; ALPHABET[i]; i++)
        base64->values[(uint8_t)ALPHABET[i]] = i;
    return source_decode(source, &DECODER, base64);
}
