/* Walks a JSON or MessagePack document one record at a time, and hands each to the schema. */
#pragma once

#include "read/document.h"

MUST_CHECK struct error *read_document(struct source *in, const struct syntax *syntax,
                                       struct schema *schema);

/** What read_document() does if the store is literal. */
MUST_CHECK struct error *walk_literally(struct document *document);
