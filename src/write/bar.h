/* A share, drawn with block characters. */
#pragma once

#include "base/buffer.h"

enum {
    BAR_CELLS = 10
};

/** Appends BAR_CELLS cells. Any share above 0 shows. */
void add_bar(struct buffer *out, double share);
