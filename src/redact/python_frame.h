/* A frame of Python keeps what memviz reads from it: whose code it is, and its cues. */
#pragma once

#include "model/stack_table.h"
#include "redact/stand_in.h"

/* The frame's path must have '/' between its parts. */
void redact_python_path(struct redacted_text *text, const struct frame *frame);
void redact_python_function(struct redacted_text *text, const struct frame *frame);
