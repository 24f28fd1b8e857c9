#include "read/log/read_log.h"

#include "read/bytes/sniff.h"
#include "read/bytes/unpack.h"
#include "read/log/lead_up.h"
#include "read/log/wordings.h"

enum {
    LOOK_BACK = 128 * 1024, /* For a traceback. */
    LOOK_AHEAD = 16 * 1024, /* For the rest of a message, which lists every process. */
    WINDOW = 1024 * 1024,
    MOST_LOOKALIKES = 256,
};

#define NO_MESSAGE SIZE_MAX

/** What tells whether a later message repeats this one. */
struct original {
    size_t lookalike; /* The one before it with the same figures, or NO_MESSAGE. */
    struct writer writer;
    unsigned forms; /* A bit for each enum message_form that it has come in. */
};

struct log_reader {
    struct oom_log *log;
    const struct job_file *file;
    size_t first; /* Of this file's messages in the log's. */
    struct lead_up_reader lead_ups;
    struct wording_starts *starts;

    /* Offsets in the stream. */
    uint64_t searched, counted, last_end;
    uint64_t line; /* At `counted`. */

    VEC(struct original) originals; /* One for each of this file's messages. */
    struct intern_table contents;
    VEC(size_t) latest; /* By id in `contents`: an index in `originals`. */
    bool lacks_expandable;
};

static void log_reader_deinit(struct log_reader *reader)
{
    lead_up_reader_deinit(&reader->lead_ups);
    free(reader->starts);
    VEC_DEINIT(&reader->originals);
    intern_deinit(&reader->contents);
    VEC_DEINIT(&reader->latest);
}

/** `ret` is where the latest message with the same figures is noted. */
static struct error *find_latest(struct log_reader *reader, const struct oom_message *message,
                                 size_t **ret)
{
    struct {
        uint64_t kind, device, figures[FIGURE_COUNT];
    } key = {message->kind, (uint64_t)message->device, {0}};
    for (size_t i = 0; i < FIGURE_COUNT; i++)
        key.figures[i] = message->figures[i].bytes;

    uint32_t id;
    TRY(intern(&reader->contents, KEY_OF(key), &id));
    if (id == reader->latest.count)
        TRY(VEC_PUSH(&reader->latest, NO_MESSAGE));
    *ret = &reader->latest.items[id];
    return NULL;
}

static bool may_be_equal(uint64_t a, uint64_t b)
{
    return a == b || a == UNNUMBERED || b == UNNUMBERED;
}

static bool may_end_alike(const struct stack_table *stacks, uint32_t a, uint32_t b)
{
    return a == EMPTY_STACK || b == EMPTY_STACK ||
           stack_table_stack(stacks, a).ids[0] == stack_table_stack(stacks, b).ids[0];
}

/** The same figures in the same form are another OOM. In another form they are the same one. */
static size_t find_original(const struct log_reader *reader, size_t index,
                            const struct lead_up *lead_up)
{
    for (size_t tries = 0; index != NO_MESSAGE && tries < MOST_LOOKALIKES; tries++) {
        const struct original *original = &reader->originals.items[index];
        uint32_t stack = reader->log->messages.items[reader->first + index].stack;
        bool has_form = original->forms & BIT(lead_up->form);
        if (may_be_equal(original->writer.rank, lead_up->writer.rank) &&
            may_be_equal(original->writer.other_number, lead_up->writer.other_number) &&
            may_end_alike(&reader->log->stacks, stack, lead_up->stack))
            return has_form ? NO_MESSAGE : index;
        index = original->lookalike;
    }
    return NO_MESSAGE;
}

static void add_copy(struct log_reader *reader, size_t index, const struct lead_up *lead_up)
{
    struct original *original = &reader->originals.items[index];
    struct oom_message *message = &reader->log->messages.items[reader->first + index];
    original->forms |= BIT(lead_up->form);
    message->copies++;
    if (message->stack == EMPTY_STACK)
        message->stack = lead_up->stack;
    if (lead_up->writer.rank != UNNUMBERED)
        message->rank = original->writer.rank = lead_up->writer.rank;
}

static struct error *add_message(struct log_reader *reader, struct oom_message *message,
                                 const struct lead_up *lead_up)
{
    size_t *latest;
    TRY(find_latest(reader, message, &latest));
    size_t original = find_original(reader, *latest, lead_up);
    if (original != NO_MESSAGE) {
        add_copy(reader, original, lead_up);
        return NULL;
    }

    message->file = reader->file;
    message->line = reader->line;
    message->rank = lead_up->writer.rank != UNNUMBERED ? lead_up->writer.rank : lead_up->task;
    if (message->rank == UNNUMBERED)
        message->rank = reader->file->rank;
    message->stack = lead_up->stack;
    message->copies = 1;
    message->lacks_expandable = reader->lacks_expandable || lead_up->has_windows_path;
    TRY(VEC_PUSH(&reader->originals,
                 (struct original){*latest, lead_up->writer, BIT(lead_up->form)}));
    *latest = reader->originals.count - 1;
    return VEC_PUSH(&reader->log->messages, *message);
}

/** Up to `end` in the window. */
static void count_lines(struct log_reader *reader, const struct source *in, size_t end)
{
    const uint8_t *at = in->at + (reader->counted - source_offset(in)), *stop = in->at + end;
    for (; (at = memchr(at, '\n', (size_t)(stop - at))); at++)
        reader->line++;
    reader->counted = source_offset(in) + end;
}

/** Reads what is at `*at` in the window, and moves past it. */
static struct error *read_at(struct log_reader *reader, const struct source *in, size_t *at)
{
    struct slice window = source_window(in);
    size_t start = *at, back = MIN(start, (size_t)LOOK_BACK);
    struct slice before = {window.data + start - back, back};
    struct slice text = {window.data + start, MIN(window.length - start, (size_t)LOOK_AHEAD)};

    struct oom_message message;
    enum finding finding = read_wording(before, &text, &message);
    *at = MAX(start + 1, (size_t)(text.data - window.data));
    reader->log->refusal_count += finding == FOUND_REFUSAL;
    reader->lacks_expandable |= finding == FOUND_NO_EXPANDABLE;
    if (finding != FOUND_MESSAGE)
        return NULL;

    struct lead_up lead_up;
    uint64_t fresh = source_offset(in) + start - reader->last_end;
    TRY(read_lead_up(&reader->lead_ups, before, (size_t)MIN(fresh, back), &lead_up));
    reader->last_end = source_offset(in) + *at;
    count_lines(reader, in, start);
    return add_message(reader, &message, &lead_up);
}

/** Leaves in the window what a later message may need to look back at. */
static struct error *search_window(struct log_reader *reader, struct source *in, bool is_last)
{
    const uint8_t *bytes = in->at;
    const struct wording_starts *starts = reader->starts;
    size_t length = source_available(in), at = (size_t)(reader->searched - source_offset(in));
    size_t end = length - MIN(length, is_last ? 1 : (size_t)LOOK_AHEAD);

    while (at < end) {
        size_t next = at;
        while (next < end && !starts->has_pair[bytes[next]][bytes[next + 1]])
            next++;
        at = next;
        if (at < end)
            TRY(read_at(reader, in, &at));
    }

    count_lines(reader, in, at);
    reader->searched = source_offset(in) + at;
    in->at += at - MIN(at, (size_t)LOOK_BACK);
    return NULL;
}

struct error *read_log(struct source **in, const struct job_file *file, struct oom_log *log)
{
    TRY(source_check_size(*in));
    if (sniff(source_window(*in)) == CONTENT_UTF16)
        TRY(unpack_utf16(in));
    TRY(source_fill(*in, SNIFF_BYTES));
    (*in)->at = (const uint8_t *)slice_skip_byte_order_mark(source_window(*in)).data;

    uint64_t start = source_offset(*in);
    CLEANUP(log_reader_deinit)
    struct log_reader reader = {log,
                                file,
                                log->messages.count,
                                .lead_ups.stacks = &log->stacks,
                                .searched = start,
                                .counted = start,
                                .last_end = start,
                                .line = 1};
    TRY(ALLOCATE(&reader.starts, 1));
    wording_starts_init(reader.starts);

    log->file_count++;
    do {
        /* A job that is killed leaves its compressed log cut short, with the error near the end. */
        struct error *failure = source_fill(*in, WINDOW);
        struct error *err = search_window(&reader, *in, failure || (*in)->finished);
        if (err)
            error_destroy(failure);
        TRY(err ? err : failure);
    } while (!(*in)->finished);
    return NULL;
}

struct error *error_no_message(struct slice start)
{
    enum content content = sniff(start);
    struct slice rest = start, first_line = slice_split(&rest, '\n');
    bool has_stacks = content == CONTENT_FOLDED && slice_contains(first_line, ";");
    if (has_stacks || content == CONTENT_MEMORY_SUMMARY ||
        (content == CONTENT_UNKNOWN && has_segment_keys(start)))
        return sniff_refuse(start);
    return error_advise(
        error_create(ERROR_FOREIGN,
                     "this is not a snapshot, and its text has no out-of-memory message"),
        "PyTorch writes that to standard error, so log it with 2>&1. A job that ends with only "
        "'Killed' or SIGKILL may have run out of host memory, which memviz watch follows");
}
