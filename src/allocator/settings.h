/* PyTorch's settings string, such as "max_split_size_mb:128,roundup_power2_divisions:[64:4,>:2]".
 */
#pragma once

#include "base/buffer.h"
#include "model/snapshot.h"

/**
 * Applies a string to `settings` as PyTorch would: it resets the split limit, its rounding, the
 * divisions and the collection threshold, and changes the others only if it names them.
 *
 * Every valid entry takes effect, even if another is not. The error is about one that is not.
 */
MUST_CHECK struct error *settings_parse(struct slice text, struct settings *settings);

/**
 * Appends the entries of `text`, but with `change` in place of that of its key. `change` is
 * "key:value", a bare key to remove one, or empty. An entry with a character that no setting has is
 * left out, so the result is safe between single quotes in a shell.
 */
void settings_rewrite(struct slice text, const char *change, struct buffer *out);

/** Appends the entries of `text` that are valid settings of PyTorch's allocator. */
void settings_keep_valid(struct slice text, struct buffer *out);
