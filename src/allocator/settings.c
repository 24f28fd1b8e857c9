#include "allocator/settings.h"

#include "allocator/sizing.h"

enum {
    MIB = 1 << 20,
    LONGEST_NUMBER = 40,
    LONGEST_QUOTE = 60,
};

/** "key:value". A value that is a list keeps its brackets. */
struct entry {
    struct slice key, value;
};

/** Removes the first entry from `rest`. A comma inside brackets does not end it. */
static struct entry take_entry(struct slice *rest)
{
    size_t end = 0;
    for (bool is_in_list = false; end < rest->length; end++) {
        char c = rest->data[end];
        if (c == ',' && !is_in_list)
            break;
        is_in_list = c == '[' || (is_in_list && c != ']');
    }

    struct slice value = slice_until(*rest, end);
    struct slice key = slice_split(&value, ':');
    *rest = slice_from(*rest, MIN(end + 1, rest->length));
    return (struct entry){slice_trim(key), slice_trim(value)};
}

static int quoted_length(struct slice text)
{
    return (int)MIN(text.length, (size_t)LONGEST_QUOTE);
}

static struct error *error_bad_value(struct entry entry, const char *wanted)
{
    return error_advise(error_create(ERROR_USAGE, "'%.*s' is not a value for %.*s",
                                     quoted_length(entry.value), entry.value.data,
                                     quoted_length(entry.key), entry.key.data),
                        "give %s", wanted);
}

static struct error *parse_flag(struct entry entry, bool *ret)
{
    if (!slice_is(entry.value, "True") && !slice_is(entry.value, "False"))
        return error_bad_value(entry, "True or False");
    *ret = slice_is(entry.value, "True");
    return NULL;
}

static bool parse_count(struct slice text, uint64_t *ret)
{
    struct integer number;
    if (!integer_parse(text, &number) || number.negative)
        return false;
    *ret = number.bits;
    return true;
}

/** A size beyond any memory is cut down, so that sums with it cannot overflow. */
static struct error *parse_size(struct entry entry, uint64_t least, const char *wanted,
                                uint64_t *ret)
{
    uint64_t mebibytes;
    if (!parse_count(entry.value, &mebibytes) || mebibytes < least / MIB)
        return error_bad_value(entry, wanted);
    *ret = MIN(mebibytes, MAX_EVENT_SIZE / MIB) * MIB;
    return NULL;
}

/** Reads "0.25", ".25" or "2.5e-1" to nine places, in any locale. False unless it is 0 to 1. */
static bool parse_share(struct slice text, double *ret)
{
    size_t mark = slice_find_last_of(text, "eE");
    struct slice digits = mark == SLICE_NOT_FOUND ? text : slice_until(text, mark);
    struct integer exponent = {0};
    if (!digits.length || digits.length > LONGEST_NUMBER || slice_is(digits, ".") ||
        (mark != SLICE_NOT_FOUND && !integer_parse(slice_from(text, mark + 1), &exponent)))
        return false;

    char padded[LONGEST_NUMBER + 2] = "0";
    size_t length = digits.length - slice_ends_with(digits, ".");
    memcpy(padded + 1, digits.data, length);
    struct amount amount;
    uint64_t places = exponent.negative ? 0 - exponent.bits : exponent.bits;
    if (places > LONGEST_NUMBER || !amount_parse((struct slice){padded, length + 1}, &amount))
        return false;

    for (*ret = amount_to_double(amount); places; places--)
        *ret = exponent.negative ? *ret / 10 : *ret * 10;
    return *ret <= 1;
}

static struct error *parse_threshold(struct entry entry, struct settings *settings)
{
    double share;
    if (!parse_share(entry.value, &share) || share <= 0 || share >= 1)
        return error_bad_value(entry, "a number above 0 and below 1");
    settings->garbage_collection_threshold = share;
    return NULL;
}

static struct error *parse_fraction(struct entry entry, struct settings *settings)
{
    double share;
    if (!parse_share(entry.value, &share))
        return error_bad_value(entry, "a number from 0 to 1");
    settings->has_memory_fraction = share < 1;
    settings->memory_fraction = share;
    return NULL;
}

static bool parse_power_of_two_or_zero(struct slice text, uint32_t *ret)
{
    uint64_t number;
    if (!parse_count(text, &number) || number > UINT32_MAX || (number & (number - 1)))
        return false;
    *ret = (uint32_t)number;
    return true;
}

static void fill_slots(uint32_t *slots, size_t first, size_t end, uint32_t divisions)
{
    for (size_t slot = first; slot < end; slot++)
        slots[slot] = divisions;
}

/** The first entry also covers all smaller sizes, and ">" all above the last one named. */
static bool parse_division_list(struct slice list, uint32_t *slots)
{
    for (size_t next = 0; list.length;) {
        struct entry entry = take_entry(&list);
        uint32_t mebibytes, divisions;
        if (!parse_power_of_two_or_zero(entry.value, &divisions))
            return false;
        if (slice_is(entry.key, ">")) {
            fill_slots(slots, next, ROUNDUP_SLOTS, divisions);
            continue;
        }
        if (!parse_power_of_two_or_zero(entry.key, &mebibytes) || !mebibytes)
            return false;

        size_t slot = MIN((size_t)__builtin_ctz(mebibytes), (size_t)ROUNDUP_SLOTS - 1);
        fill_slots(slots, next ? slot : 0, slot + 1, divisions);
        next = slot + 1;
    }
    return true;
}

static struct error *parse_divisions(struct entry entry, struct settings *settings)
{
    struct slice value = entry.value;
    uint32_t slots[ROUNDUP_SLOTS] = {0}, divisions;
    if (parse_power_of_two_or_zero(value, &divisions))
        fill_slots(slots, 0, ROUNDUP_SLOTS, divisions);
    else if (!slice_starts_with(value, "[") || !slice_ends_with(value, "]") ||
             !parse_division_list(slice_trim((struct slice){value.data + 1, value.length - 2}),
                                  slots))
        return error_bad_value(entry, "a power of two, or a list such as [256:4,512:2,>:1]");

    memcpy(settings->roundup_divisions, slots, sizeof(slots));
    return NULL;
}

static struct error *parse_backend(struct entry entry, struct settings *settings)
{
    bool is_async = slice_is(entry.value, "cudaMallocAsync");
    if (!is_async && !slice_is(entry.value, "native"))
        return error_bad_value(entry, "native or cudaMallocAsync");
    settings->uses_cuda_malloc_async = is_async;
    return NULL;
}

static struct error *parse_expandable(struct entry entry, struct settings *settings)
{
    TRY(parse_flag(entry, &settings->expandable_segments));
    settings->asks_for_expandable_segments = settings->expandable_segments;
    return NULL;
}

static struct error *apply_large_segment_size(struct entry entry, struct settings *settings)
{
    if (!slice_is(entry.key, "large_segment_size_mb"))
        return NULL;
    return parse_size(entry, OWN_SEGMENT_FROM + MIB, "a whole number over 10",
                      &settings->large_segment_size);
}

/** Whether a key is valid, but leaves nothing for apply_entry() to do. */
static bool is_passed_over(struct slice key)
{
    return slice_is(key, "large_segment_size_mb") || slice_starts_with(key, "pinned_") ||
           slice_starts_with(key, "expandable_segments_reserve");
}

static struct error *apply_entry(struct entry entry, struct settings *settings)
{
    static const char SIZE[] = "a whole number, no less than large_segment_size_mb (20 by default)";
    struct slice key = entry.key;
    if (slice_is(key, "max_split_size_mb"))
        return parse_size(entry, large_segment_size(settings), SIZE, &settings->max_split_size);
    if (slice_is(key, "max_non_split_rounding_mb"))
        return parse_size(entry, large_segment_size(settings), SIZE,
                          &settings->max_non_split_rounding);
    if (slice_is(key, "roundup_power2_divisions"))
        return parse_divisions(entry, settings);
    if (slice_is(key, "garbage_collection_threshold"))
        return parse_threshold(entry, settings);
    if (slice_is(key, "per_process_memory_fraction"))
        return parse_fraction(entry, settings);
    if (slice_is(key, "backend"))
        return parse_backend(entry, settings);
    if (slice_is(key, "expandable_segments"))
        return parse_expandable(entry, settings);
    if (slice_is(key, "release_lock_on_cudamalloc") || slice_is(key, "release_lock_on_hipmalloc"))
        return parse_flag(entry, &settings->release_lock_on_cudamalloc);
    if (slice_is(key, "throw_on_cudamalloc_oom"))
        return parse_flag(entry, &settings->throw_on_cudamalloc_oom);
    if (slice_is(key, "graph_capture_record_stream_reuse"))
        return parse_flag(entry, &settings->graph_capture_record_stream_reuse);
    if (is_passed_over(key))
        return NULL;

    return error_advise(error_create(ERROR_USAGE, "'%.*s' is not a setting of PyTorch's allocator",
                                     quoted_length(key), key.data),
                        "write settings as in expandable_segments:True,max_split_size_mb:128");
}

/** Keeps the first error in `*first`. */
static void apply_each(struct slice text, struct error *(*apply)(struct entry, struct settings *),
                       struct settings *settings, struct error **first)
{
    while (text.length) {
        struct entry entry = take_entry(&text);
        struct error *err = entry.key.length || entry.value.length ? apply(entry, settings) : NULL;
        if (*first)
            error_destroy(err);
        else
            *first = err;
    }
}

struct error *settings_parse(struct slice text, struct settings *settings)
{
    settings->max_split_size = settings->max_non_split_rounding = 0;
    settings->garbage_collection_threshold = 0;
    fill_slots(settings->roundup_divisions, 0, ROUNDUP_SLOTS, 0);

    /* The size of a large segment comes first, as the least that two other sizes may be. */
    struct error *first = NULL;
    apply_each(text, apply_large_segment_size, settings, &first);
    apply_each(text, apply_entry, settings, &first);
    return first;
}

static bool has_plain_characters(struct slice text)
{
    for (size_t i = 0; i < text.length; i++) {
        char c = text.data[i];
        if (!(c >= 'a' && c <= 'z') && !(c >= 'A' && c <= 'Z') && !(c >= '0' && c <= '9') &&
            (!c || !strchr("_:,.[]> +-", c)))
            return false;
    }
    return text.length;
}

static void append_entry(struct entry entry, size_t start, struct buffer *out)
{
    if (!has_plain_characters(entry.key) || !has_plain_characters(entry.value))
        return;
    if (out->bytes.count > start)
        buffer_add_byte(out, ',');
    buffer_add(out, entry.key);
    buffer_add_byte(out, ':');
    buffer_add(out, entry.value);
}

void settings_rewrite(struct slice text, const char *change, struct buffer *out)
{
    struct slice rest = slice_of(change);
    struct entry changed = take_entry(&rest);
    size_t start = out->bytes.count;
    while (text.length) {
        struct entry entry = take_entry(&text);
        if (slice_compare(entry.key, changed.key) != 0)
            append_entry(entry, start, out);
    }
    append_entry(changed, start, out);
}

static bool is_flag_or_count(struct slice value)
{
    uint64_t count;
    return slice_is_among(value, "True False") || parse_count(value, &count);
}

void settings_keep_valid(struct slice text, struct buffer *out)
{
    struct settings settings = {0};
    error_destroy(settings_parse(text, &settings));

    size_t start = out->bytes.count;
    while (text.length) {
        struct entry entry = take_entry(&text);
        struct error *err = apply_entry(entry, &settings);
        if (!err && (!is_passed_over(entry.key) || is_flag_or_count(entry.value)))
            append_entry(entry, start, out);
        error_destroy(err);
    }
}
