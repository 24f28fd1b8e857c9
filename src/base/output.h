/*
 * Buffered output that remembers its first failure, so that a writer checks once, at the end.
 * Start with `{.file = stream}`; the stream is borrowed.
 */
#pragma once

#include "base/error.h"
#include "base/slice.h"

#include <stdio.h>

struct output {
    FILE *file;
    int failure; /* The errno of the first failed write, or 0. */
};

/** An output that writes nothing, for a pass that only measures. */
static inline struct output output_nowhere(void)
{
    return (struct output){.failure = -1};
}

void output_add(struct output *out, struct slice text);
void output_text(struct output *out, const char *text);
PRINTF_LIKE(2) void output_format(struct output *out, const char *format, ...);
/** Starts a line, and escapes a leading "::", which GitHub's runner would read as a command. */
void output_begin_line(struct output *out, struct slice text);
/** `text` is at most 256 bytes. */
void output_repeat(struct output *out, const char *text, size_t times);

/** Flushes the stream, and reports any write that failed. */
MUST_CHECK struct error *output_finish(struct output *out);
