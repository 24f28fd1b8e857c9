/* What the report's own files share. */
#pragma once

#include "write/table/report.h"

/* These two give empty text after a failure. */
struct slice report_spell(struct report *report, struct cell cell);
struct slice report_contents(struct report *report, struct buffer *buffer);

void report_begin_paragraph(struct report *report);
/** Writes `text`, which a NUL follows, with `lead` in the indent of its first line. No word is
 * broken. */
void report_wrap(struct report *report, const char *lead, size_t indent, struct slice text,
                 size_t width);

static inline bool shows_column(const struct report *report, size_t index)
{
    return report->shown_columns & BIT(index);
}

void text_table_add_row(struct report *report, const struct cell *cells);
void text_table_flush(struct report *report);
