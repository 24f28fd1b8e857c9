/* What the report's own files share. */
#pragma once

#include "write/table/report.h"

/* These two give empty text after a failure. */
struct slice report_spell(struct report *report, struct cell cell);
struct slice report_contents(struct report *report, struct buffer *buffer);

void report_begin_paragraph(struct report *report);
