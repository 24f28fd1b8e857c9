/*
 * One description of a result, from which its text, Markdown, HTML, JSON and CSV all come.
 *
 * Tables go to every format. Headings and sentences go only to those for people, and fields and
 * nesting only to JSON. CSV is the report's one main table. A failure is remembered, and
 * report_finish() returns it.
 */
#pragma once

#include "base/buffer.h"
#include "base/number.h"
#include "base/output.h"
#include "base/warnings.h"

enum report_format {
    REPORT_TEXT,
    REPORT_MARKDOWN,
    REPORT_HTML, /* The inside of a page. */
    REPORT_JSON,
    REPORT_CSV,
};

/** People see each kind in its own units. JSON and CSV have the exact value. */
enum cell_kind {
    CELL_NONE,
    CELL_BYTES,
    CELL_CHANGE, /* Bytes, with a sign. */
    CELL_COUNT,
    CELL_INDEX, /* An event or a device: signed, and without separators. */
    CELL_SHARE, /* From 0 to 1. */
    CELL_BAR,   /* The same, drawn. */
    CELL_SECONDS,
    CELL_INSTANT, /* Seconds, shown in full. */
    CELL_REAL,
    CELL_BOOL,
    CELL_HANDLE,  /* An address or a stream: a string, as JSON readers round large numbers. */
    CELL_LITERAL, /* Text that is already a JSON number, true or false. */
    CELL_TEXT,
    CELL_FRAME, /* A label or a path, which people see shortened. */
    CELL_PROSE, /* A sentence, which may hold the results of code_of(). */
};

struct cell {
    enum cell_kind kind;
    union {
        uint64_t number;
        int64_t index;
        double real;
        struct slice text; /* Borrowed for the call only. */
    };
};

#define NO_CELL ((struct cell){.kind = CELL_NONE})
#define BYTES_CELL(value) ((struct cell){CELL_BYTES, .number = (value)})
#define CHANGE_CELL(value) ((struct cell){CELL_CHANGE, .index = (value)})
#define COUNT_CELL(value) ((struct cell){CELL_COUNT, .number = (value)})
#define INDEX_CELL(value) ((struct cell){CELL_INDEX, .index = (value)})
#define SHARE_CELL(value) ((struct cell){CELL_SHARE, .real = (value)})
#define BAR_CELL(value) ((struct cell){CELL_BAR, .real = (value)})
#define SECONDS_CELL(value) ((struct cell){CELL_SECONDS, .real = (value)})
#define INSTANT_CELL(value) ((struct cell){CELL_INSTANT, .real = (value)})
#define REAL_CELL(value) ((struct cell){CELL_REAL, .real = (value)})
#define BOOL_CELL(value) ((struct cell){CELL_BOOL, .number = (value)})
#define HANDLE_CELL(value) ((struct cell){CELL_HANDLE, .number = (value)})
#define TEXT_CELL(value) ((struct cell){CELL_TEXT, .text = slice_of(value)})
#define PROSE_CELL(value) ((struct cell){CELL_PROSE, .text = slice_of(value)})
#define FRAME_CELL(value) ((struct cell){CELL_FRAME, .text = (value)})

struct column {
    const char *key;   /* In JSON and CSV; NULL leaves it out of them. */
    const char *title; /* For people; NULL leaves it out of their formats. */
    bool is_text;      /* So it is aligned to the left. */
};

enum {
    MAX_COLUMNS = 24,
    LONGEST_SENTENCE = 2048,
};

struct table {
    const char *key; /* Of its JSON array; NULL leaves it out of JSON. */
    bool is_main;    /* It is the CSV. */
    const struct column *columns;
    size_t column_count;
};

#define COLUMNS_OF(array) .columns = (array), .column_count = COUNT_OF(array)

struct report {
    struct output *out;
    enum report_format format;
    size_t width; /* Of wrapped sentences. */
    struct error *failure;

    bool needs_gap; /* A blank line, or in JSON a comma, comes before the next thing. */
    bool is_in_section, is_in_list;
    size_t depth;     /* Of JSON containers. */
    uint32_t arrays;  /* A bit for each depth at which the container is an array. */
    size_t row_depth; /* From this depth on, JSON stays on one line; 0 if it does nowhere. */

    struct table table;
    bool has_header;
    /* Text rows wait here, so that their columns can be aligned. */
    struct buffer cells;
    size_t waiting_rows;
    size_t widths[MAX_COLUMNS];
    struct buffer scratch;
};

/** Begins the document. `out` is borrowed. */
void report_init(struct report *report, struct output *out, enum report_format format,
                 size_t width);
/** Ends the document and frees the report. Returns `err` if there is one, else any other failure.
 */
MUST_CHECK struct error *report_finish(struct report *report, struct error *err);

static inline bool report_is_for_people(const struct report *report)
{
    return report->format <= REPORT_HTML;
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
/** Ends any list, so that other writers can add to the output. */
struct output *report_pause(struct report *report);
PRINTF_LIKE(2) void report_heading(struct report *report, const char *format, ...);
PRINTF_LIKE(2) void report_say(struct report *report, const char *format, ...);
/** An item of a list. `is_first` parts it from what came before. */
void report_item(struct report *report, bool is_first, struct cell cell);

enum tone {
    TONE_PLAIN,
    TONE_GOOD,
    TONE_WARNING,
    TONE_BAD,
};

/** An item of a list of conclusions, after a few words in bold. For Markdown and HTML. */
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

/** A label as people see it. */
struct brief {
    char text[200];
};

struct brief brief_of(struct slice label);
/** The same for a sentence, with marks that set it off where a format can. */
struct brief code_of(struct slice label);
/** Removes those marks. */
void prose_make_plain(char *prose);
