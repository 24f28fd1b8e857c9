/* Each kind of text in a snapshot. These functions append what may be shown of it. */
#pragma once

#include "model/stack_table.h"
#include "redact/stand_in.h"

void redact_frame_path(struct redacted_text *text, const struct frame *frame);
void redact_frame_function(struct redacted_text *text, const struct frame *frame);

/** Keeps the lines that name a frame, redacted, and drops the lines of source. */
void redact_traceback(struct redacted_text *text, struct slice traceback);

/** The name of a `record_function` range, or a compile context. */
void redact_annotation(struct redacted_text *text, struct slice name);

/** A state, an action or another word from a fixed set. */
void redact_word(struct redacted_text *text, struct slice word);

/** "2.10.0+cu128" stays, but not the name of a private build after the '+'. */
void redact_version(struct redacted_text *text, struct slice version);
