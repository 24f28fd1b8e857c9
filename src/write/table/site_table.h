/* The table of the largest sites. */
#pragma once

#include "analysis/ranking.h"
#include "write/table/report.h"

/** The same list, with all but its `most` largest sites counted among the others. */
struct sites first_sites(struct sites sites, size_t most);
/** The table is the main one. */
void report_sites(struct report *report, const struct sites *sites, enum dimension by,
                  const char *key);
/** The same for a ranking's largest rows. `ret` is the bytes of the others. */
MUST_CHECK struct error *report_ranking(struct report *report, struct ranking *ranking,
                                        uint64_t row_count, const char *key, uint64_t *ret);
