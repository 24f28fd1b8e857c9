#include "write/bar.h"

#include "base/utf8.h"

enum {
    FULL_BLOCK = 0x2588, /* Each of the next seven code points is one eighth narrower. */
};

void add_bar(struct buffer *out, double share)
{
    size_t eighths = MAX((size_t)(share * BAR_CELLS * 16 + 1) / 2, (size_t)(share > 0));
    for (size_t cell = 0; cell < BAR_CELLS; cell++) {
        size_t filled = MIN(eighths, (size_t)8);
        utf8_encode(out, filled ? (uint32_t)(FULL_BLOCK + 8 - filled) : ' ');
        eighths -= filled;
    }
}
