/* The text of a page, as lines that fit the screen. */
#pragma once

#include "commands/browse/screen.h"
#include "commands/browse/state.h"

struct page_line {
    struct slice text;
    enum style style;
};

/** Start with `columns`. */
struct page_text {
    size_t columns;
    VEC(struct page_line) lines;
    struct arena arena;
};

void page_text_deinit(struct page_text *page);

/** Copies `text` after `lead`. If it takes more lines, those begin below its start. */
MUST_CHECK struct error *page_add(struct page_text *page, enum style style, const char *lead,
                                  struct slice text);
MUST_CHECK PRINTF_LIKE(3) struct error *page_format(struct page_text *page, enum style style,
                                                    const char *format, ...);

/** The keys, the marks and the notes about the file. */
MUST_CHECK struct error *write_help(const struct browser *browser, struct page_text *page);
/** The opened allocation or the cursor's event, with its stacks. */
MUST_CHECK struct error *write_stacks(const struct browser *browser, struct page_text *page);
