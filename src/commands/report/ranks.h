/* The page's section on the ranks or files of a job. */
#pragma once

#include "commands/report/page_data.h"

MUST_CHECK struct error *write_ranks(struct report *report, const struct page_data *page);
