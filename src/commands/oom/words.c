#include "commands/oom/words.h"

#include "base/number.h"

#include <stdarg.h>
#include <stdio.h>

/** Adds sentences to the reason. */
PRINTF_LIKE(2) static void explain(struct oom_words *words, const char *format, ...)
{
    size_t used = strlen(words->reason);
    if (used && used + 1 < sizeof(words->reason))
        words->reason[used++] = ' ';

    va_list arguments;
    va_start(arguments, format);
    vsnprintf(words->reason + used, sizeof(words->reason) - used, format, arguments);
    va_end(arguments);
}

static void explain_driver(struct oom_words *words, const struct oom *oom)
{
    explain(words, "The driver had %s free, and a new segment takes %s.",
            size_in_prose(oom->device_free).text, size_in_prose(oom->needed).text);
    if (oom_is_within_driver_reserve(oom))
        explain(words, "A driver keeps its last few MiB for itself.");
}

static void explain_private_request(struct oom_words *words, const struct oom *oom)
{
    explain(words, "The request was %sfor the private pool of a %s.",
            oom->context.has_pool ? "" : "probably ",
            oom->is_capture ? "graph capture or a MemPool" : "MemPool or a graph capture");
}

/** Without the device's size, other processes may be what made it too large. */
static void describe_too_large(struct oom_words *words, const struct oom *oom)
{
    bool has_size = oom->recorded.has_size;
    words->verdict = "too small for the request alone";
    snprintf(words->clause, sizeof(words->clause), "the request alone was larger than %s",
             has_size ? "the device" : "all that the process could get");
    if (has_size)
        explain(words, "The whole device has %s.", size_in_prose(oom->recorded.size).text);
    else
        explain(words, "The allocator had reserved %s, and the driver had %s free.",
                size_in_prose(oom->totals.reserved).text, size_in_prose(oom->device_free).text);
}

static bool is_too_large(const struct oom *oom)
{
    return oom_exceeds_device(oom) &&
           (!oom->recorded.has_size || oom->request > oom->recorded.size);
}

static void describe_full(struct oom_words *words, const struct oom *oom)
{
    struct number_text free_size = size_in_prose(oom->totals.reserved - oom->totals.active);
    words->verdict = "truly full";
    if (oom_is_within_driver_reserve(oom)) {
        explain(words, "The allocator had %s free.", free_size.text);
        explain_driver(words, oom);
    } else {
        explain(words,
                "The allocator had %s free, and the driver %s of the %s that a new segment takes.",
                free_size.text, size_in_prose(oom->device_free).text,
                size_in_prose(oom->needed).text);
    }
}

static void describe_pieces(struct oom_words *words, const struct oom *oom)
{
    words->verdict = "fragmented";
    if (oom->largest_usable_free >= oom->request)
        explain(words,
                "%s was free on the request's stream, but the allocator's settings changed "
                "during the run, and at that moment probably kept the request from it.",
                size_in_prose(oom->own.bytes).text);
    else
        explain(words,
                "%s was free on the request's stream, but in %s piece%s, of which the largest "
                "that it could use was %s.",
                size_in_prose(oom->own.bytes).text, count_format(oom->own.count).text,
                plural(oom->own.count), size_in_prose(oom->largest_usable_free).text);
    explain_driver(words, oom);
    if (oom->is_barred_by_split_limit)
        explain(words, "A free block was large enough, but max_split_size_mb barred it.");
    if (oom->is_barred_by_segment_kind)
        explain(words, "A free block was large enough, but in an expandable segment, which serves "
                       "nothing while expandable_segments is off.");
}

static void explain_own_cache(struct oom_words *words, const struct oom *oom)
{
    explain_private_request(words, oom);
    explain(words,
            "%s of that pool held no tensor, but in no piece that the request could use, and a "
            "pool gives nothing back to the driver while it is in use.",
            size_in_prose(oom->own.idle + oom->other_streams.idle).text);
    explain_driver(words, oom);
}

static void describe_capture_cache(struct oom_words *words, const struct oom *oom)
{
    words->verdict = "fragmented";
    explain_own_cache(words, oom);
}

static void describe_pool_cache(struct oom_words *words, const struct oom *oom)
{
    words->verdict = "held by a private pool";
    explain_own_cache(words, oom);
}

static void describe_other_streams(struct oom_words *words, const struct oom *oom)
{
    words->verdict = "stranded on another stream";
    explain(words,
            "%s was free on other streams (the largest block: %s), but a block serves only the "
            "stream that it was made on. The request's own stream had %s free, and the driver %s.",
            size_in_prose(oom->other_streams.bytes).text,
            size_in_prose(oom->other_streams.largest).text, size_in_prose(oom->own.bytes).text,
            size_in_prose(oom->device_free).text);
}

static void describe_record_stream(struct oom_words *words, const struct oom *oom)
{
    words->verdict = "held for another stream";
    explain(words, "%s had been freed, but record_stream() held it back for another stream.",
            size_in_prose(oom->held_back).text);
    if (oom->largest_usable_free >= oom->request)
        explain(words, "The allocator waited for that stream, but does not then search its free "
                       "blocks again.");
    explain_driver(words, oom);
}

static void describe_other_pools(struct oom_words *words, const struct oom *oom)
{
    words->verdict = "held by a private pool";
    explain(words,
            "%s was free in other pools (the largest block: %s), but a pool keeps its memory for "
            "its own CUDA graph or MemPool. The request's own stream and pool had %s free, and "
            "the driver %s.",
            size_in_prose(oom->other_pools.bytes).text,
            size_in_prose(oom->other_pools.largest).text, size_in_prose(oom->own.bytes).text,
            size_in_prose(oom->device_free).text);
}

static void describe_ordinary_pool(struct oom_words *words, const struct oom *oom)
{
    const struct free_blocks *ordinary = &oom->ordinary_pool;
    words->verdict = "free only in another pool";
    explain_private_request(words, oom);
    explain(words, "%s was free in the ordinary pool, which does not serve such a request.",
            size_in_prose(ordinary->bytes).text);
    explain_driver(words, oom);
}

static void describe_unnamed_pool(struct oom_words *words, const struct oom *oom)
{
    words->verdict = "probably in another pool";
    explain(words,
            "%s was free, but was not used. So either that memory or the request probably belonged "
            "to a MemPool or a graph capture; the log does not say which.",
            size_in_prose(oom->unnamed_pools.bytes).text);
    explain_driver(words, oom);
}

static void describe_not_retried(struct oom_words *words, const struct oom *oom)
{
    words->verdict = "freed too late for a private pool";
    explain_private_request(words, oom);
    explain(
        words,
        "Under max_split_size_mb, the allocator gave %s of free blocks back to the driver. That "
        "made room, but in such a pool it does not then ask again.",
        size_in_prose(oom->released).text);
}

static void describe_limit(struct oom_words *words, const struct oom *oom)
{
    words->verdict = "limited from outside the allocator";
    explain(words,
            "The driver had %s free, enough for a new segment of %s, and still none was granted.",
            size_in_prose(oom->device_free).text, size_in_prose(oom->needed).text);
    if (oom->has_memory_fraction) {
        struct number_text fraction = real_format(oom->memory_fraction, 9);
        words->verdict = "limited by a setting";
        explain(words, "The settings let this process reserve only %s of the device's memory.",
                fraction.text);
    }
    if (oom->has_recorded_cap) {
        words->verdict = "limited by a memory fraction";
        explain(words, "The job lets itself reserve only %s, which is %s of the device's memory.",
                size_in_prose(recorded_cap(&oom->recorded)).text,
                real_format(oom->recorded.memory_fraction, 9).text);
    }
}

static void describe_unexplained(struct oom_words *words, const struct oom *oom)
{
    words->verdict = "limited from outside the allocator";
    explain(words,
            "By the log, a free block of %s would have served it, so the allocator's state does "
            "not explain the failure.",
            size_in_prose(oom->largest_usable_free).text);
}

static void describe_unknown(struct oom_words *words, const struct oom *oom)
{
    words->verdict = "full or fragmented";
    explain(words,
            "The allocator had %s free. A trace does not say in which pieces, or what the driver "
            "had.",
            size_in_prose(oom->totals.reserved - oom->totals.active).text);
}

struct oom_words oom_words_of(const struct oom *oom)
{
    static void (*const DESCRIBE[])(struct oom_words *, const struct oom *) = {
        [CAUSE_FULL] = describe_full,
        [CAUSE_PIECES] = describe_pieces,
        [CAUSE_CAPTURE_CACHE] = describe_capture_cache,
        [CAUSE_OTHER_STREAMS] = describe_other_streams,
        [CAUSE_RECORD_STREAM] = describe_record_stream,
        [CAUSE_OTHER_POOLS] = describe_other_pools,
        [CAUSE_ORDINARY_POOL] = describe_ordinary_pool,
        [CAUSE_POOL_CACHE] = describe_pool_cache,
        [CAUSE_UNNAMED_POOL] = describe_unnamed_pool,
        [CAUSE_NOT_RETRIED] = describe_not_retried,
        [CAUSE_LIMIT] = describe_limit,
        [CAUSE_UNEXPLAINED] = describe_unexplained,
        [CAUSE_UNKNOWN] = describe_unknown,
    };
    struct oom_words words = {0};
    (is_too_large(oom) ? describe_too_large : DESCRIBE[oom->cause])(&words, oom);
    if (!words.clause[0])
        snprintf(words.clause, sizeof(words.clause), "memory was %s", words.verdict);
    return words;
}

struct sentence describe_least_saving(const struct oom *oom)
{
    struct sentence out = {""};
    if (oom->verdict == VERDICT_UNKNOWN || oom->verdict == VERDICT_EXTERNAL_LIMIT ||
        is_too_large(oom))
        return out;

    if (oom_least_saving(oom))
        snprintf(out.text, sizeof(out.text), " At least %s must be saved to get past this request.",
                 size_in_prose(oom_least_saving(oom)).text);
    else if (oom_driver_shortfall(oom))
        snprintf(out.text, sizeof(out.text), " For a new segment, the driver needed %s more.",
                 size_in_prose(oom_driver_shortfall(oom)).text);
    return out;
}
