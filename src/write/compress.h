/* Compresses bytes and writes them to an output. */
#pragma once

#include "base/output.h"

enum compression {
    COMPRESSION_NONE,
    COMPRESSION_GZIP,
    COMPRESSION_ZSTD,
};

struct compressor;

/** `out` is borrowed. */
MUST_CHECK struct error *compressor_create(enum compression compression, struct output *out,
                                           struct compressor **ret);
void compressor_destroy(struct compressor *compressor);

/** For CLEANUP, in the same way as a _deinit function. */
static inline void compressor_destroy_at(struct compressor **variable)
{
    compressor_destroy(*variable);
}

MUST_CHECK struct error *compressor_add(struct compressor *compressor, struct slice bytes,
                                        bool is_last);
