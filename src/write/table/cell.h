/* How a cell, and text, is spelt in each format. Nothing from a file can pass for anything else. */
#pragma once

#include "base/buffer.h"
#include "base/number.h"

enum {
    LONGEST_SENTENCE = 2048
};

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
    CELL_HANDLE,  /* A stream: a string, as JSON readers round large numbers. */
    CELL_ADDRESS, /* The same, but people see it in hex, as in CUDA's errors. */
    CELL_LITERAL, /* Text that is already a JSON number, true or false. */
    CELL_TEXT,
    CELL_FRAME, /* A label or a path, which people see shortened. */
    CELL_PROSE, /* A sentence, which may hold the results of code_of() and size_in_prose(). */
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
#define ADDRESS_CELL(value) ((struct cell){CELL_ADDRESS, .number = (value)})
#define TEXT_CELL(value) ((struct cell){CELL_TEXT, .text = slice_of(value)})
#define PROSE_CELL(value) ((struct cell){CELL_PROSE, .text = slice_of(value)})
#define FRAME_CELL(value) ((struct cell){CELL_FRAME, .text = (value)})

/** Appends the cell as it stands in `format`, escaped and, in JSON and CSV, quoted. */
void cell_format(struct buffer *out, struct cell cell, enum report_format format);
/** Appends a whole line, which is faster. `columns` has a bit for each of the cells to write. */
void add_csv_line(struct buffer *out, const struct cell *cells, uint32_t columns);
