/*
 * One description of a result, from which its text, Markdown, HTML, JSON and CSV all come.
 *
 * Tables go to every format. Headings and sentences go only to those for people, and fields and
 * nesting only to JSON. CSV is the report's one main table. A failure is remembered, and
 * report_end() returns it.
 */
#pragma once

#include "base/buffer.h"
#include "base/number.h"
#include "base/output.h"
#include "base/warnings.h"
#include "write/prose_size.h"
#include "write/short_label.h"
#include "write/table/cell.h"

struct column {
    const char *key;   /* In JSON and CSV; NULL leaves it out of them. */
    const char *title; /* For people; NULL leaves it out of their formats. */
    bool is_text;      /* So it is aligned to the left. */
};

enum {
    MAX_COLUMNS = 32
};

struct table {
    const char *key; /* Of its JSON array; NULL leaves it out of JSON. */
    bool is_main;    /* It is the CSV. */
    const struct column *columns;
    size_t column_count;
};

#define COLUMNS_OF(array) .columns = (array), .column_count = COUNT_OF(array)

/** Where the columns of a text table stand. */
struct text_layout {
    size_t widths[MAX_COLUMNS]; /* 0 for a column that is left out. */
    uint32_t bars;              /* A bit for each column of bars. */
    bool is_set;                /* Some rows have been written, so only the widths may change. */
    bool has_bars;
    size_t first_below; /* From this column on, cells go on a line below their row. */
    size_t indent;      /* Of such a line. */
};

struct report {
    struct output *out;
    enum report_format format;
    size_t width; /* Of the terminal, for text. */
    struct error *failure;

    bool needs_gap; /* A blank line, or in JSON a comma, comes before the next thing. */
    bool is_in_section, is_in_list;
    size_t depth;     /* Of JSON containers. */
    uint32_t arrays;  /* A bit for each depth at which the container is an array. */
    size_t row_depth; /* From this depth on, JSON stays on one line; 0 if it does nowhere. */

    struct table table;
    uint32_t shown_columns; /* A bit for each that this format has. */
    bool has_header;
    /* Rows wait here: of text to be aligned, and of CSV to be written many at once. */
    struct buffer cells;
    VEC(size_t) cell_widths; /* By row, and within that by column. */
    struct text_layout layout;
    struct buffer scratch;
};

/** Begins the document. `out` is borrowed. */
struct report report_begin(struct output *out, enum report_format format, size_t width);
/** Ends the document, and returns any failure. */
MUST_CHECK struct error *report_end(struct report *report);
void report_deinit(struct report *report);

static inline bool format_is_for_people(enum report_format format)
{
    return format <= REPORT_HTML;
}

static inline bool report_is_for_people(const struct report *report)
{
    return format_is_for_people(report->format);
}

/* JSON. In an array, `key` is NULL. */
void report_object(struct report *report, const char *key);
void report_array(struct report *report, const char *key);
void report_close(struct report *report);
void report_field(struct report *report, const char *key, struct cell cell);

/* For people. */
void report_title(struct report *report, const char *title);
/** Begins a part of a longer document, whose headings are then one level down. */
void report_section(struct report *report, const char *id, const char *title);
/** The next section, and the end of the document, do this too. */
void report_end_section(struct report *report);
/** Ends any list, so that other writers can add to the output. */
struct output *report_pause(struct report *report);
PRINTF_LIKE(2) void report_heading(struct report *report, const char *format, ...);
PRINTF_LIKE(2) void report_say(struct report *report, const char *format, ...);
/** A line for the reader to paste, which is never wrapped. In Markdown it must be one line. */
void report_command(struct report *report, const char *line);
/** The same, under an item of a list. */
void report_item_command(struct report *report, const char *line);
/** An item of a list. `is_first` parts it from what came before. */
void report_item(struct report *report, bool is_first, struct cell cell);

enum tone {
    TONE_PLAIN,
    TONE_GOOD,
    TONE_WARNING,
    TONE_BAD,
};

/** An item of a list of conclusions, after a few words in bold. */
PRINTF_LIKE(4)
void report_finding(struct report *report, enum tone tone, const char *lead, const char *format,
                    ...);

/** Warnings, for the formats that are kept apart from standard error: all but text and CSV. */
void report_notes(struct report *report, const struct warnings *warnings);

void report_table(struct report *report, struct table table);
/** `cells` has one for each column. */
void report_row(struct report *report, const struct cell *cells);
/** The same, but in JSON more fields may follow, and then report_close(). */
void report_open_row(struct report *report, const struct cell *cells);
/** For JSON, after tables within one of its rows. */
void report_resume_table(struct report *report, struct table table);
void report_end_table(struct report *report);

/** Prose, returned by value. */
struct sentence {
    char text[LONGEST_SENTENCE];
};
