/* A frame of C or C++ stays if it is PyTorch's, Python's or the system's. */
#pragma once

#include "model/stack_table.h"
#include "redact/stand_in.h"

/* The frame's path must have '/' between its parts. */
void redact_native_path(struct redacted_text *text, const struct frame *frame);
void redact_native_function(struct redacted_text *text, const struct frame *frame);
