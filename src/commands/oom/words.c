#include "commands/oom/words.h"

#include "base/number.h"

#include <stdarg.h>
#include <stdio.h>

static const struct backend_names *names_of(const struct oom *oom)
{
    return backend_names(oom->backend);
}

PRINTF_LIKE(2) static void advise(struct oom_words *words, const char *format, ...)
{
    if (words->advice_count == MAX_ADVICE)
        return;

    va_list arguments;
    va_start(arguments, format);
    vsnprintf(words->advice[words->advice_count++], sizeof(words->advice[0]), format, arguments);
    va_end(arguments);
}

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
            size_format(oom->device_free).text, size_format(oom->needed).text);
    if (oom_is_within_driver_reserve(oom))
        explain(words, "A driver keeps its last few MiB for itself.");
}

static void explain_private_request(struct oom_words *words, const struct oom *oom)
{
    explain(words, "The request was %sfor the private pool of a %s.",
            oom->context.has_pool ? "" : "probably ",
            oom->is_capture ? "graph capture or a MemPool" : "MemPool or a graph capture");
}

/** `purpose` completes "so that ...". */
static void advise_expandable(struct oom_words *words, const struct oom *oom, const char *purpose)
{
    if (oom->lacks_expandable_support)
        advise(words, "The settings ask for expandable segments, but they are off: PyTorch does "
                      "not support them on this platform, as on Windows and on ROCm before 7.0.");
    else if (!oom->is_expandable)
        advise(words, "Set %s=expandable_segments:True, so that %s.", names_of(oom)->variable,
               purpose);
}

static void advise_holding_less(struct oom_words *words)
{
    advise(words, "Hold less at once: shrink the largest sites, with a smaller batch, "
                  "activation checkpointing, lower precision or sharding.");
}

static void describe_full(struct oom_words *words, const struct oom *oom)
{
    struct number_text free_size = size_format(oom->totals.reserved - oom->totals.active);
    words->verdict = "truly full";
    if (oom_is_within_driver_reserve(oom)) {
        explain(words, "The allocator had %s free.", free_size.text);
        explain_driver(words, oom);
    } else {
        explain(words,
                "The allocator had %s free, and the driver %s of the %s that a new segment takes.",
                free_size.text, size_format(oom->device_free).text, size_format(oom->needed).text);
    }

    if (oom->request > oom->totals.reserved &&
        oom->request - oom->totals.reserved > oom->device_free) {
        advise(words, "The request alone is larger than all that the process had or could get. "
                      "Check the shape of the tensor, or compute it in parts.");
        return;
    }
    advise_holding_less(words);
    advise(words, "If the job ran for a while first, run memviz leaks.");
    advise(words,
           "If reserved and free memory add up to much less than the device has, another "
           "process or a library such as %s holds the rest: see %s.",
           names_of(oom)->library, names_of(oom)->monitor);
}

static void describe_pieces(struct oom_words *words, const struct oom *oom)
{
    words->verdict = "fragmented";
    if (oom->largest_usable_free >= oom->request)
        explain(words,
                "%s was free on the request's stream, but the allocator's settings changed "
                "during the run, and at that moment probably kept the request from it.",
                size_format(oom->own.bytes).text);
    else
        explain(words,
                "%s was free on the request's stream, but in %s piece%s, of which the largest "
                "that it could use was %s.",
                size_format(oom->own.bytes).text, count_format(oom->own.count).text,
                plural(oom->own.count), size_format(oom->largest_usable_free).text);
    explain_driver(words, oom);

    if (oom->is_barred_by_split_limit)
        advise(words, "A free block was large enough, but max_split_size_mb barred it. Raise or "
                      "remove that setting.");
    if (oom->is_barred_by_segment_kind)
        advise(words, "A free block was large enough, but in an expandable segment, which serves "
                      "nothing while expandable_segments is off. Leave it on.");
    else if (oom->is_expandable || oom->lacks_expandable_support)
        advise(words, "The gaps lie between live blocks. Allocate long-lived tensors before "
                      "short-lived ones, and keep shapes the same from step to step.");
    if (!oom->is_barred_by_segment_kind)
        advise_expandable(words, oom, "free memory can be joined up");
}

static void explain_own_cache(struct oom_words *words, const struct oom *oom)
{
    explain_private_request(words, oom);
    explain(words,
            "%s of that pool held no tensor, but in no piece that the request could use, and a "
            "pool gives nothing back to the driver while it is in use.",
            size_format(oom->own.idle + oom->other_streams.idle).text);
    explain_driver(words, oom);
}

static void describe_capture_cache(struct oom_words *words, const struct oom *oom)
{
    words->verdict = "fragmented";
    explain_own_cache(words, oom);
    advise_expandable(words, oom, "the pool's free memory can be joined up");
    advise(words, "Make the largest tensors first in a capture, and where graphs share a pool, "
                  "capture the largest first, so that smaller ones reuse its segments.");
}

static void describe_pool_cache(struct oom_words *words, const struct oom *oom)
{
    words->verdict = "held by a private pool";
    explain_own_cache(words, oom);
    advise(words, "Make short-lived tensors outside the use_mem_pool() block, so that their "
                  "memory can go back to the driver.");
    advise(words, "Or make the pool's largest tensors first, so that smaller ones reuse their "
                  "segments. empty_cache() frees nothing of a pool that is in use.");
}

static void describe_other_streams(struct oom_words *words, const struct oom *oom)
{
    words->verdict = "stranded on another stream";
    explain(words,
            "%s was free on other streams (the largest block: %s), but a block serves only the "
            "stream that it was made on. The request's own stream had %s free, and the driver %s.",
            size_format(oom->other_streams.bytes).text,
            size_format(oom->other_streams.largest).text, size_format(oom->own.bytes).text,
            size_format(oom->device_free).text);
    advise(words, "Allocate on one stream, and hand tensors to the others; or free what keeps the "
                  "other streams' segments in use: memviz segments --at oom shows it.");
    advise_expandable(words, oom, "free parts of a segment can go back to the driver");
}

static void describe_record_stream(struct oom_words *words, const struct oom *oom)
{
    words->verdict = "held for another stream";
    explain(words, "%s had been freed, but record_stream() held it back for another stream.",
            size_format(oom->held_back).text);
    if (oom->largest_usable_free >= oom->request)
        explain(words, "The allocator waited for that stream, but does not then search its free "
                       "blocks again.");
    explain_driver(words, oom);

    if (oom->is_capture)
        advise(words, "A block passed to record_stream() stays held until a capture ends. Make the "
                      "streams wait for each other instead, or from PyTorch 2.10 set "
                      "graph_capture_record_stream_reuse:True.");
    else
        advise(words, "Synchronise the other stream before this request. Or drop record_stream(), "
                      "and make the tensor's own stream wait for the other before it is freed.");
}

static void describe_other_pools(struct oom_words *words, const struct oom *oom)
{
    words->verdict = "held by a private pool";
    explain(words,
            "%s was free in other pools (the largest block: %s), but a pool keeps its memory for "
            "its own CUDA graph or MemPool. The request's own stream and pool had %s free, and "
            "the driver %s.",
            size_format(oom->other_pools.bytes).text, size_format(oom->other_pools.largest).text,
            size_format(oom->own.bytes).text, size_format(oom->device_free).text);
    advise(words, "Delete the graphs and MemPools that are no longer used, with their tensors. "
                  "Until then, empty_cache() frees nothing of theirs.");
    advise(words,
           "Let graphs share one pool (%s.graph_pool_handle()), or capture fewer or smaller ones. "
           "Keep short-lived tensors out of a MemPool.",
           names_of(oom)->module);
}

static void describe_ordinary_pool(struct oom_words *words, const struct oom *oom)
{
    const struct free_blocks *ordinary = &oom->ordinary_pool;
    words->verdict = "free only in another pool";
    explain_private_request(words, oom);
    explain(words, "%s was free in the ordinary pool, which does not serve such a request.",
            size_format(ordinary->bytes).text);
    explain_driver(words, oom);

    if (ordinary->idle >= oom_driver_shortfall(oom)) {
        advise(words,
               "Call %s.empty_cache() just before the capture or the use_mem_pool() block. It "
               "would have given %s back to the driver.",
               names_of(oom)->module, size_format(ordinary->idle).text);
        return;
    }
    advise(words,
           "Live blocks keep %s of that free memory from the driver. Free them, or make them "
           "earlier in the job (memviz allocations --pins --at oom lists them). Then call "
           "%s.empty_cache() before the capture or the use_mem_pool() block.",
           size_format(ordinary->bytes - ordinary->idle).text, names_of(oom)->module);
    advise_expandable(words, oom, "empty_cache() can give back the free parts of a segment");
}

static void describe_unnamed_pool(struct oom_words *words, const struct oom *oom)
{
    words->verdict = "probably in another pool";
    explain(words,
            "%s was free, but was not used. So either that memory or the request probably belonged "
            "to a MemPool or a graph capture; the log does not say which.",
            size_format(oom->unnamed_pools.bytes).text);
    explain_driver(words, oom);
    advise(words,
           "Call %s.empty_cache() just before a capture or a use_mem_pool() block, and keep "
           "short-lived tensors out of a pool. Delete the pools and graphs that are no longer "
           "used.",
           names_of(oom)->module);
}

static void describe_limit(struct oom_words *words, const struct oom *oom)
{
    words->verdict = "limited from outside the allocator";
    explain(words,
            "The driver had %s free, enough for a new segment of %s, and still none was granted.",
            size_format(oom->device_free).text, size_format(oom->needed).text);
    if (oom->has_memory_fraction) {
        struct number_text fraction = real_format(oom->memory_fraction, 9);
        words->verdict = "limited by a setting";
        explain(words, "The settings let this process reserve only %s of the device's memory.",
                fraction.text);
        advise(words, "Raise or remove per_process_memory_fraction:%s in %s.", fraction.text,
               names_of(oom)->variable);
    } else {
        advise(words,
               "Look for %s.set_per_process_memory_fraction(), or a limit on the process's share "
               "of the GPU. The snapshot records neither.",
               names_of(oom)->module);
    }
    if (oom->own.bytes >= oom->request)
        advise_expandable(words, oom, "the free memory within the limit can be joined up");
}

static void describe_unexplained(struct oom_words *words, const struct oom *oom)
{
    words->verdict = "limited from outside the allocator";
    explain(words,
            "By the log, a free block of %s would have served it, so the allocator's state does "
            "not explain the failure.",
            size_format(oom->largest_usable_free).text);
    advise(words, "Check whether max_split_size_mb was set at that moment. The snapshot records "
                  "only the last settings, if any.");
}

static void describe_unknown(struct oom_words *words, const struct oom *oom)
{
    words->verdict = "full or fragmented";
    explain(words,
            "The allocator had %s free. A trace does not say in which pieces, or what the driver "
            "had.",
            size_format(oom->totals.reserved - oom->totals.active).text);
    advise(words, "Shrink the largest sites, or for a verdict, record a snapshot with "
                  "torch.cuda.memory._record_memory_history().");
}

static bool needs_nearly_full_advice(const struct oom *oom)
{
    return oom->verdict != VERDICT_FULL && oom->verdict < VERDICT_EXTERNAL_LIMIT &&
           oom->cause != CAUSE_RECORD_STREAM && oom_is_nearly_full(oom);
}

static void advise_nearly_full(struct oom_words *words)
{
    advise(words, "Over 97%% of reserved memory was in use, so the device was nearly full too. "
                  "Shrinking the largest sites will gain the most.");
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
        [CAUSE_LIMIT] = describe_limit,
        [CAUSE_UNEXPLAINED] = describe_unexplained,
        [CAUSE_UNKNOWN] = describe_unknown,
    };
    struct oom_words words = {0};

    /* A change of settings is the cheapest cure, so it comes first where there is one. */
    bool may_set_expandable = !oom->is_expandable && !oom->lacks_expandable_support;
    if (needs_nearly_full_advice(oom) && !may_set_expandable)
        advise_nearly_full(&words);
    DESCRIBE[oom->cause](&words, oom);
    if (needs_nearly_full_advice(oom) && may_set_expandable)
        advise_nearly_full(&words);
    return words;
}
