/* The spans that a user names. Each function adds at least one, or fails and says what there is. */
#pragma once

#include "replay/spans/spans.h"

MUST_CHECK struct error *find_numbered_step(const struct spans *spans, uint64_t number,
                                            struct span_list *ret);
/** The ranges with that name, or else those whose name holds it. */
MUST_CHECK struct error *find_named_annotation(const struct spans *spans, const char *name,
                                               struct span_list *ret);
