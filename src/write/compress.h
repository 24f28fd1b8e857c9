/* Compresses bytes on their way to an output. */
#pragma once

#include "base/output.h"

enum compression {
    COMPRESSION_NONE,
    COMPRESSION_GZIP,
    COMPRESSION_ZSTD,
};

struct compressor;

/** `out` is borrowed. Destroy `*ret` even if this fails. */
MUST_CHECK struct error *compressor_create(enum compression compression, struct output *out,
                                           struct compressor **ret);
void compressor_destroy(struct compressor *compressor);

MUST_CHECK struct error *compressor_add(struct compressor *compressor, struct slice bytes,
                                        bool is_last);
