/* How a cell, and text, is spelt in each format. Nothing from a file can pass for anything else. */
#pragma once

#include "write/report/report.h"

/** Appends the cell as it stands in `format`, escaped and, in JSON and CSV, quoted. */
void cell_format(struct buffer *out, struct cell cell, enum report_format format);

/* For the report's own files. Both give empty text after a failure. */
struct slice report_spell(struct report *report, struct cell cell);
struct slice report_contents(struct report *report, struct buffer *buffer);

void report_begin_paragraph(struct report *report);
