/* Folded text: one stack a line, its frames joined by ';', then one count or two. */
#include "base/bounds.h"
#include "base/utf8.h"
#include "read/bytes/sniff.h"
#include "read/bytes/unpack.h"
#include "read/read.h"

#include <errno.h>
#include <iconv.h>
#include <inttypes.h>

struct folded_reader {
    struct profile *profile;
    bool has_two_counts;
    uint32_t empty_path;

    /* Names repeat, so each is cleaned once: this maps its bytes to its label. */
    struct intern_table names;
    VEC(uint32_t) labels;

    /* A line's path is looked up one line later, so that its slot can be prefetched. */
    VEC(uint32_t) paths[2];
    size_t stack_count;

    const char *encoding; /* NULL for UTF-8. */
    iconv_t converter;
    VEC(char) converted;

    struct buffer scratch;
    uint64_t line_number;
    uint64_t skipped_count;
    uint64_t first_skipped;
};

static void folded_reader_deinit(struct folded_reader *reader)
{
    if (reader->encoding)
        iconv_close(reader->converter);
    VEC_DEINIT(&reader->converted);
    intern_deinit(&reader->names);
    VEC_DEINIT(&reader->labels);
    VEC_DEINIT(&reader->paths[0]);
    VEC_DEINIT(&reader->paths[1]);
    buffer_deinit(&reader->scratch);
}

/** Removes the last word of a trimmed line, if that is a count and not the only word. */
static bool take_count(struct slice *line, struct slice *ret)
{
    *ret = slice_after_last(*line, " \t");
    if (ret->length == line->length || !is_decimal(*ret))
        return false;
    *line = slice_trim(slice_until(*line, line->length - ret->length));
    return true;
}

/** Removes a line from `text`, in which only '\r' can end one, and returns it trimmed. A comment
 * comes back empty. */
static struct slice take_line(struct slice *text)
{
    /* Joined files each have a byte order mark, and pasted text may have a zero-width space. */
    struct slice line = slice_skip_byte_order_mark(slice_split(text, '\r'));
    line = slice_trim(slice_starts_with(line, "\xE2\x80\x8B") ? slice_from(line, 3) : line);
    return is_folded_comment(line) ? slice_until(line, 0) : line;
}

/** "layer 3 10" is ambiguous. It has two counts if all the lines at the file's start have two. */
static bool has_two_counts(struct slice start, bool is_whole_file)
{
    bool found = false;
    for (struct slice text = slice_of(""), count; start.length || text.length;) {
        text = text.length ? text : slice_split(&start, '\n');
        struct slice line = take_line(&text);
        if ((start.length || text.length || is_whole_file || !found) && take_count(&line, &count)) {
            if (!take_count(&line, &count))
                return false;
            found = true;
        }
    }
    return found;
}

static struct error *convert_to_utf8(struct folded_reader *reader, struct slice *name)
{
    TRY(VEC_RESERVE(&reader->converted, 4 * name->length + 1));
    char *in = (char *)name->data, *out = reader->converted.items;
    size_t room = reader->converted.capacity;
    if (iconv(reader->converter, &in, &name->length, &out, &room) == (size_t)-1)
        return error_advise(error_create(ERROR_INVALID, "this is not %.100s", reader->encoding),
                            "check --encoding");

    *name = (struct slice){reader->converted.items, reader->converted.capacity - room};
    return NULL;
}

static struct error *find_label(struct folded_reader *reader, struct slice name, uint32_t *ret)
{
    if (name.length > MAX_NAME_BYTES)
        return error_name_too_long();

    uint32_t id;
    TRY(intern(&reader->names, name, &id));
    if (id == reader->labels.count) {
        if (reader->encoding)
            TRY(convert_to_utf8(reader, &name));
        buffer_truncate(&reader->scratch, 0);
        utf8_add_printable(&reader->scratch, name);
        TRY(buffer_finish(&reader->scratch, &name));
        TRY(profile_add_label(reader->profile, name, KIND_UNKNOWN, ret));
        TRY(VEC_PUSH(&reader->labels, *ret));
    }
    *ret = reader->labels.items[id];
    return NULL;
}

static struct slice path_key(const struct folded_reader *reader, size_t number)
{
    return key_of_ids(
        (struct id_list){reader->paths[number % 2].items, reader->paths[number % 2].count});
}

static struct error *parse_path(struct folded_reader *reader, struct slice stack)
{
    size_t turn = reader->stack_count % 2;
    reader->paths[turn].count = 0;
    while (stack.length) {
        if (reader->paths[turn].count == MAX_STACK_FRAMES)
            return error_too_many_frames();

        uint32_t label = 0;
        TRY(find_label(reader, slice_split(&stack, ';'), &label));
        TRY(VEC_PUSH(&reader->paths[turn], label));
    }
    intern_prefetch(&reader->profile->paths, path_key(reader, turn));
    return NULL;
}

/** Looks up the path of the last sample. */
static struct error *finish_last_sample(struct folded_reader *reader)
{
    if (!reader->stack_count)
        return NULL;
    return intern(&reader->profile->paths, path_key(reader, reader->stack_count - 1),
                  &VEC_LAST(&reader->profile->samples).stack);
}

static struct error *parse_count(struct slice count, struct amount *ret)
{
    if (amount_parse(count, ret))
        return NULL;
    return error_advise(error_create(ERROR_INVALID, "the count is 2^64 or more"),
                        "use a larger unit");
}

static struct error *add_line(struct folded_reader *reader, struct slice line)
{
    struct slice count;
    if (!take_count(&line, &count)) {
        if (line.length && !reader->skipped_count++)
            reader->first_skipped = reader->line_number;
        return NULL;
    }

    struct sample sample = {.prefix = reader->empty_path};
    TRY(parse_count(count, &sample.weight));
    sample.before = sample.weight;
    if (reader->has_two_counts && take_count(&line, &count))
        TRY(parse_count(count, &sample.before));

    TRY(parse_path(reader, line));
    TRY(finish_last_sample(reader));
    reader->stack_count++;
    return VEC_PUSH(&reader->profile->samples, sample);
}

static struct error *add_lines(struct folded_reader *reader, struct source *in)
{
    for (;;) {
        struct slice text;
        TRY(source_fill(in, 1));
        if (source_available(in) == 0)
            return finish_last_sample(reader);
        TRY(source_take_line(in, &text));

        do {
            reader->line_number++;
            TRY(error_at(add_line(reader, take_line(&text)), "line", reader->line_number));
        } while (text.length);
    }
}

/** Some lines of a pickle or of indented JSON look like stacks. */
static struct error *check_is_text(struct slice start)
{
    enum content content = sniff(start);
    if (content == CONTENT_UTF16 || content == CONTENT_ARCHIVE || content == CONTENT_CHECKPOINT ||
        content == CONTENT_LFS_POINTER || content == CONTENT_PYTHON_TEXT ||
        content == CONTENT_MEMORY_SUMMARY || content == CONTENT_MEMORY_TIMELINE)
        return sniff_refuse(start);

    bool is_json = content == CONTENT_JSON && slice_contains(start, "\":");
    if (is_json || content == CONTENT_PICKLE || content == CONTENT_MSGPACK ||
        content == CONTENT_TORCH_ZIP || content == CONTENT_TORCH_LEGACY)
        return error_advise(error_create(ERROR_INVALID, "this is not folded text"),
                            "if it is a snapshot, draw it with memviz memory");
    return NULL;
}

static struct error *report_lines(const struct folded_reader *reader, struct warnings *warnings)
{
    static const char FORM[] = "a line looks like 'main;train;forward 512'";
    if (!reader->stack_count)
        return error_advise(error_create(ERROR_INVALID, reader->line_number
                                                            ? "no line is a stack with a count"
                                                            : "the file is empty"),
                            "%s", FORM);
    if (!reader->skipped_count)
        return NULL;

    return ADD_WARNING(
        warnings,
        "skipped %" PRIu64 " line%s with no count, or a negative one (first: line %" PRIu64 "); %s",
        reader->skipped_count, plural(reader->skipped_count), reader->first_skipped, FORM);
}

static struct error *open_converter(struct folded_reader *reader, const char *encoding)
{
    reader->converter = iconv_open("UTF-8", encoding);
    if ((intptr_t)reader->converter != -1) {
        reader->encoding = encoding;
        return NULL;
    }
    if (errno == ENOMEM)
        return error_no_memory();

    const char *advice = errno == ENOTSUP ? "the static program lacks that name, so convert the "
                                            "file first with iconv -f NAME -t UTF-8"
                                          : "iconv --list gives the names";
    return error_advise(error_create(ERROR_USAGE, "--encoding cannot be '%.100s'", encoding), "%s",
                        advice);
}

struct error *read_folded(int fd, const struct read_options *options, struct profile *profile,
                          struct warnings *warnings)
{
    CLEANUP(source_destroy_at) struct source *in = NULL;
    TRY(source_create(fd, options->max_input, &in));
    TRY(unpack_compressed(&in));
    return read_folded_from(in, options, profile, warnings);
}

struct error *read_folded_from(struct source *in, const struct read_options *options,
                               struct profile *profile, struct warnings *warnings)
{
    CLEANUP(folded_reader_deinit) struct folded_reader reader = {.profile = profile};
    if (options->encoding)
        TRY(open_converter(&reader, options->encoding));
    TRY(check_is_text(source_window(in)));
    TRY(source_check_size(in));

    reader.has_two_counts = has_two_counts(source_window(in), in->finished);
    profile->is_differential |= reader.has_two_counts;
    TRY(intern_ids(&profile->paths, (struct id_list){0}, &reader.empty_path));

    TRY(add_lines(&reader, in));
    return report_lines(&reader, warnings);
}
