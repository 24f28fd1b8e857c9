/* Text inside XML. */
#pragma once

#include "base/output.h"

/** Writes any bytes so that they are plain text in an element or in a double-quoted attribute. */
void xml_add(struct output *out, struct slice text);
void xml_text(struct output *out, const char *text);
/** Writes ` NAME="VALUE"`. */
void xml_attribute(struct output *out, const char *name, const char *value);
