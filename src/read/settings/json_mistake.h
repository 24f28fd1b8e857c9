/* Names the mistake in JSON that a person has edited. cJSON says only where it gave up. */
#pragma once

#include "base/error.h"
#include "base/slice.h"

/** The error for `text`, which is known to be invalid at or before `stop`. */
NEVER_NULL struct error *json_mistake(struct slice text, const char *stop);
