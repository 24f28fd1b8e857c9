/* Writes strings as JSON. */
#pragma once

#include "base/buffer.h"

/** Appends any bytes as a quoted string. */
void json_add_string(struct buffer *out, struct slice text);
/** The same for JSON in HTML or XML, where some characters would end or break the element. */
void json_add_string_for_page(struct buffer *out, struct slice text);
/** The same without loss: a surrogate or an invalid byte is escaped as Python would. */
void json_add_exact_string(struct buffer *out, struct slice text);
