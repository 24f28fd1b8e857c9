#include "read/log/lead_up.h"

#include "read/log/phrases.h"
#include "read/traceback.h"

#include <strings.h>

enum {
    LONGEST_PREFIX = 200,
    LONGEST_LINE = 4096, /* Of a traceback. */
    MOST_SOURCE_LINES = 12,
    MOST_FOREIGN_LINES = 64, /* In a row. */
    SUMMARY_LINES = 4,       /* From a failure's rank to its traceback. */
};

#define TRACEBACK "Traceback (most recent call last)"

static bool is_letter(char c)
{
    return (c | 0x20) >= 'a' && (c | 0x20) <= 'z';
}

/** The number that `text` begins with, if `after` follows it; or else UNNUMBERED. */
static uint64_t leading_number(struct slice text, const char *after)
{
    size_t digits = slice_count_leading_digits(text);
    struct integer number;
    bool is_number = integer_parse(slice_until(text, digits), &number) && number.bits <= INT32_MAX;
    return is_number && slice_starts_with(slice_from(text, digits), after) ? number.bits
                                                                           : UNNUMBERED;
}

static uint64_t number_after(struct slice text, const char *word, const char *after)
{
    size_t at = slice_find(text, word);
    return at == SLICE_NOT_FOUND ? UNNUMBERED
                                 : leading_number(slice_from(text, at + strlen(word)), after);
}

/** As in "Rank 3", "[rank: 3]" and "rank=3", but not in "local_rank=3" or in a path. */
static uint64_t rank_in_words(struct slice text)
{
    for (size_t at = 0; at + strlen("rank") < text.length; at++) {
        bool begins_word = !at || (text.data[at - 1] && strchr(" [(|\"", text.data[at - 1]));
        if (!begins_word || strncasecmp(text.data + at, "rank", strlen("rank")) != 0 ||
            slice_ends_with(slice_until(text, at), "ocal "))
            continue;

        struct slice rest = slice_from(text, at + strlen("rank"));
        while (rest.length && rest.data[0] && strchr(" :=\"", rest.data[0]))
            rest = slice_from(rest, 1);
        if (rest.length && is_digit(rest.data[0]))
            return leading_number(rest, "");
    }
    return UNNUMBERED;
}

static uint64_t first_number(uint64_t a, uint64_t b)
{
    return a != UNNUMBERED ? a : b;
}

/** That of `srun --label`. A job may as well begin a line of its own with the step. */
static uint64_t task_label(struct slice line)
{
    return leading_number(slice_trim(line), ": ");
}

struct writer writer_of(struct slice line)
{
    struct slice prefix = slice_until(line, MIN(line.length, (size_t)LONGEST_PREFIX));
    uint64_t mpi_rank = number_after(prefix, "[1,", "]<std");
    uint64_t local_rank = number_after(prefix, "[default", "]");
    return (struct writer){first_number(number_after(line, "[rank", "]"), mpi_rank),
                           first_number(local_rank, first_number(number_after(prefix, "pid=", ""),
                                                                 task_label(prefix)))};
}

void lead_up_reader_deinit(struct lead_up_reader *reader)
{
    buffer_deinit(&reader->head);
    buffer_deinit(&reader->line);
    VEC_DEINIT(&reader->frames);
}

/** Removes the last line of `text`, and the line break before it. */
static struct slice take_last_line(struct slice *text)
{
    size_t start = text->length;
    while (start && text->data[start - 1] != '\n')
        start--;

    struct slice line = slice_from(*text, start);
    text->length = start - (start > 0);
    return line;
}

/** The lines before a message, from the last to the first. */
struct earlier_lines {
    struct lead_up_reader *reader;
    struct slice escaped; /* Those on the message's own line, already plain. */
    struct slice raw;
    struct writer writer; /* Lines of any other are skipped. */
};

/** `ret` has no data after the first line. It borrows the reader until the next call. */
static struct error *previous_line(struct earlier_lines *lines, struct slice *ret)
{
    *ret = (struct slice){0};
    if (lines->escaped.length) {
        *ret = take_last_line(&lines->escaped);
        return NULL;
    }

    for (size_t skipped = 0; lines->raw.length && skipped < MOST_FOREIGN_LINES; skipped++) {
        struct slice line = take_last_line(&lines->raw);
        line = slice_from(line, line.length - MIN(line.length, (size_t)LONGEST_LINE));
        if (!writers_are_equal(writer_of(line), lines->writer))
            continue;

        /* Docker and the like wrap each line in JSON. */
        struct buffer *plain = &lines->reader->line;
        buffer_truncate(plain, 0);
        add_plain_text(plain, line, slice_contains(line, "File \\\"") ? 1 : 0);
        TRY(buffer_finish(plain, &line));
        *ret = slice_split(&line, '\n');
        break;
    }
    return NULL;
}

/** The lines that have been passed since the last frame. Zeroed, there are none. */
struct source_lines {
    size_t count;
    bool has_text_at[LONGEST_PREFIX]; /* By column. */
};

static void add_source_line(struct source_lines *source, struct slice line)
{
    source->count++;
    for (size_t column = 0; column < MIN(line.length, (size_t)LONGEST_PREFIX); column++)
        source->has_text_at[column] |= !is_space(line.data[column]);
}

/** Source code is indented further than its frame, which begins at `column`. */
static bool is_indented(const struct source_lines *source, size_t column)
{
    for (size_t back = 0; back <= MIN(column, (size_t)2); back++) {
        if (source->has_text_at[column - back])
            return false;
    }
    return true;
}

/** Sets `column` to where the frame begins, after any prefix. */
static bool find_frame(struct slice line, size_t *column, struct frame *ret)
{
    *column = slice_find(line, "File \"");
    if (*column >= LONGEST_PREFIX || !parse_traceback_frame(slice_from(line, *column), ret))
        return false;

    size_t length = 0;
    while (length < ret->name.length && ret->name.data[length] != '"')
        length++;
    ret->name.length = length;
    return true;
}

static bool is_windows_path(struct slice path)
{
    return path.length > 2 && is_letter(path.data[0]) &&
           slice_starts_with(slice_from(path, 1), ":\\");
}

static struct error *add_frame(struct lead_up_reader *reader, const struct frame *frame,
                               struct lead_up *ret)
{
    ret->has_windows_path |= is_windows_path(frame->filename);
    TRY(VEC_PUSH(&reader->frames, 0));
    return stack_table_copy_frame(reader->stacks, frame, &VEC_LAST(&reader->frames));
}

/** torchrun gives a failure's rank a few lines above its traceback. */
static struct error *read_summary(struct earlier_lines *lines, struct lead_up *ret)
{
    ret->form = FORM_SUMMARY;
    for (size_t i = 0; i < SUMMARY_LINES; i++) {
        struct slice line;
        TRY(previous_line(lines, &line));
        if (line.data && slice_contains(line, "(local_rank: "))
            ret->writer = (struct writer){rank_in_words(line), UNNUMBERED};
    }
    return NULL;
}

/** A traceback is the message's only if nothing but source code lies between them. */
static struct error *read_traceback(struct earlier_lines *lines, struct lead_up *ret)
{
    for (struct source_lines source = {0}; source.count <= MOST_SOURCE_LINES;) {
        struct slice line;
        TRY(previous_line(lines, &line));
        if (!line.data || slice_contains(line, "out of memory. Tried"))
            break;
        if (slice_contains(line, TRACEBACK)) {
            bool is_summary = !source.count && slice_contains(line, "traceback : ");
            return is_summary ? read_summary(lines, ret) : NULL;
        }

        size_t column;
        struct frame frame = {0};
        if (!find_frame(line, &column, &frame)) {
            add_source_line(&source, line);
            continue;
        }
        if (!is_indented(&source, column))
            break;
        TRY(add_frame(lines->reader, &frame, ret));
        source = (struct source_lines){0};
    }
    return NULL;
}

static enum message_form form_of(struct slice line, bool is_escaped, struct writer writer)
{
    if (is_escaped)
        return FORM_ESCAPED_TRACEBACK;
    if (slice_contains(line, "\"message\": \""))
        return FORM_JSON_MESSAGE;
    if (!slice_contains(line, "Error: "))
        return FORM_PRINTED;
    return writer.rank == UNNUMBERED ? FORM_EXCEPTION : FORM_RANKED_EXCEPTION;
}

/** How many backslashes the line breaks have, if the line holds a whole traceback; or 0. */
static size_t backslashes_of_traceback(struct slice line)
{
    size_t at = slice_find(line, "\\n  File "), count = 0;
    while (at != SLICE_NOT_FOUND && count <= at && line.data[at - count] == '\\')
        count++;
    return count;
}

struct error *read_lead_up(struct lead_up_reader *reader, struct slice before, size_t fresh,
                           struct lead_up *ret)
{
    /* Ranks that fail together often write to the same line. */
    struct slice since_last = slice_from(before, before.length - MIN(before.length, fresh));
    struct slice head = take_last_line(&since_last),
                 raw = slice_until(before, before.length - head.length);
    size_t backslashes = backslashes_of_traceback(head);
    bool is_escaped = backslashes > 0;
    raw.length -= slice_ends_with(raw, "\n");

    struct earlier_lines lines = {reader, .raw = is_escaped ? slice_of("") : raw};
    buffer_truncate(&reader->head, 0);
    add_plain_text(&reader->head, head, backslashes);
    TRY(buffer_finish(&reader->head, &lines.escaped));
    lines.writer = writer_of(lines.escaped);

    *ret = (struct lead_up){.writer = lines.writer, .task = UNNUMBERED};
    if (ret->writer.rank == UNNUMBERED)
        ret->writer.rank = rank_in_words(
            slice_until(lines.escaped, MIN(lines.escaped.length, (size_t)LONGEST_PREFIX)));
    struct slice line = take_last_line(&lines.escaped);
    ret->form = form_of(line, is_escaped, lines.writer);

    reader->frames.count = 0;
    if (slice_contains(line, "Error: "))
        TRY(read_traceback(&lines, ret));
    if (!reader->frames.count)
        return NULL;

    ret->task = task_label(line);
    return stack_table_add_stack(
        reader->stacks, (struct id_list){reader->frames.items, reader->frames.count}, &ret->stack);
}
