/* Compression and other wrappers. Each function replaces `*source` with the data inside. */
#pragma once

#include "read/bytes/source.h"

MUST_CHECK struct error *unpack_gzip(struct source **source);
MUST_CHECK struct error *unpack_zstd(struct source **source);
/** The page that PyTorch's trace_plot writes, which embeds a pickle. */
MUST_CHECK struct error *unpack_html(struct source **source);

/** The zip file that torch.save() writes, whose first member is a pickle. */
MUST_CHECK struct error *unpack_torch_zip(struct source **source);

/** Text in UTF-16, with its mark or without, becomes UTF-8. The window must be filled. */
MUST_CHECK struct error *unpack_utf16(struct source **source);

/** Decodes `*source` on another thread. Does nothing if no thread can be started. */
MUST_CHECK struct error *read_ahead(struct source **source);

/** Removes any gzip and zstd, and leaves the window filled for sniff(). */
MUST_CHECK struct error *unpack_compressed(struct source **source);

/** The error for compressed data that `codec` rejects, for the `reason` that it gives. */
struct error *unpack_damaged(const struct source *inner, const char *codec, const char *reason);
