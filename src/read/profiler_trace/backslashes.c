/* On Windows, some versions of the profiler write a path's backslashes without escaping them. */
#include "base/utf8.h"
#include "read/profiler_trace/records.h"

static bool is_one_of(char c, const char *characters)
{
    return c && strchr(characters, c);
}

/** `text` follows a backslash. */
static bool is_valid_escape(struct slice text)
{
    uint32_t unit;
    if (slice_starts_with(text, "u"))
        return utf8_parse_escape(slice_from(text, 1), 4, &unit);
    return text.length && is_one_of(text.data[0], "\"\\/bfnrt");
}

/** How far the text is made of paths: up to the last "(LINE): " in Python's frames. */
static size_t end_of_paths(enum text_kind kind, struct slice text)
{
    if (kind != TEXT_PYTHON && kind != TEXT_CALL_STACK)
        return kind == TEXT_CALL_FROM ? text.length : 0;

    size_t end = text.length;
    while (end && !slice_starts_with(slice_from(text, end), "): "))
        end--;
    return end;
}

bool has_bare_backslashes(enum text_kind kind, struct slice text)
{
    size_t paths = end_of_paths(kind, text);
    bool has_control_in_path = false, has_proper_escape = false;
    for (size_t at = 0; at < text.length; at++) {
        if (text.data[at] != '\\')
            continue;
        if (!is_valid_escape(slice_from(text, ++at)))
            return true;

        /* A path on another machine begins with two backslashes. */
        has_proper_escape |= text.data[at] == '"' || (text.data[at] == '\\' && at > 1);
        has_control_in_path |= at < paths && is_one_of(text.data[at], "bfnrt");
    }

    /* "pkg\train.py" is valid JSON, but a path on Windows cannot hold a tab. */
    return has_control_in_path && !has_proper_escape;
}
