/* Reads what `memviz stats --format json` wrote, as a baseline. */
#pragma once

#include "model/baseline.h"
#include "model/budget.h"
#include "read/bytes/source.h"

/** Whether JSON that starts like this is such a document, whatever the order of its keys. */
bool is_saved_stats(struct slice start);

MUST_CHECK struct error *read_saved_stats(struct source *in, struct baseline *baseline);
