/* JSON files that are small enough to be parsed whole: rules, budgets and saved statistics. */
#pragma once

#include "read/bytes/source.h"

#include <cJSON.h>

typedef struct error *json_visitor(const cJSON *object, void *context);

/** Parses the rest of `in`, which must be one object, and shows it to `visit`. */
MUST_CHECK struct error *visit_small_json(struct source *in, json_visitor *visit, void *context);
/** The same for a file, which may be compressed. */
MUST_CHECK struct error *visit_small_json_file(int fd, json_visitor *visit, void *context);
