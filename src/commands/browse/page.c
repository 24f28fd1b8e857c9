#include "commands/browse/page.h"

#include "base/utf8.h"

#include <stdarg.h>

void page_text_deinit(struct page_text *page)
{
    VEC_DEINIT(&page->lines);
    arena_deinit(&page->arena);
}

struct error *page_add(struct page_text *page, enum style style, const char *lead,
                       struct slice text)
{
    size_t indent = utf8_width(slice_of(lead));
    CLEANUP(buffer_deinit) struct buffer buffer = {0};
    buffer_add_text(&buffer, lead);
    do {
        struct page_line line = {.style = style};
        buffer_add(&buffer, utf8_take_line(&text, page->columns - indent));
        TRY(buffer_finish(&buffer, &line.text));
        TRY(arena_copy_text(&page->arena, line.text, &line.text));
        TRY(VEC_PUSH(&page->lines, line));

        buffer_truncate(&buffer, 0);
        buffer_format(&buffer, "%*s", (int)indent, "");
    } while (text.length);
    return NULL;
}

struct error *page_format(struct page_text *page, enum style style, const char *format, ...)
{
    char text[ERROR_MESSAGE_SIZE];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof(text), format, arguments);
    va_end(arguments);
    return page_add(page, style, "", slice_of(text));
}
