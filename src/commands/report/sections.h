/* Writes the page, section by section. */
#pragma once

#include "commands/report/page_data.h"

/** Also ends the report. */
MUST_CHECK struct error *write_page(struct report *report, const struct page_data *page);
