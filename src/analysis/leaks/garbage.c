#include "analysis/leaks/garbage.h"

#include "analysis/leaks/periods.h"
#include "analysis/ranking.h"

enum {
    SMALLEST_PILE = 1 << 20
};

/** What one site loses in one burst of frees. */
struct pile {
    int32_t burst; /* Its first event, plus one. */
    uint64_t bytes, count;
    uint32_t first_step, last_step;
    bool has_middle; /* Some block is of a step in between. */
    const struct allocation *oldest;
};

struct site_piles {
    struct pile present, largest;
};

struct pile_finder {
    const struct spans *spans;
    struct owner_names *names;
    VEC(struct site_piles) of_site;
    uint32_t *live_counts; /* By stack. */
};

static void pile_finder_deinit(struct pile_finder *finder)
{
    VEC_DEINIT(&finder->of_site);
    free(finder->live_counts);
}

static bool is_by_collector(const struct spans *spans, const struct allocation *allocation)
{
    return has_cue(&spans->cues->of[allocation->freed_stack], CUE_COLLECTOR);
}

/** What goes when its loop ends was kept as that loop's result. */
static bool loop_goes_on(const struct spans *spans, uint32_t made_step, int32_t event)
{
    uint32_t step = span_at(&spans->step_spans, event);
    return step != NO_INDEX && step + 1 < spans->steps.count &&
           spans->steps.items[step].loop == spans->steps.items[made_step].loop &&
           spans->steps.items[step + 1].loop == spans->steps.items[step].loop;
}

/** The step that made it, or NO_INDEX if it cannot be garbage. */
static uint32_t step_of_garbage(const struct spans *spans, const struct allocation *allocation)
{
    if (allocation->category == CATEGORY_KV_CACHE || allocation->stack == EMPTY_STACK)
        return NO_INDEX;
    uint32_t step = allocation_step(spans, allocation);
    if (step == NO_INDEX)
        return NO_INDEX;
    return is_by_collector(spans, allocation) || loop_goes_on(spans, step, allocation->released)
               ? step
               : NO_INDEX;
}

/** Whether most steps added to it, up to the one that frees it. */
static bool has_piled_up(const struct spans *spans, const struct pile *pile)
{
    return pile->has_middle && 2 * pile->count > pile->last_step - pile->first_step &&
           pile->last_step + 2 >= span_from(&spans->step_spans, pile->burst - 1);
}

static struct error *add_to_pile(struct pile_finder *finder, int32_t burst,
                                 const struct allocation *allocation)
{
    uint32_t step = step_of_garbage(finder->spans, allocation);
    if (step == NO_INDEX)
        return NULL;

    struct owner_name owner;
    TRY(name_owner(finder->names, owner_of_allocation(finder->spans->replay, allocation), &owner));
    if (!owner.is_selected)
        return NULL;
    while (finder->of_site.count <= owner.name)
        TRY(VEC_PUSH(&finder->of_site, (struct site_piles){0}));

    struct site_piles *piles = &finder->of_site.items[owner.name];
    struct pile *pile = &piles->present;
    if (pile->burst != burst + 1)
        *pile = (struct pile){burst + 1, 0, 0, step, step, false, allocation};
    pile->bytes += allocation->size;
    pile->count++;
    pile->oldest = step < pile->first_step ? allocation : pile->oldest;
    pile->has_middle |=
        pile->first_step != pile->last_step && step != pile->first_step && step != pile->last_step;
    pile->first_step = MIN(pile->first_step, step);
    pile->last_step = MAX(pile->last_step, step);

    if (has_piled_up(finder->spans, pile) && pile->count > finder->live_counts[allocation->stack] &&
        pile->bytes > piles->largest.bytes)
        piles->largest = *pile;
    return NULL;
}

static struct error *find_piles(struct pile_finder *finder)
{
    const struct replay *replay = finder->spans->replay;
    int32_t burst = 0;
    for (int32_t event = 0; event < replay->event_count; event++) {
        uint32_t index = replay->allocation_of_event[event];
        const struct allocation *allocation =
            index == NO_INDEX ? NULL : &replay->allocations.items[index];
        if (!allocation || !allocation->is_logged)
            continue;
        if (allocation->born == event) {
            finder->live_counts[allocation->stack]++;
            burst = event + 1;
        } else if (allocation->released == event) {
            finder->live_counts[allocation->stack]--;
            TRY(add_to_pile(finder, burst, allocation));
        }
    }
    return NULL;
}

static struct error *add_garbage(struct pile_finder *finder, uint32_t site, struct arena *arena,
                                 struct garbage_list *ret)
{
    struct pile pile = finder->of_site.items[site].largest;
    struct garbage garbage = {finder->spans->replay->device, .freed_event = pile.oldest->released,
                              .steps = pile.last_step - pile.first_step + 1,
                              .is_by_collector = is_by_collector(finder->spans, pile.oldest)};
    TRY(site_from_name(finder->names, site, arena, &garbage.site));
    garbage.site.bytes = pile.bytes;
    garbage.site.count = pile.count;
    TRY(site_text(finder->names, pile.oldest->freed_stack, &garbage.freed_site));
    TRY(arena_copy_text(arena, garbage.freed_site, &garbage.freed_site));
    return VEC_PUSH(&ret->list, garbage);
}

static int compare_garbage(const void *left, const void *right)
{
    const struct garbage *a = left, *b = right;
    if (a->site.bytes != b->site.bytes)
        return COMPARE(b->site.bytes, a->site.bytes);
    return a->device != b->device ? COMPARE(a->device, b->device)
                                  : slice_compare(a->site.name, b->site.name);
}

struct error *find_garbage(struct analysis *analysis, const struct spans *spans,
                           struct arena *arena, struct garbage_list *ret)
{
    if (spans->steps.count < FEWEST_STEPS)
        return NULL;

    CLEANUP(pile_finder_deinit) struct pile_finder finder = {.spans = spans};
    TRY(analysis_names(analysis, BY_SITE, &finder.names));
    TRY(ALLOCATE(&finder.live_counts, intern_count(&analysis->snapshot->stacks.stacks)));
    TRY(find_piles(&finder));
    for (uint32_t site = 0; site < finder.of_site.count; site++) {
        if (finder.of_site.items[site].largest.bytes >= SMALLEST_PILE)
            TRY(add_garbage(&finder, site, arena, ret));
    }
    VEC_SORT(&ret->list, compare_garbage);
    return NULL;
}
