/* The table of the largest sites. */
#pragma once

#include "analysis/query.h"
#include "model/sites.h"
#include "write/table/report.h"

/** The same list, with all but its `most` largest sites counted among the others. */
struct sites first_sites(struct sites sites, size_t most);
/** The table is the main one. */
void report_sites(struct report *report, const struct sites *sites, enum dimension by,
                  const char *key);
