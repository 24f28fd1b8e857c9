#include "read/bytes/sniff.h"

#include "base/number.h"
#include "base/utf8.h"
#include "model/snapshot.h"
#include "read/bytes/other_outputs.h"

#include <stdio.h>

static uint8_t byte_at(struct slice start, size_t at)
{
    return at < start.length ? (uint8_t)start.data[at] : 0;
}

static bool has_at(struct slice start, size_t at, const char *magic)
{
    return at <= start.length && slice_starts_with(slice_from(start, at), magic);
}

static bool is_zstd(struct slice start)
{
    bool is_skippable_frame =
        (byte_at(start, 0) & 0xF0) == 0x50 && has_at(start, 1, "\x2A\x4D\x18");
    return is_skippable_frame || has_at(start, 0, "\x28\xB5\x2F\xFD");
}

static bool is_torch_zip(struct slice start)
{
    return has_at(start, 0, "PK\3\4") && slice_contains(start, "data.pkl");
}

static bool is_torch_legacy(struct slice start)
{
    return byte_at(start, 0) == 0x80 &&
           slice_contains(slice_until(start, MIN(start.length, (size_t)32)),
                          "\x8A\x0A\x6C\xFC\x9C\x46\xF9\x20\x6A\xA8\x50\x19");
}

/** A checkpoint can be huge, so it must be told from a snapshot by its first bytes. */
static bool is_saved_snapshot(struct slice start)
{
    return (is_torch_zip(start) || is_torch_legacy(start)) && has_segment_keys(start);
}

static bool is_checkpoint(struct slice start)
{
    bool is_safetensors = has_at(start, 8, "{\"") && byte_at(start, 7) == 0;
    return is_torch_zip(start) || is_torch_legacy(start) || is_safetensors ||
           has_at(start, 0, "GGUF");
}

static bool is_archive(struct slice start)
{
    static const char *const MAGIC[] = {"PK\3\4", "\3757zXZ", "\4\"M\30", "7z\274\257", NULL};
    bool is_bzip2 = has_at(start, 0, "BZh") && has_at(start, 4, "1AY&SY");
    bool is_tar = has_at(start, 257, "ustar") && byte_at(start, 99) == 0;
    return slice_any(slice_starts_with, start, MAGIC) || is_bzip2 || is_tar;
}

static bool is_utf16(struct slice start)
{
    bool has_mark = has_at(start, 0, "\xFF\xFE") || has_at(start, 0, "\xFE\xFF");
    bool alternates = start.length >= 4 && !start.data[0] != !start.data[1] &&
                      !start.data[0] == !start.data[2] && !start.data[1] == !start.data[3];
    return has_mark || alternates;
}

static bool is_pickle(struct slice start)
{
    /* Protocols 0 and 1 have no header: these begin a dict, a list or an object. */
    static const char *const OLD[] = {
        "(dp", "(lp", "(dV", "(l(", "(l.", "}", "]", "(d.", "ccopy_reg\n", "ccollections\n", NULL};
    return (byte_at(start, 0) == 0x80 && start.length > 1) ||
           slice_any(slice_starts_with, start, OLD);
}

/** A map that begins with a string, or a list that begins with a map. */
static bool is_msgpack(struct slice start)
{
    uint8_t type = byte_at(start, 0);
    size_t header = type == 0xDC || type == 0xDE ? 3 : type == 0xDD || type == 0xDF ? 5 : 1;
    bool is_map = (type & 0xF0) == 0x80 || type == 0xDE || type == 0xDF;
    bool is_list = (type & 0xF0) == 0x90 || type == 0xDC || type == 0xDD;
    if (start.length <= header)
        return is_map || is_list;

    uint8_t first = byte_at(start, header);
    if (is_map)
        return (first & 0xE0) == 0xA0 || (first >= 0xD9 && first <= 0xDB) || first == 0xC4;
    return is_list && ((first & 0xF0) == 0x80 || first == 0xDE || first == 0xDF);
}

static bool is_printable(struct slice line)
{
    while (line.length) {
        uint32_t code_point;
        line = slice_from(line, utf8_decode(line, &code_point));
        if (code_point == REPLACEMENT_CHARACTER ||
            (utf8_is_control(code_point) && code_point != '\t'))
            return false;
    }
    return true;
}

bool is_folded_comment(struct slice line)
{
    /* Without the space it is a name, such as that of a private method in JavaScript. */
    size_t marks = 0;
    while (marks < line.length && line.data[marks] == '#')
        marks++;
    return marks && (marks == line.length || is_space(line.data[marks]));
}

/** Folded text can begin like another format: "[unknown]", "<module>", "GGUFReader". */
static bool is_folded(struct slice start)
{
    struct slice text = slice_trim(slice_skip_byte_order_mark(start));
    struct slice line = slice_trim(slice_split(&text, '\n'));
    struct slice count = slice_after_last(line, " \t");
    if (count.length == line.length || !is_decimal(count) || is_folded_comment(line))
        return false;

    /* JSON and YAML have lines that end in a number too. */
    struct slice stack = slice_trim(slice_until(line, line.length - count.length));
    return !slice_contains(stack, "\":") && !slice_ends_with(stack, ":") && is_printable(line);
}

static enum content sniff_text(struct slice start)
{
    struct slice text = slice_trim(slice_skip_byte_order_mark(start));
    if (text.length == 0)
        return start.length < SNIFF_BYTES ? CONTENT_EMPTY : CONTENT_JSON;
    if (is_memory_summary(start))
        return CONTENT_MEMORY_SUMMARY;
    if (text.data[0] == '{' || text.data[0] == '[')
        return CONTENT_JSON;
    if (text.data[0] == '<')
        return CONTENT_HTML;
    return slice_starts_with(text, "version https://git-lfs") ? CONTENT_LFS_POINTER
                                                              : CONTENT_UNKNOWN;
}

enum content sniff(struct slice start)
{
    start.length = MIN(start.length, (size_t)SNIFF_BYTES);

    if (has_at(start, 0, "\x1F\x8B"))
        return CONTENT_GZIP;
    if (is_zstd(start))
        return CONTENT_ZSTD;
    if (is_python_text(start))
        return CONTENT_PYTHON_TEXT;
    if (is_memory_timeline(start))
        return CONTENT_MEMORY_TIMELINE;
    if (is_folded(start))
        return is_memory_summary(start) ? CONTENT_MEMORY_SUMMARY : CONTENT_FOLDED;
    if (is_saved_snapshot(start))
        return is_torch_zip(start) ? CONTENT_TORCH_ZIP : CONTENT_TORCH_LEGACY;
    if (is_checkpoint(start))
        return CONTENT_CHECKPOINT;
    if (is_archive(start))
        return CONTENT_ARCHIVE;
    if (is_pickle(start))
        return CONTENT_PICKLE;
    if (is_msgpack(start))
        return CONTENT_MSGPACK;
    return is_utf16(start) ? CONTENT_UTF16 : sniff_text(start);
}

bool has_snapshot_keys(struct slice start)
{
    static const char *const KEYS[] = {"segments",      "total_size",     "blocks",
                                       "device_traces", "allocated_size", "free_completed"};
    size_t count = 0;
    for (size_t i = 0; i < COUNT_OF(KEYS) && count < 2; i++)
        count += slice_contains(start, KEYS[i]);
    return count == 2 || slice_contains(start, "\"traceEvents\"") ||
           slice_contains(start, "_Traces");
}

bool has_segment_keys(struct slice start)
{
    static const char *const BESIDE_SIZE[] = {"segment_type", "allocated_size", "blocks", NULL};
    return (slice_contains(start, "total_size") && slice_any(slice_contains, start, BESIDE_SIZE) &&
            slice_contains(start, "address")) ||
           (slice_contains(start, "segments") && slice_contains(start, "device_traces"));
}

static struct error *refusal(enum error_kind kind, const char *cause, const char *advice)
{
    return error_advise(error_create(kind, "%s", cause), "%s", advice);
}

static bool is_all_zeros(struct slice start)
{
    size_t zeros = 0;
    while (zeros < start.length && !start.data[zeros])
        zeros++;
    return zeros == start.length;
}

static struct error *refuse_unknown(struct slice start)
{
    enum {
        QUOTED_CELLS = 20
    };

    start = slice_skip_byte_order_mark(start);
    struct slice line = utf8_fit(slice_trim(slice_split(&start, '\n')), QUOTED_CELLS);
    char quote[128] = "";
    if (line.length && is_printable(line)) {
        uint32_t first;
        utf8_decode(line, &first);
        if (utf8_is_visible(first))
            snprintf(quote, sizeof(quote), " (it begins '%.*s')", (int)line.length, line.data);
        else
            snprintf(quote, sizeof(quote), " (it begins with the invisible character %s)",
                     utf8_name_character(line).text);
    }
    return error_advise(
        error_create(
            ERROR_FOREIGN,
            "this is not a snapshot: it is not a pickle, JSON, MessagePack or trace_plot page%s",
            quote),
        "write one with " DUMP_CALL);
}

struct error *error_is_checkpoint(void)
{
    return refusal(ERROR_FOREIGN,
                   "this is a model checkpoint or another torch.save() file, not a memory snapshot",
                   "write a snapshot with " DUMP_CALL);
}

struct error *sniff_refuse(struct slice start)
{
    switch (sniff(start)) {
    case CONTENT_EMPTY:
        return refusal(
            ERROR_EMPTY, "the file is empty",
            "if it is a dump, the job was killed or the disk was full, so dump it again");
    case CONTENT_CHECKPOINT:
        return error_is_checkpoint();
    case CONTENT_ARCHIVE:
        return refusal(ERROR_FOREIGN,
                       "this is an archive, or is compressed with something other than gzip or "
                       "zstd",
                       "unpack it first");
    case CONTENT_UTF16:
        return refusal(ERROR_FOREIGN, "the file is UTF-16 or UTF-32 text", "save it as UTF-8");
    case CONTENT_LFS_POINTER:
        return refusal(ERROR_EMPTY, "this is a Git LFS pointer, not the file itself",
                       "run git lfs pull");
    case CONTENT_FOLDED:
        return refusal(ERROR_FOREIGN, "this is folded text, not a snapshot",
                       "draw it with memviz render");
    case CONTENT_PYTHON_TEXT:
        return refusal(ERROR_INVALID,
                       "this is a snapshot as Python prints it (repr text), which is not JSON",
                       "read it with ast.literal_eval() and save it with pickle.dump()");
    case CONTENT_MEMORY_SUMMARY:
        return refusal(ERROR_FOREIGN, "this is the text of memory_summary(), which has only totals",
                       "write a snapshot with " DUMP_CALL);
    case CONTENT_MEMORY_TIMELINE:
        return refusal(ERROR_FOREIGN,
                       "this file is from export_memory_timeline(), and has no stacks or addresses",
                       "call export_chrome_trace() on the same profiler, and use that file");
    default:
        return is_all_zeros(start)
                   ? refusal(ERROR_EMPTY, "the start of the file is all zeros",
                             "if it is a dump, it never reached the disk, so dump it again")
                   : refuse_unknown(start);
    }
}
