/* Paths in the commands that a reader is to paste. */
#pragma once

#include "base/buffer.h"

/** Quotes it if a shell needs that. Standard input becomes FILE. */
void add_path_for_shell(struct buffer *out, const char *path);
