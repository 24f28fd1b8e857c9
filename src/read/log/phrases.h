/*
 * Reads phrases and figures from the text of a log. White space, colour codes and the escaped forms
 * of both count for nothing, so a message may be wrapped, coloured or quoted in JSON.
 *
 * Each take_ function consumes from `text` only if it returns true.
 */
#pragma once

#include "base/buffer.h"
#include "model/oom_log.h"

bool take_phrase(struct slice *text, const char *phrase);
bool take_number(struct slice *text, uint64_t *ret);
/** "1.50 GiB" or "512 bytes". One of LARGEST_FIGURE or more is taken, but is not known. */
bool take_size(struct slice *text, struct rounded *ret);
/** A control character, or its escape, that comes next with no space before it. */
bool take_control_character(struct slice *text, uint64_t *ret);

/**
 * Appends `text` without its colour codes and escapes. `backslashes` is how many an escaped line
 * break has: 0 if the text is not escaped, 1 in JSON, and 2 in JSON within JSON.
 */
void add_plain_text(struct buffer *out, struct slice text, size_t backslashes);
/** Whether the last of `text` is `phrase`. */
bool ends_with_phrase(struct slice text, const char *phrase);
