#include "analysis/message_verdict.h"

#include "allocator/sizing.h"

enum {
    /* The context, the kernels and the usual libraries of one process take less. */
    LARGEST_CONTEXT = 3 << 29,
    LARGE_SHARE = 10, /* A tenth of the device. */
    UNUSABLE_VERDICTS = BIT(VERDICT_FRAGMENTED) | BIT(VERDICT_STRANDED) | BIT(VERDICT_PRIVATE_POOL),
};

#define AS_NAME(cause, name, verdict) name,
#define AS_VERDICT(cause, name, verdict) verdict,

static const struct rounded NO_FIGURE = {0};

const char *message_cause_name(enum message_cause cause)
{
    static const char *const NAMES[] = {MESSAGE_CAUSES(AS_NAME)};
    return NAMES[cause];
}

static uint64_t less(uint64_t a, uint64_t b)
{
    return a - MIN(a, b);
}

/* The least and the most that a figure can stand for. */

static uint64_t least(struct rounded figure)
{
    return figure.is_known ? less(figure.bytes, figure.error) : 0;
}

static uint64_t most(struct rounded figure)
{
    return figure.is_known ? figure.bytes + figure.error : 2 * LARGEST_FIGURE;
}

static struct rounded plus(struct rounded a, struct rounded b)
{
    return a.is_known && b.is_known ? (struct rounded){a.bytes + b.bytes, a.error + b.error, true}
                                    : NO_FIGURE;
}

/** Unknown if it is negative by more than the rounding. */
static struct rounded minus(struct rounded a, struct rounded b)
{
    return a.is_known && b.is_known && most(a) >= least(b)
               ? (struct rounded){less(a.bytes, b.bytes), a.error + b.error, true}
               : NO_FIGURE;
}

static struct rounded either(struct rounded first, struct rounded second)
{
    return first.is_known ? first : second;
}

static struct rounded private_free(const struct oom_message *message)
{
    return either(message->figures[FIGURE_PRIVATE_FREE], (struct rounded){.is_known = true});
}

/** A process uses at least what it has reserved, so only such a one can be this one. */
static void find_processes(const struct oom_message *message, struct device_use *use)
{
    const struct rounded *figures = message->figures;
    struct rounded own = figures[FIGURE_THIS_PROCESS], others = figures[FIGURE_NUMBERED_PROCESSES];
    if (own.is_known && !message->process_count)
        others = (struct rounded){.is_known = true};

    if (!own.is_known && others.is_known) {
        struct rounded second = figures[FIGURE_SECOND_PROCESS];
        use->is_this_process_numbered =
            use->reserved.is_known &&
            most(figures[FIGURE_LARGEST_PROCESS]) >= least(use->reserved) &&
            (!second.is_known || most(second) < least(use->reserved));
        own = use->is_this_process_numbered ? figures[FIGURE_LARGEST_PROCESS] : NO_FIGURE;
        others = minus(others, own);
    }
    use->non_pytorch = minus(own, use->reserved);
    use->other_processes = others;
}

static struct device_use find_use(const struct oom_message *message)
{
    const struct rounded *figures = message->figures;
    struct device_use use = {
        .allocated = minus(figures[FIGURE_ALLOCATED], private_free(message)),
        .reserved = either(figures[FIGURE_RESERVED],
                           plus(figures[FIGURE_ALLOCATED], figures[FIGURE_UNALLOCATED])),
        .unallocated = either(figures[FIGURE_UNALLOCATED],
                              minus(figures[FIGURE_RESERVED], figures[FIGURE_ALLOCATED])),
    };
    use.outside = minus(minus(figures[FIGURE_CAPACITY], figures[FIGURE_DEVICE_FREE]), use.reserved);
    use.is_overcommitted =
        least(either(use.reserved, use.allocated)) + least(figures[FIGURE_DEVICE_FREE]) >
        most(figures[FIGURE_CAPACITY]);
    find_processes(message, &use);

    /* Unknown figures are zeros. */
    use.unnamed = minus(use.outside,
                        (struct rounded){use.non_pytorch.bytes + use.other_processes.bytes,
                                         use.non_pytorch.error + use.other_processes.error, true});
    if (!least(use.unnamed))
        use.unnamed = NO_FIGURE;
    return use;
}

/** The caching allocator states the segment that it needed, which smaller requests share. */
static uint64_t least_request(const struct oom_message *message)
{
    struct rounded stated = message->figures[FIGURE_REQUEST];
    if (message->kind != MESSAGE_ALLOCATOR)
        return least(stated);
    if (least(stated) <= DEFAULT_LARGE_SEGMENT && most(stated) >= DEFAULT_LARGE_SEGMENT)
        return SMALL_LIMIT;
    return MAX(less(least(stated), SMALL_SEGMENT), (uint64_t)MIN_BLOCK);
}

static uint64_t driver_shortfall(uint64_t needed, uint64_t device_free)
{
    return oom_driver_shortfall(&(struct oom){.needed = needed, .device_free = device_free});
}

/** Even for an expandable segment, which grows by whole granules. */
static bool driver_had_room(const struct oom_message *message)
{
    struct rounded segment = message->figures[FIGURE_REQUEST];
    uint64_t granule = granule_size(least(segment) <= SMALL_SEGMENT);
    uint64_t size = segment.error < SMALL_LIMIT ? segment.bytes : most(segment);
    return !driver_shortfall((size + granule - 1) / granule * granule,
                             least(message->figures[FIGURE_DEVICE_FREE]));
}

static bool driver_may_have_had_room(const struct oom_message *message)
{
    return !driver_shortfall(least(message->figures[FIGURE_REQUEST]),
                             most(message->figures[FIGURE_DEVICE_FREE]));
}

/** The most that the allocator and the driver together can have had free. */
static uint64_t most_free(const struct oom_message *message, const struct device_use *use)
{
    const struct rounded *figures = message->figures;
    struct rounded cached = plus(use->unallocated, private_free(message));
    if (cached.is_known && figures[FIGURE_DEVICE_FREE].is_known)
        return most(cached) + most(figures[FIGURE_DEVICE_FREE]);
    if (use->is_overcommitted)
        return most(NO_FIGURE);

    /* Of a message that is cut short after it, "allocated" may include a pool's free memory. */
    bool is_sure = cached.is_known || message->has_old_wording || message->kind == MESSAGE_ASYNC;
    return less(most(figures[FIGURE_CAPACITY]), is_sure ? least(use->allocated) : 0);
}

/** With this much free in the allocator, the request would have fitted but for where it was. */
static uint64_t ample_cache(const struct oom_message *message)
{
    struct rounded segment = message->figures[FIGURE_REQUEST];
    struct rounded device_free = message->figures[FIGURE_DEVICE_FREE];
    uint64_t shortfall = driver_shortfall(most(segment), least(device_free));

    /* The driver's own reserve counts only from where it has the segment's size free. */
    bool may_be_level = most(device_free) >= least(segment) && least(device_free) < most(segment);
    return MAX(shortfall, may_be_level ? driver_shortfall(most(segment), most(segment)) : 1);
}

static enum message_cause cause_of_full(const struct message_verdict *verdict)
{
    if (verdict->others_matter &&
        verdict->use.other_processes.bytes >= verdict->use.non_pytorch.bytes)
        return BECAUSE_OTHER_PROCESSES;
    if (verdict->non_pytorch_matters)
        return BECAUSE_NON_PYTORCH;
    return verdict->outside_matters ? BECAUSE_OUTSIDE : BECAUSE_FULL;
}

static enum message_cause cause_of_unusable(const struct oom_message *message,
                                            const struct device_use *use)
{
    const struct rounded *figures = message->figures;
    struct rounded inactive = minus(use->reserved, figures[FIGURE_ACTIVE]);
    if (most(inactive) + most(figures[FIGURE_DEVICE_FREE]) < least_request(message))
        return BECAUSE_RECORD_STREAM;

    bool needs_pools = least(use->unallocated) < ample_cache(message);
    return needs_pools && private_free(message).bytes > use->unallocated.bytes ? BECAUSE_POOLS
                                                                               : BECAUSE_UNUSABLE;
}

static enum message_cause find_cause(const struct oom_message *message,
                                     const struct message_verdict *verdict)
{
    const struct device_use *use = &verdict->use;
    struct rounded request = message->figures[FIGURE_REQUEST];
    struct rounded device_free = message->figures[FIGURE_DEVICE_FREE];
    if (message->kind == MESSAGE_EXABYTE ||
        least_request(message) > most(message->figures[FIGURE_CAPACITY]))
        return BECAUSE_TOO_LARGE;
    if (!request.is_known || message->kind == MESSAGE_HOST)
        return BECAUSE_UNKNOWN;

    bool has_room = driver_had_room(message);
    if (has_room && verdict->exceeds_allowed)
        return BECAUSE_FRACTION;
    if (has_room)
        return message->kind == MESSAGE_ALLOCATOR ? BECAUSE_LIMIT : BECAUSE_UNKNOWN;

    if (most_free(message, use) < least_request(message))
        return cause_of_full(verdict);
    if (!device_free.is_known || !use->unallocated.is_known)
        return BECAUSE_UNKNOWN;
    if (!driver_may_have_had_room(message) &&
        least(plus(use->unallocated, private_free(message))) >= ample_cache(message))
        return cause_of_unusable(message, use);
    return BECAUSE_TOO_CLOSE;
}

static unsigned possible_verdicts(const struct oom_message *message,
                                  const struct message_verdict *verdict)
{
    if (verdict->verdict == VERDICT_FRAGMENTED || verdict->verdict == VERDICT_PRIVATE_POOL)
        return UNUSABLE_VERDICTS;
    if (verdict->verdict != VERDICT_UNKNOWN)
        return BIT(verdict->verdict);
    if (message->kind >= MESSAGE_DRIVER)
        return 0;
    return BIT(VERDICT_FULL) | UNUSABLE_VERDICTS |
           (driver_may_have_had_room(message) ? BIT(VERDICT_EXTERNAL_LIMIT) : 0);
}

/** Whether memory is a large part of the device, and would have made room for the request. */
static bool matters(const struct oom_message *message, struct rounded shortfall,
                    struct rounded held, uint64_t usual)
{
    uint64_t large = MAX(message->figures[FIGURE_CAPACITY].bytes / LARGE_SHARE, usual);
    return message->figures[FIGURE_DEVICE_FREE].is_known && least(held) > large &&
           least(held) >= shortfall.bytes;
}

struct message_verdict judge_message(const struct oom_message *message)
{
    static const enum verdict VERDICTS[] = {MESSAGE_CAUSES(AS_VERDICT)};
    const struct rounded *figures = message->figures;
    struct device_use use = find_use(message);
    struct rounded shortfall = minus(figures[FIGURE_REQUEST], figures[FIGURE_DEVICE_FREE]);
    struct rounded counted = message->kind == MESSAGE_ASYNC ? use.allocated : use.reserved;
    struct rounded wanted = plus(counted, figures[FIGURE_REQUEST]),
                   allowed = figures[FIGURE_ALLOWED];

    struct message_verdict verdict = {
        .use = use,
        .shortfall = shortfall,
        .exceeds_allowed = wanted.is_known && allowed.is_known && most(wanted) > least(allowed) &&
                           allowed.bytes < figures[FIGURE_CAPACITY].bytes,
        .others_matter = matters(message, shortfall, use.other_processes, 0),
        .non_pytorch_matters = matters(message, shortfall, use.non_pytorch, LARGEST_CONTEXT),
        .outside_matters = matters(message, shortfall, use.outside, LARGEST_CONTEXT),
        .is_nearly_full = most(minus(use.reserved, use.allocated)) < least(use.reserved) / 100 * 3,
    };
    verdict.cause = find_cause(message, &verdict);
    verdict.verdict = VERDICTS[verdict.cause];
    verdict.possible = possible_verdicts(message, &verdict);
    return verdict;
}
