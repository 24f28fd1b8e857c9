/* Decodes JSON values with cJSON, without losing what cJSON alone would lose. */
#pragma once

#include "read/document.h"

/** Decodes values that are separated, and perhaps followed, by commas. Pushes each one. */
MUST_CHECK struct error *json_decode(struct document *document, struct slice values);
