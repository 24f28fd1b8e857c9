/* Decodes JSON values with cJSON, without losing what cJSON alone would lose. */
#pragma once

#include "read/document.h"

/** Decodes one value, which must not be empty, and pushes it. */
MUST_CHECK struct error *json_decode(struct document *document, struct slice raw);
