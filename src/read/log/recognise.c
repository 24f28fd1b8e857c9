#include "read/log/recognise.h"

#include "read/bytes/sniff.h"

static struct slice first_bytes(struct slice start)
{
    return slice_until(start, MIN(start.length, (size_t)SNIFF_BYTES));
}

/** In any encoding that has ASCII in it. A progress bar may erase itself with backspaces. */
static bool is_text(struct slice start)
{
    size_t controls = 0;
    for (size_t i = 0; i < start.length; i++) {
        uint8_t byte = (uint8_t)start.data[i];
        controls += byte < ' ' && byte != '\033' && (byte < '\a' || byte > '\r');
    }
    return controls <= start.length / 50;
}

/** A log may well speak of "segments" and "blocks", but not as keys. */
static bool has_quoted_keys(struct slice text)
{
    static const char *const KEYS[] = {"\"segments\"",    "\"total_size\"",    "\"device_traces\"",
                                       "\"traceEvents\"", "\"schemaVersion\"", NULL};
    return slice_any(slice_contains, text, KEYS);
}

/** "[rank0]:" and "[2024-05-01" begin no list of segments. */
static bool begins_like_document(struct slice text)
{
    struct slice inside = slice_trim(slice_from(text, 1));
    return !inside.length || inside.data[0] == '"' || inside.data[0] == '}' ||
           (text.data[0] == '[' && (inside.data[0] == '{' || inside.data[0] == ']'));
}

static enum log_likeness likeness_of_json(struct slice start)
{
    static const char *const SIGNS[] = {"out of memory", "_ALLOC_FAILED", "\"cell_type\"", NULL};
    struct slice text = slice_trim(slice_skip_byte_order_mark(start));
    if (!text.length)
        return LIKE_OTHER;
    if (!begins_like_document(text))
        return has_quoted_keys(first_bytes(text)) && has_segment_keys(text) ? LIKE_SNAPSHOT
                                                                            : LIKE_LOG;

    struct slice rest = text, line = slice_trim(slice_split(&rest, '\n'));
    bool is_json_lines = line.data[0] == '{' && slice_ends_with(line, "}") && rest.length;
    if (has_quoted_keys(is_json_lines ? line : text))
        return LIKE_SNAPSHOT;
    return is_json_lines || slice_any(slice_contains, text, SIGNS) ? LIKE_LOG : LIKE_OTHER;
}

/** What `tail` leaves of a log may begin with a bracket, as the oldest pickles do. */
static bool is_text_after_bracket(struct slice start)
{
    return start.length > 1 && (start.data[0] == '}' || start.data[0] == ']') &&
           (is_space(start.data[1]) || start.data[1] == ',' || start.data[1] == ':') &&
           is_text(start);
}

/** Without its zeros, such text is ASCII. */
static bool is_json_in_utf16(struct slice start)
{
    char narrow[SNIFF_BYTES];
    size_t length = 0;
    for (size_t i = 0; i < start.length; i++) {
        if (start.data[i])
            narrow[length++] = start.data[i];
    }
    return has_quoted_keys((struct slice){narrow, length});
}

enum log_likeness log_likeness_of(struct slice start)
{
    static const char *const TAGS[] = {"<!DOCTYPE", "<!doctype", "<html", "<script", NULL};
    struct slice first = first_bytes(start);

    switch (sniff(start)) {
    case CONTENT_EMPTY:
        return LIKE_EMPTY;
    case CONTENT_JSON:
        return is_text(first) ? likeness_of_json(start) : LIKE_SNAPSHOT;
    case CONTENT_HTML:
        return slice_any(slice_contains, first, TAGS) ? LIKE_SNAPSHOT : LIKE_LOG;
    case CONTENT_PICKLE:
        return is_text_after_bracket(first) ? LIKE_LOG : LIKE_SNAPSHOT;
    case CONTENT_UTF16:
        return is_json_in_utf16(first) ? LIKE_SNAPSHOT : LIKE_LOG;
    case CONTENT_FOLDED: /* As in "step 12". */
    case CONTENT_MEMORY_SUMMARY:
    case CONTENT_UNKNOWN:
        return is_text(first) ? LIKE_LOG : LIKE_OTHER;
    case CONTENT_CHECKPOINT:
    case CONTENT_ARCHIVE:
        return LIKE_OTHER;
    default:
        return LIKE_SNAPSHOT;
    }
}

bool is_named_like_log(const char *path)
{
    static const char *const WORDS[] = {"log", "out", "err", ".txt", NULL};
    static const char *const SOURCES[] = {".py", ".sh", ".md", ".c", ".cpp", ".cu", ".h", NULL};
    struct slice name = slice_after_last(slice_of(path), "/");
    return slice_any(slice_contains, name, WORDS) && !slice_any(slice_ends_with, name, SOURCES);
}
