/* The report as one screen of text: what went wrong, what holds the memory, and what to try. */
#pragma once

#include "commands/report/page_data.h"

MUST_CHECK struct error *write_screen(struct report *report, const struct page_data *page);
