/* The conclusions that the page opens with. */
#pragma once

#include "commands/report/page_data.h"

void write_findings(struct report *report, const struct page_data *page);
