/* Turns one event of a profiler trace into a record, or skips it if it is not needed. */
#include "base/utf8.h"
#include "read/json/decode.h"
#include "read/json/members.h"
#include "read/profiler_trace/profiler_trace.h"

/* Far from overflow, and past the year 2100. */
#define LATEST_MICROSECOND ((uint64_t)1 << 52)

enum {
    QUOTED_CELLS = 24
};

enum field {
    FIELD_PHASE,
    FIELD_CATEGORY,
    FIELD_NAME,
    FIELD_PID,
    FIELD_TID,
    FIELD_TIME,
    FIELD_DURATION,
    FIELD_ARGUMENTS,
    FIELD_FLOW,

    FIELD_EXTERNAL_ID,
    FIELD_OLD_EXTERNAL_ID,
    FIELD_CORRELATION,
    FIELD_CALL_FROM,
    FIELD_CALL_STACK,
    FIELD_DIMENSIONS,
    FIELD_INPUTS,
    FIELD_KERNEL_DEVICE,
    FIELD_BYTES,
    FIELD_ADDRESS,
    FIELD_ALLOCATED,
    FIELD_RESERVED,
    FIELD_DEVICE_TYPE,
    FIELD_DEVICE_ID,
    FIELD_COUNT,
};

#define WORD(text)                                                                                 \
    {                                                                                              \
        text, sizeof(text) - 1                                                                     \
    }

static const struct slice FIELD_NAMES[FIELD_COUNT] = {
    WORD("ph"),
    WORD("cat"),
    WORD("name"),
    WORD("pid"),
    WORD("tid"),
    WORD("ts"),
    WORD("dur"),
    WORD("args"),
    WORD("id"),
    WORD("External id"),
    WORD("external id"),
    WORD("correlation"),
    WORD("CallFrom"),
    WORD("Call stack"),
    WORD("Input Dims"),
    WORD("Concrete Inputs"),
    WORD("device"),
    WORD("Bytes"),
    WORD("Addr"),
    WORD("Total Allocated"),
    WORD("Total Reserved"),
    WORD("Device Type"),
    WORD("Device Id"),
};

struct raw_event {
    struct profiler_trace *records;
    struct document *document;
    struct slice fields[FIELD_COUNT]; /* Empty if absent or null. */
};

static struct error *invalid(enum field field, const char *expected)
{
    return advise_damaged(error_in_key(error_create(ERROR_INVALID, "expected %s", expected),
                                       FIELD_NAMES[field].data));
}

static struct error *gather(struct raw_event *event, struct slice object, enum field first,
                            enum field end)
{
    struct json_members members = json_members_of(object);
    for (struct slice key, value; json_members_next(&members, &key, &value);) {
        enum field field = first;
        while (field < end && (key.length != FIELD_NAMES[field].length ||
                               memcmp(key.data, FIELD_NAMES[field].data, key.length) != 0))
            field++;
        if (field < end && value.data[0] != 'n')
            event->fields[field] = value;
    }

    if (!members.is_damaged)
        return NULL;

    struct slice near = utf8_fit(slice_trim(members.rest), QUOTED_CELLS);
    return error_advise(error_create(ERROR_INVALID, "invalid JSON near '%.*s'",
                                     (int)MIN(near.length, (size_t)ERROR_PART_SIZE), near.data),
                        UNESCAPED_QUOTE_ADVICE);
}

static struct error *get_text(const struct raw_event *event, enum field field, enum text_kind kind,
                              struct slice *ret)
{
    struct slice raw = event->fields[field];
    *ret = json_unquoted(raw);
    if (ret->length == raw.length || !memchr(raw.data, '\\', raw.length) ||
        has_bare_backslashes(kind, *ret))
        return NULL;

    struct document *document = event->document;
    TRY(json_decode(document, raw));
    struct value text = document_pop(document);
    if (text.kind != VALUE_TEXT)
        return invalid(field, "a name of at most 1 MiB");
    *ret = snapshot_string(event->records->snapshot, text.id);
    return NULL;
}

static struct error *get_text_id(const struct raw_event *event, enum field field,
                                 enum text_kind kind, uint32_t *ret)
{
    struct slice text;
    TRY(get_text(event, field, kind, &text));
    return find_text_id(event->records, kind, text, ret);
}

/** A tool that rewrote the file may have given a number an exponent. */
static bool parse_magnitude(struct slice text, struct amount *ret)
{
    if (amount_parse(text, ret))
        return true;

    char copy[40] = "", *end;
    if (text.length)
        memcpy(copy, text.data, MIN(text.length, sizeof(copy) - 1));
    double number = strtod(copy, &end);
    return is_digit(copy[0]) && (size_t)(end - copy) == text.length && number < 1e18 &&
           amount_parse(slice_of(real_format(number, 9).text), ret);
}

/** The file has microseconds, with more digits than a double holds. */
static bool parse_time(struct slice raw, int64_t *ret)
{
    struct slice text = json_unquoted(raw);
    bool is_negative = slice_starts_with(text, "-");
    struct amount time;
    if (!parse_magnitude(slice_from(text, is_negative), &time) || time.whole > LATEST_MICROSECOND)
        return false;

    int64_t nanoseconds = (int64_t)(time.whole * 1000 + (time.billionths + 500000) / 1000000);
    *ret = is_negative ? -nanoseconds : nanoseconds;
    return true;
}

static struct error *get_time(const struct raw_event *event, enum field field, int64_t *ret)
{
    return parse_time(event->fields[field], ret) ? NULL : invalid(field, "a time in microseconds");
}

/** An event that never ended has none, or a negative one. */
static struct error *get_duration(const struct raw_event *event, int64_t *ret)
{
    *ret = 0;
    if (event->fields[FIELD_DURATION].length)
        TRY(get_time(event, FIELD_DURATION, ret));
    *ret = MAX(*ret, 0);
    return NULL;
}

static bool get_integer_of(const struct raw_event *event, enum field field, struct integer *ret)
{
    struct slice text = json_unquoted(event->fields[field]);
    text.length -= slice_ends_with(text, ".0") ? 2 : 0;
    return text.length && integer_parse(text, ret);
}

/** Links only need to differ within one file. */
static uint32_t get_link(const struct raw_event *event, enum field field)
{
    struct integer number;
    return get_integer_of(event, field, &number) ? (uint32_t)(number.bits % NO_ID) : NO_ID;
}

static uint32_t get_external_id(const struct raw_event *event)
{
    return get_link(event, event->fields[FIELD_EXTERNAL_ID].length ? FIELD_EXTERNAL_ID
                                                                   : FIELD_OLD_EXTERNAL_ID);
}

/** Joins the process and a number within it, which is 5555 in one event and "5555" in the next. */
static struct error *make_key(const struct raw_event *event, enum field field, struct slice *ret)
{
    struct buffer *scratch = &event->records->scratch;
    buffer_truncate(scratch, 0);
    buffer_add(scratch, json_unquoted(event->fields[FIELD_PID]));
    buffer_add_byte(scratch, ' ');
    buffer_add(scratch, json_unquoted(event->fields[field]));
    return buffer_finish(scratch, ret);
}

static struct error *get_thread(const struct raw_event *event, uint32_t *ret)
{
    struct profiler_trace *records = event->records;
    struct slice key, tid = json_unquoted(event->fields[FIELD_TID]);
    TRY(make_key(event, FIELD_TID, &key));
    TRY(intern_repeated(&records->thread_keys, key, ret));
    if (*ret < records->threads.count)
        return NULL;

    TRY(VEC_PUSH(&records->threads, (struct thread){0}));
    return intern(&records->snapshot->stacks.strings, tid, &VEC_LAST(&records->threads).name);
}

static struct error *get_total(const struct raw_event *event, enum field field, uint64_t *ret)
{
    struct integer number = {NO_NUMBER, false};
    if (event->fields[field].length &&
        (!get_integer_of(event, field, &number) || number.bits >= MAX_EVENT_SIZE))
        return invalid(field, "a size");
    *ret = number.bits;
    return NULL;
}

static struct error *get_device_index(const struct raw_event *event, uint32_t *ret)
{
    struct profiler_trace *records = event->records;
    struct integer type = {0}, number = {0};
    if (event->fields[FIELD_DEVICE_TYPE].length && !get_integer_of(event, FIELD_DEVICE_TYPE, &type))
        return invalid(FIELD_DEVICE_TYPE, "a number");
    if (event->fields[FIELD_DEVICE_ID].length && !get_integer_of(event, FIELD_DEVICE_ID, &number))
        return invalid(FIELD_DEVICE_ID, "a device number");

    int32_t device = HOST_DEVICE;
    if (type.bits && !device_from_integer(number.negative ? (struct integer){0} : number, &device))
        return invalid(FIELD_DEVICE_ID, "a device number");

    TRY(intern_repeated(&records->device_keys, KEY_OF(device), ret));
    return *ret < records->devices.count
               ? NULL
               : VEC_PUSH(&records->devices, (struct device_memory){.device = device});
}

static struct error *add_memory_record(const struct raw_event *event, bool is_failure)
{
    struct memory_record record = {.sequence = event->records->event_count & INT32_MAX,
                                   .is_failure = is_failure};
    struct integer bytes, address;
    if (!get_integer_of(event, FIELD_BYTES, &bytes) ||
        (bytes.negative ? 0 - bytes.bits : bytes.bits) >= MAX_EVENT_SIZE)
        return invalid(FIELD_BYTES, "a size, or its negative for a free");
    record.bytes = (int64_t)bytes.bits;
    bool has_address =
        get_integer_of(event, FIELD_ADDRESS, &address) && address.bits < INVENTED_ADDRESSES;
    record.address = has_address ? address.bits : NO_NUMBER;

    uint32_t device = 0;
    TRY(get_time(event, FIELD_TIME, &record.time));
    TRY(get_total(event, FIELD_ALLOCATED, &record.allocated));
    TRY(get_total(event, FIELD_RESERVED, &record.reserved));
    TRY(get_thread(event, &record.thread));
    TRY(get_device_index(event, &device));
    return VEC_PUSH(&event->records->devices.items[device].records, record);
}

static struct error *add_kernel(const struct raw_event *event)
{
    struct kernel kernel = {.correlation = get_link(event, FIELD_CORRELATION),
                            .external_id = get_external_id(event)};
    struct integer device;
    if (!(get_integer_of(event, FIELD_KERNEL_DEVICE, &device) ||
          get_integer_of(event, FIELD_PID, &device)) ||
        device.negative || !device_from_integer(device, &kernel.device))
        kernel.device = 0;

    int64_t duration = 0;
    TRY(get_duration(event, &duration));
    kernel.duration = (uint64_t)duration;
    TRY(get_text_id(event, FIELD_NAME, TEXT_KERNEL, &kernel.frame));
    return VEC_PUSH(&event->records->kernels, kernel);
}

static struct error *add_flops(const struct raw_event *event)
{
    struct profiler_trace *records = event->records;
    bool is_known;
    uint64_t flops =
        count_flops(json_unquoted(event->fields[FIELD_NAME]), event->fields[FIELD_DIMENSIONS],
                    event->fields[FIELD_INPUTS], &is_known);
    records->snapshot->activity.unknown_convolutions += !is_known;
    return flops ? VEC_PUSH(&records->flops, (struct operator_flops){records->event_count, flops})
                 : NULL;
}

static struct error *add_span(const struct raw_event *event, enum layer layer)
{
    static const enum text_kind KINDS[LAYER_COUNT] = {TEXT_PYTHON, TEXT_ANNOTATION, TEXT_OPERATOR,
                                                      TEXT_RUNTIME};
    struct profiler_trace *records = event->records;
    struct span span = {.caller = NO_ID, .sequence = records->event_count};
    span.link =
        layer == LAYER_RUNTIME ? get_link(event, FIELD_CORRELATION) : get_external_id(event);

    int64_t duration = 0;
    TRY(get_time(event, FIELD_TIME, &span.start));
    TRY(get_duration(event, &duration));
    span.end = span.start + duration;

    TRY(get_text_id(event, FIELD_NAME, KINDS[layer], &span.frame));
    if (layer == LAYER_PYTHON && event->fields[FIELD_CALL_FROM].length)
        TRY(get_text_id(event, FIELD_CALL_FROM, TEXT_CALL_FROM, &span.caller));
    if (layer == LAYER_OPERATOR && json_unquoted(event->fields[FIELD_CALL_STACK]).length)
        TRY(get_text_id(event, FIELD_CALL_STACK, TEXT_CALL_STACK, &span.caller));
    if (layer == LAYER_OPERATOR && records->wants_activity &&
        event->fields[FIELD_DIMENSIONS].length)
        TRY(add_flops(event));

    uint32_t thread;
    TRY(get_thread(event, &thread));
    return VEC_PUSH(&records->threads.items[thread].layers[layer].list, span);
}

/** An end that lacks its id or time is left out, as it only adds frames. */
static struct error *add_flow_end(const struct raw_event *event)
{
    bool is_forward = slice_is(event->fields[FIELD_PHASE], "\"s\"");
    bool is_backward = slice_is(event->fields[FIELD_PHASE], "\"f\"");
    struct flow_end end;
    if (!(is_forward || is_backward) || !event->fields[FIELD_FLOW].length ||
        !parse_time(event->fields[FIELD_TIME], &end.time))
        return NULL;

    struct slice key;
    uint32_t index;
    TRY(make_key(event, FIELD_FLOW, &key));
    TRY(intern(&event->records->flow_keys, key, &end.flow));
    TRY(get_thread(event, &index));

    struct thread *thread = &event->records->threads.items[index];
    struct flow_ends *ends = is_forward ? &thread->forward_ends : &thread->backward_ends;
    return VEC_PUSH(&ends->list, end);
}

/** LAYER_COUNT for what does not run on a host thread. Files from 2021 have other categories. */
static enum layer layer_of(struct slice category, struct slice name)
{
    static const char *const ANNOTATIONS[] = {"ProfilerStep#", "Optimizer.", NULL};
    static const char *const RUNTIMES[] = {"_runtime", "_driver", "Runtime", NULL};

    if (slice_is(category, "python_function"))
        return LAYER_PYTHON;
    if (slice_is(category, "cpu_op") || slice_is(category, "Operator") || !category.length)
        return slice_any(slice_starts_with, name, ANNOTATIONS) ? LAYER_ANNOTATION : LAYER_OPERATOR;
    if (slice_is(category, "user_annotation"))
        return LAYER_ANNOTATION;
    return slice_any(slice_ends_with, category, RUNTIMES) ? LAYER_RUNTIME : LAYER_COUNT;
}

struct error *profiler_trace_add_event(struct profiler_trace *records, struct document *document,
                                       struct slice text)
{
    static const char *const GPU_WORK[] = {"kernel", "gpu_memcpy", "gpu_memset", "Kernel",
                                           "Memcpy", "Memset",     NULL};
    static const char *const FLOWS[] = {"fwdbwd", "forward_backward", NULL};
    if (++records->event_count == INT32_MAX)
        return error_no_memory();

    struct raw_event event = {.records = records, .document = document};
    for (enum field field = 0; field < FIELD_COUNT; field++)
        event.fields[field] = slice_of("");
    TRY(gather(&event, text, FIELD_PHASE, FIELD_EXTERNAL_ID));

    struct slice name = json_unquoted(event.fields[FIELD_NAME]);
    struct slice category = json_unquoted(event.fields[FIELD_CATEGORY]);
    bool is_failure = slice_is(name, "[OutOfMemory]"),
         is_memory = is_failure || slice_is(name, "[memory]");
    if (!is_memory && !slice_is(event.fields[FIELD_PHASE], "\"X\""))
        return slice_any(slice_is, category, FLOWS) ? add_flow_end(&event) : NULL;

    TRY(gather(&event, event.fields[FIELD_ARGUMENTS], FIELD_EXTERNAL_ID, FIELD_COUNT));
    if (is_memory)
        return add_memory_record(&event, is_failure);

    enum layer layer = layer_of(category, name);
    if (layer < LAYER_COUNT)
        return add_span(&event, layer);
    return records->wants_activity && slice_any(slice_is, category, GPU_WORK) ? add_kernel(&event)
                                                                              : NULL;
}
