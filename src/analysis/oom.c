#include "analysis/oom.h"

#include "analysis/oom_events.h"
#include "replay/releases.h"

enum {
    /* Drivers have been seen to refuse a segment with up to 12 MiB to spare. */
    DRIVER_RESERVE = 16 << 20
};

#define AS_NAME(cause, name, verdict) name,
#define AS_VERDICT(cause, name, verdict) verdict,

/** An OOM while it is being explained. */
struct failure {
    const struct replay *replay;
    int32_t event;
    const struct running_heap *heap;
    struct late_frees late_frees;
    bool fits_late_free; /* The request fits a block that was not free when it was searched for. */
    struct oom oom;
};

const char *verdict_name(enum verdict verdict)
{
    static const char *const NAMES[] = {"full",         "fragmented",     "stranded",
                                        "private_pool", "external_limit", "unknown"};
    return NAMES[verdict];
}

const char *oom_cause_name(enum oom_cause cause)
{
    static const char *const NAMES[] = {OOM_CAUSES(AS_NAME)};
    return NAMES[cause];
}

bool oom_exceeds_device(const struct oom *oom)
{
    return oom->verdict == VERDICT_FULL && oom->request > oom->totals.reserved &&
           oom->request - oom->totals.reserved > oom->device_free;
}

uint64_t oom_least_saving(const struct oom *oom)
{
    uint64_t room = oom->totals.reserved - oom->totals.allocated;
    uint64_t lacking = oom->request - MIN(oom->request, room);
    return lacking - MIN(lacking, oom->device_free);
}

bool oom_is_within_driver_reserve(const struct oom *oom)
{
    return oom->device_free >= oom->needed && oom->device_free - oom->needed < DRIVER_RESERVE;
}

uint64_t oom_driver_shortfall(const struct oom *oom)
{
    if (oom_is_within_driver_reserve(oom))
        return oom->needed + DRIVER_RESERVE - oom->device_free;
    return oom->needed - MIN(oom->needed, oom->device_free);
}

static bool is_ordinary_pool(const uint64_t pool[2])
{
    return !pool[0] && !pool[1];
}

static bool is_in_own_pool(const struct oom *oom, const struct segment_class *class)
{
    if (oom->is_private && is_ordinary_pool(oom->context.pool))
        return oom->is_capture && class->is_pool_unknown && class->stream == oom->context.stream;
    return class->pool[0] == oom->context.pool[0] && class->pool[1] == oom->context.pool[1];
}

static bool is_of_other_kind(const struct oom *oom, const struct segment_class *class)
{
    return class->is_expandable && !oom->is_expandable;
}

static void count_blocks(struct free_blocks *blocks, const struct segment_class *class)
{
    blocks->bytes += class->free_bytes;
    blocks->count += class->free_count;
    blocks->largest = MAX(blocks->largest, VEC_LAST(&class->free_sizes).size);
    blocks->idle += class->idle;
}

/** The largest free block that max_split_size allows, or 0. */
static uint64_t largest_allowed(const struct failure *failure, const struct segment_class *class)
{
    const struct size_count *sizes = class->free_sizes.items;
    size_t allowed = 0;
    for (size_t high = class->free_sizes.count; allowed < high;) {
        size_t middle = allowed + (high - allowed) / 2;
        if (may_serve(&failure->replay->snapshot->settings, sizes[middle].size,
                      failure->oom.request))
            allowed = middle + 1;
        else
            high = middle;
    }
    return allowed ? sizes[allowed - 1].size : 0;
}

static void weigh_own_blocks(struct failure *failure, const struct segment_class *class)
{
    struct oom *oom = &failure->oom;
    uint64_t largest = VEC_LAST(&class->free_sizes).size;
    bool fits = largest >= oom->request;
    if (class->is_small != is_small_request(oom->request))
        return;

    if (is_of_other_kind(oom, class)) {
        oom->is_barred_by_segment_kind |= fits;
    } else {
        uint64_t usable = largest_allowed(failure, class);
        oom->is_barred_by_split_limit |= fits && usable < largest;
        oom->largest_usable_free = MAX(oom->largest_usable_free, usable);
    }
}

/** `class` has free blocks. */
static void add_free_blocks(struct failure *failure, const struct segment_class *class)
{
    struct oom *oom = &failure->oom;
    if (!is_in_own_pool(oom, class)) {
        count_blocks(&oom->other_pools, class);
        if (class->is_pool_unknown && !oom->context.has_pool)
            count_blocks(&oom->unnamed_pools, class);
        else if (is_ordinary_pool(class->pool))
            count_blocks(&oom->ordinary_pool, class);
    } else if (class->stream != oom->context.stream) {
        count_blocks(&oom->other_streams, class);
    } else {
        count_blocks(&oom->own, class);
        weigh_own_blocks(failure, class);
    }
}

/** Whether `address` is in a free block that could serve the request. */
static bool fits_block_at(const struct failure *failure, uint64_t address)
{
    const struct oom *oom = &failure->oom;
    uint64_t size;
    const struct segment_class *class = find_free_block(failure->heap, address, &size);
    return class && size >= oom->request && is_in_own_pool(oom, class) &&
           class->stream == oom->context.stream &&
           class->is_small == is_small_request(oom->request) && !is_of_other_kind(oom, class) &&
           may_serve(&failure->replay->snapshot->settings, size, oom->request);
}

/** Sorts the free memory by whose it is, for the pool that the request is taken to be in. */
static struct failure with_free_blocks(struct failure failure)
{
    for (size_t i = 0; i < failure.heap->classes.count; i++) {
        if (failure.heap->classes.items[i].free_count)
            add_free_blocks(&failure, &failure.heap->classes.items[i]);
    }
    for (int32_t i = failure.late_frees.first_event; i < failure.event; i++) {
        const struct event *event = &failure.replay->events[i];
        failure.fits_late_free |=
            event->action == ACTION_FREE_COMPLETED && fits_block_at(&failure, event->address);
    }
    return failure;
}

/** A capture has a side stream to itself, on which the ordinary pool has no large segment. */
static bool looks_like_capture(const struct failure *failure, const uint64_t pool[2])
{
    uint64_t stream = failure->oom.context.stream;
    for (size_t i = 0; !pool[0] && i < failure->heap->classes.count; i++) {
        const struct segment_class *class = &failure->heap->classes.items[i];
        if (class->reserved && class->stream == stream && !class->is_small &&
            !class->is_pool_unknown && is_ordinary_pool(class->pool))
            return false;
    }
    return stream != 0;
}

/** `failure` has no free blocks yet. The ordinary pool's id stands for a pool without a name. */
static struct failure in_private_pool(struct failure failure, const uint64_t pool[2])
{
    memmove(failure.oom.context.pool, pool, sizeof(failure.oom.context.pool));
    failure.oom.is_private = true;
    failure.oom.is_capture = looks_like_capture(&failure, failure.oom.context.pool);
    return with_free_blocks(failure);
}

/** Whether a block would have served the request, and nothing in the log says why it did not. */
static bool has_unexplained_fit(const struct failure *failure)
{
    return failure->oom.largest_usable_free >= failure->oom.request && !failure->fits_late_free &&
           failure->event >= failure->replay->doubts.split_limit_until;
}

/** Before an ordinary request fails, the allocator gives back all the idle memory of its pool. */
static bool rules_out_ordinary_pool(const struct failure *ordinary)
{
    const struct oom *oom = &ordinary->oom;

    /* A version that writes no settings has no MemPool, and the default stream is not captured. */
    if (!oom->context.stream && !ordinary->replay->snapshot->settings.is_recorded)
        return false;
    return has_unexplained_fit(ordinary) ||
           oom->own.idle + oom->other_streams.idle >= MAX(oom_driver_shortfall(oom), (uint64_t)1);
}

/** Whether the request belongs with the allocation before it, whose pool could be its own. */
static bool continues_pool(const struct failure *inside, struct neighbours neighbours)
{
    uint32_t stack = inside->replay->events[inside->event].stack;
    return inside->oom.is_capture || (stack != EMPTY_STACK && stack == neighbours.before->stack) ||
           (neighbours.after && neighbours.after->pool == neighbours.before->pool);
}

/** Just before a capture, PyTorch allocates the random generator's state on its stream. */
static bool opens_capture(const struct replay *replay, const struct allocation *allocation)
{
    return allocation && !allocation->pool &&
           stack_has_function(&replay->snapshot->stacks, allocation->stack, "capture_begin");
}

/** Up to PyTorch 2.10, an event does not name its pool. */
static struct failure in_likeliest_pool(struct failure failure)
{
    struct failure ordinary = with_free_blocks(failure);
    struct neighbours neighbours = find_neighbours(failure.replay, failure.event);
    bool is_private =
        rules_out_ordinary_pool(&ordinary) || opens_capture(failure.replay, neighbours.before);

    if (neighbours.before && neighbours.before->pool) {
        struct failure inside =
            in_private_pool(failure, replay_pool(failure.replay, neighbours.before));
        if (!has_unexplained_fit(&inside) && (is_private || continues_pool(&inside, neighbours)))
            return inside;
    }
    if (!is_private)
        return ordinary;

    /* A block that fits is not of the request's pool, even if it is on a capture's stream. */
    struct failure unnamed = in_private_pool(failure, ordinary.oom.context.pool);
    if (!has_unexplained_fit(&unnamed))
        return unnamed;
    failure.oom.is_private = true;
    return with_free_blocks(failure);
}

/** How much of the allocator's free memory the request needed, had that been in one piece. */
static uint64_t packing_shortfall(const struct oom *oom)
{
    if (oom->device_free < oom->request)
        return oom->request - oom->device_free;
    return oom->own.bytes >= oom->request ? oom->request : oom_driver_shortfall(oom);
}

static enum oom_cause cause_in_other_pools(const struct oom *oom)
{
    uint64_t named = oom->other_pools.bytes - oom->ordinary_pool.bytes - oom->unnamed_pools.bytes;
    if (oom->unnamed_pools.bytes > MAX(oom->ordinary_pool.bytes, named))
        return CAUSE_UNNAMED_POOL;
    return oom->ordinary_pool.bytes > named ? CAUSE_ORDINARY_POOL : CAUSE_OTHER_POOLS;
}

static enum oom_cause whichever_holds_more(const struct oom *oom, uint64_t other_streams,
                                           uint64_t other_pools)
{
    return other_pools > other_streams ? cause_in_other_pools(oom) : CAUSE_OTHER_STREAMS;
}

/** The free memory would have been enough, but was in the wrong place. */
static enum oom_cause find_misplacement(const struct oom *oom)
{
    uint64_t pool_idle = oom->own.idle + oom->other_streams.idle;
    if (oom->is_private && pool_idle >= oom_driver_shortfall(oom))
        return oom->is_capture ? CAUSE_CAPTURE_CACHE : CAUSE_POOL_CACHE;
    if (oom->is_barred_by_split_limit || oom->is_barred_by_segment_kind)
        return CAUSE_PIECES;

    /* One block elsewhere that would have done is the plainest cause. */
    if (MAX(oom->other_streams.largest, oom->other_pools.largest) >= oom->request)
        return whichever_holds_more(oom, oom->other_streams.largest, oom->other_pools.largest);
    if (oom->other_pools.idle >= oom_driver_shortfall(oom) &&
        oom->other_pools.idle > oom->own.bytes)
        return cause_in_other_pools(oom);
    if (oom->own.bytes >= packing_shortfall(oom) ||
        oom->own.bytes >= MAX(oom->other_streams.bytes, oom->other_pools.bytes))
        return CAUSE_PIECES;
    return whichever_holds_more(oom, oom->other_streams.bytes, oom->other_pools.bytes);
}

/** In a private pool, a release of oversize blocks that falls short of the request is the last
 * step. */
static bool lacks_retry(const struct failure *failure)
{
    const struct oom *oom = &failure->oom;
    return failure->replay->snapshot->settings.max_split_size && !oom->has_memory_fraction &&
           !oom->has_recorded_cap && oom->released && oom->released < oom->request &&
           oom->device_free < oom->released + oom->needed;
}

static enum oom_cause find_cause(const struct failure *failure)
{
    const struct oom *oom = &failure->oom;
    if (failure->fits_late_free)
        return CAUSE_RECORD_STREAM;
    if (!oom_driver_shortfall(oom))
        return lacks_retry(failure) ? CAUSE_NOT_RETRIED : CAUSE_LIMIT;
    if (has_unexplained_fit(failure))
        return CAUSE_UNEXPLAINED;

    uint64_t shortfall = packing_shortfall(oom);
    uint64_t free_bytes = oom->totals.reserved - oom->totals.active;
    uint64_t pending = oom->totals.active - oom->totals.allocated;
    if (free_bytes >= shortfall)
        return find_misplacement(oom);
    return free_bytes + pending >= shortfall ? CAUSE_RECORD_STREAM : CAUSE_FULL;
}

/** The device has at least the reserved and the free bytes, so the cap is at least their share. */
static bool fraction_may_refuse(const struct settings *settings, const struct oom *oom)
{
    double reserved = (double)oom->totals.reserved;
    return settings->has_memory_fraction &&
           reserved + (double)oom->needed >
               settings->memory_fraction * (reserved + (double)oom->device_free);
}

static struct oom figures_of(const struct replay *replay, int32_t event,
                             const struct running_heap *heap)
{
    const struct settings *settings = &replay->snapshot->settings;
    struct oom oom = {
        .request = replay->events[event].size,
        .device_free = replay->events[event].address,
        .totals = heap->totals,
        .context = *event_context(&replay->snapshot->log, &replay->events[event]),
        .released = released_before(replay, event),
        .backend = backend_of(replay),
        .is_expandable = was_expandable(replay, event, heap),
        .memory_fraction = settings->memory_fraction,
    };
    for (size_t i = 0; i < heap->classes.count; i++) {
        const struct segment_class *class = &heap->classes.items[i];
        oom.private_reserved += is_ordinary_pool(class->pool) ? 0 : class->reserved;
    }
    oom.needed = segment_size_for(settings, oom.request, oom.is_expandable);
    oom.has_memory_fraction = fraction_may_refuse(settings, &oom);
    oom.recorded = *replay->recorded;

    /* The fraction is that of the dump, so it must also allow what was reserved. */
    uint64_t cap = recorded_cap(replay->recorded);
    oom.has_recorded_cap = cap && !oom.has_memory_fraction && oom.totals.reserved <= cap &&
                           oom.needed > cap - oom.totals.reserved;
    return oom;
}

struct oom oom_explain(const struct running_heap *heap)
{
    static const enum verdict VERDICTS[] = {OOM_CAUSES(AS_VERDICT)};
    const struct replay *replay = heap->replay;
    int32_t event = heap->event;
    struct failure failure = {replay, event, heap, find_late_frees(replay, event),
                              .oom = figures_of(replay, event, heap)};
    const struct event_context context = failure.oom.context;
    if (!context.has_pool && replay->has_layout)
        failure = in_likeliest_pool(failure);
    else if (is_ordinary_pool(context.pool))
        failure = with_free_blocks(failure);
    else
        failure = in_private_pool(failure, context.pool);

    struct oom *oom = &failure.oom;
    oom->held_back = oom->totals.active - oom->totals.allocated + failure.late_frees.bytes;

    /* With no other reason, it was an earlier max_split_size that barred a block that fits. */
    oom->is_barred_by_split_limit |= oom->largest_usable_free >= oom->request &&
                                     !failure.fits_late_free && !has_unexplained_fit(&failure);
    oom->cause = replay->has_layout ? find_cause(&failure) : CAUSE_UNKNOWN;
    oom->verdict = VERDICTS[oom->cause];
    return *oom;
}
