#include "commands/oom/words.h"

#include "base/number.h"

#include <stdio.h>

#define SET_TO(setting) "Set PYTORCH_CUDA_ALLOC_CONF=" setting

static void advise(struct oom_words *words, const char *advice)
{
    if (words->advice_count < MAX_ADVICE)
        words->advice[words->advice_count++] = advice;
}

static void describe_full(struct oom_words *words, const struct oom *oom)
{
    words->verdict = "truly full";
    snprintf(words->reason, sizeof(words->reason),
             "The allocator had %s free, and the driver %s of the %s that a new segment takes.",
             size_format(oom->totals.reserved - oom->totals.active).text,
             size_format(oom->device_free).text, size_format(oom->needed).text);

    if (oom->request > oom->totals.reserved &&
        oom->request - oom->totals.reserved > oom->device_free) {
        advise(words, "The request alone is larger than all that the process had or could get. "
                      "Check the shape of the tensor, or compute it in parts.");
        return;
    }
    if (oom->totals.active - oom->totals.allocated >= oom->request)
        advise(words, "Enough memory was freed but still in use on another stream, after "
                      "record_stream(). Synchronise that stream sooner.");
    advise(words, "Hold less at once: shrink the largest sites, with a smaller batch, "
                  "activation checkpointing, lower precision or sharding.");
    advise(words, "If the job ran for a while first, run memviz leaks.");
    advise(words, "If reserved and free memory add up to much less than the device has, another "
                  "process or a library such as NCCL holds the rest: see nvidia-smi.");
}

static void describe_fragmented(struct oom_words *words, const struct oom *oom)
{
    words->verdict = "fragmented";
    snprintf(words->reason, sizeof(words->reason),
             "%s was free on the request's stream, but in %s piece%s, of which the largest that it "
             "could use was %s. The driver had %s free, and a new segment takes %s.",
             size_format(oom->own.bytes).text, count_format(oom->own.count).text,
             plural(oom->own.count), size_format(oom->largest_usable_free).text,
             size_format(oom->device_free).text, size_format(oom->needed).text);

    if (oom->is_barred_by_split_limit)
        advise(words, "A free block was large enough, but max_split_size_mb barred it. Raise or "
                      "remove that setting.");
    if (oom->is_expandable)
        advise(words, "The gaps lie between live blocks. Allocate long-lived tensors before "
                      "short-lived ones, and keep shapes the same from step to step.");
    else
        advise(words, SET_TO("expandable_segments:True, so that free memory can be joined up."));
}

static void describe_stranded(struct oom_words *words, const struct oom *oom)
{
    words->verdict = "stranded on another stream";
    snprintf(words->reason, sizeof(words->reason),
             "%s was free on other streams (the largest block: %s), but a block serves only the "
             "stream that it was made on. The request's own stream had %s free, and the driver %s.",
             size_format(oom->other_streams.bytes).text,
             size_format(oom->other_streams.largest).text, size_format(oom->own.bytes).text,
             size_format(oom->device_free).text);
    advise(words, "Allocate on one stream, and hand tensors to the others; or free what keeps the "
                  "other streams' segments in use: memviz segments --at oom shows it.");
    if (!oom->is_expandable)
        advise(words, SET_TO("expandable_segments:True, so that free parts of a segment can go "
                             "back to the driver."));
}

static void describe_private_pool(struct oom_words *words, const struct oom *oom)
{
    words->verdict = "held by a private pool";
    snprintf(words->reason, sizeof(words->reason),
             "%s was free in other pools (the largest block: %s), but a pool keeps its memory for "
             "its own CUDA graph or MemPool. The request's own stream and pool had %s free, and "
             "the driver %s.",
             size_format(oom->other_pools.bytes).text, size_format(oom->other_pools.largest).text,
             size_format(oom->own.bytes).text, size_format(oom->device_free).text);
    advise(words, "Let graphs share one pool (torch.cuda.graph_pool_handle()), capture fewer or "
                  "smaller ones, or delete those that are no longer used.");
}

static void describe_external_limit(struct oom_words *words, const struct oom *oom)
{
    words->verdict = "limited from outside the allocator";
    if (oom->device_free < oom->needed) {
        snprintf(words->reason, sizeof(words->reason),
                 "By the log, a free block of %s would have served it, so the allocator's state "
                 "does not explain the failure.",
                 size_format(oom->largest_usable_free).text);
        advise(words, "Check whether the request was for a CUDA graph or a MemPool, which older "
                      "versions do not log, and whether settings changed during the run.");
        return;
    }
    snprintf(words->reason, sizeof(words->reason),
             "The driver had %s free, enough for a new segment of %s, and still none was granted.",
             size_format(oom->device_free).text, size_format(oom->needed).text);
    advise(words, "Look for torch.cuda.set_per_process_memory_fraction(), or a limit on the "
                  "process's share of the GPU. The snapshot records neither.");
}

static void describe_unknown(struct oom_words *words, const struct oom *oom)
{
    uint64_t free_bytes = oom->totals.reserved - oom->totals.active;
    words->verdict = "full or fragmented";
    snprintf(
        words->reason, sizeof(words->reason),
        "The allocator had %s free. A trace does not say in which pieces, or what the driver had.",
        size_format(free_bytes).text);
    advise(words, "Shrink the largest sites, or for a verdict, record a snapshot with "
                  "torch.cuda.memory._record_memory_history().");
}

struct oom_words oom_words_of(const struct oom *oom)
{
    static void (*const DESCRIBE[])(struct oom_words *, const struct oom *) = {
        [VERDICT_FULL] = describe_full,
        [VERDICT_FRAGMENTED] = describe_fragmented,
        [VERDICT_STRANDED] = describe_stranded,
        [VERDICT_PRIVATE_POOL] = describe_private_pool,
        [VERDICT_EXTERNAL_LIMIT] = describe_external_limit,
        [VERDICT_UNKNOWN] = describe_unknown,
    };
    struct oom_words words = {0};

    bool is_about_free_memory =
        oom->verdict != VERDICT_FULL && oom->verdict < VERDICT_EXTERNAL_LIMIT;
    if (is_about_free_memory && oom_is_nearly_full(oom))
        advise(&words, "Over 97% of reserved memory was in use, so the device was nearly full too. "
                       "Shrinking the largest sites will gain the most.");
    DESCRIBE[oom->verdict](&words, oom);
    return words;
}
