#include "analysis/allocations.h"

#include "analysis/heap_usage.h"

struct lister {
    struct analysis *analysis;
    struct owner_names *names;
    struct allocation_list *list;
};

static struct error *lister_init(struct lister *lister, struct analysis *analysis,
                                 struct allocation_list *list)
{
    *lister = (struct lister){analysis, NULL, list};
    TRY(analysis_replay(analysis));
    TRY(analysis_categorize(analysis));
    TRY(note_inferred_categories(analysis));
    TRY(note_unknown_frees(analysis));
    TRY(analysis_names(analysis, BY_SITE, &lister->names));
    list->names = lister->names;
    return NULL;
}

static struct analysed_device *find_device(const struct analysis *analysis, int32_t number)
{
    struct analysed_device *device = analysis->devices.items;
    while (device->replay.device != number)
        device++;
    return device;
}

/** `row` has its allocation and size. `ret` is whether the query selects it. */
static struct error *name_row(const struct lister *lister, struct owner owner,
                              struct allocation_row *row, bool *ret)
{
    struct owner_name name, freed;
    TRY(name_owner(lister->names, owner, &name));
    TRY(name_site(lister->names, row->allocation->freed_stack, &freed));
    row->spans = find_device(lister->analysis, owner.device)->spans;
    row->replay = row->spans->replay;
    row->site = name.name;
    row->via = owner.is_before_log ? NO_INDEX : name.via;
    row->freed_site = row->allocation->freed_stack == EMPTY_STACK ? NO_INDEX : freed.name;

    *ret = name.is_selected && row->size >= lister->list->min_size &&
           selection_has_stream(&lister->analysis->query.selection, owner.stream);
    return NULL;
}

static struct error *add_row(const struct lister *lister, struct owner owner,
                             struct allocation_row row)
{
    struct allocation_list *list = lister->list;
    bool is_selected;
    TRY(name_row(lister, owner, &row, &is_selected));
    if (!is_selected)
        return NULL;

    list->count++;
    list->bytes += MIN(row.segment ? row.pinned : row.size, UINT64_MAX - list->bytes);
    return VEC_PUSH(&list->rows, row);
}

static struct error *add_allocation(const struct lister *lister, const struct replay *replay,
                                    const struct allocation *allocation)
{
    return add_row(lister, owner_of_allocation(replay, allocation),
                   (struct allocation_row){.allocation = allocation, .size = allocation->size});
}

static struct allocation_row row_of_block(const struct heap *heap, const struct block *block)
{
    return (struct allocation_row){.allocation = block_allocation(heap, block),
                                   .size = block->size};
}

static int compare_in_log_order(const void *left, const void *right)
{
    const struct allocation_row *a = left, *b = right;
    if (a->replay != b->replay)
        return COMPARE(a->replay, b->replay);
    if (a->allocation->born != b->allocation->born)
        return COMPARE(a->allocation->born, b->allocation->born);
    return COMPARE(a->allocation, b->allocation);
}

static bool are_in_log_order(const struct allocation_list *list)
{
    for (size_t i = 1; i < list->rows.count; i++) {
        if (compare_in_log_order(&list->rows.items[i - 1], &list->rows.items[i]) > 0)
            return false;
    }
    return true;
}

static int compare_largest_first(const void *left, const void *right)
{
    const struct allocation_row *a = left, *b = right;
    if (a->pinned != b->pinned)
        return COMPARE(b->pinned, a->pinned);
    return a->size != b->size ? COMPARE(b->size, a->size) : compare_in_log_order(left, right);
}

static void keep_largest(struct allocation_list *list)
{
    VEC_SORT(&list->rows, compare_largest_first);
    list->rows.count = MIN(list->rows.count, list->most);
}

static struct error *add_live_rows(const struct lister *lister)
{
    struct allocation_list *list = lister->list;
    for (struct block_cursor cursor = {.view = &list->view}; next_block(&cursor);) {
        struct allocation_row row = row_of_block(list->view.heap, cursor.block);
        if (row.allocation)
            TRY(add_row(lister, owner_of_block(list->view.heap, cursor.segment, cursor.block),
                        row));
    }
    keep_largest(list);
    return NULL;
}

struct error *list_live_allocations(struct analysis *analysis, struct allocation_list *list)
{
    struct lister lister;
    TRY(lister_init(&lister, analysis, list));
    TRY(view_heap(analysis, &list->view));
    return add_live_rows(&lister);
}

static struct error *add_rows_in_range(const struct lister *lister, bool is_from_start)
{
    struct event_range range = lister->list->range;
    const struct replay *replay = &range.device->replay;
    int32_t last = range.to + (range.to + 1 == replay->event_count);
    for (size_t i = 0; i < replay->allocations.count; i++) {
        const struct allocation *allocation = &replay->allocations.items[i];
        if ((allocation->born == LOG_START) == is_from_start && allocation->born <= last &&
            allocation->released >= range.from)
            TRY(add_allocation(lister, replay, allocation));
    }
    return NULL;
}

struct error *list_logged_allocations(struct analysis *analysis, struct allocation_list *list)
{
    struct lister lister;
    TRY(lister_init(&lister, analysis, list));
    TRY(analysis_choose_range(analysis, &list->range));
    TRY(VEC_RESERVE(&list->rows, list->range.device->replay.allocations.count));

    /* Those from before the log go first, which usually spares the sort. */
    TRY(add_rows_in_range(&lister, true));
    TRY(add_rows_in_range(&lister, false));
    if (list->rows.count > list->most)
        keep_largest(list);
    else if (!are_in_log_order(list))
        VEC_SORT(&list->rows, compare_in_log_order);
    return NULL;
}

static struct error *add_pinning_rows(const struct lister *lister)
{
    struct allocation_list *list = lister->list;
    AUTO_FREE struct pins pins = {0};
    TRY(find_pins(&list->view, &pins));

    for (size_t i = 0; i < pins.list.count; i++) {
        const struct pin *pin = &pins.list.items[i];
        struct allocation_row row = row_of_block(list->view.heap, pin->block);
        row.segment = pin->segment;
        row.pinned = pin->bytes;
        TRY(add_row(lister, owner_of_block(list->view.heap, pin->segment, pin->block), row));
    }
    keep_largest(list);
    return NULL;
}

struct error *list_pinning_allocations(struct analysis *analysis, struct allocation_list *list)
{
    struct lister lister;
    TRY(require_layout(analysis->snapshot, "--pins"));
    TRY(lister_init(&lister, analysis, list));
    TRY(view_heap(analysis, &list->view));
    return add_pinning_rows(&lister);
}

struct error *list_allocations_of_view(struct analysis *analysis, bool lists_pins,
                                       struct allocation_list *list)
{
    struct lister lister = {analysis, NULL, list};
    TRY(analysis_categorize(analysis));
    TRY(analysis_names(analysis, BY_SITE, &lister.names));
    list->names = lister.names;
    return lists_pins ? add_pinning_rows(&lister) : add_live_rows(&lister);
}

struct error *find_allocation_row(struct analysis *analysis, const struct replay *replay,
                                  const struct allocation *allocation, struct allocation_row *ret)
{
    struct allocation_list list = {0};
    struct lister lister = {analysis, NULL, &list};
    bool is_selected;
    TRY(analysis_categorize(analysis));
    TRY(analysis_names(analysis, BY_SITE, &lister.names));
    *ret = (struct allocation_row){.allocation = allocation, .size = allocation->size};
    return name_row(&lister, owner_of_allocation(replay, allocation), ret, &is_selected);
}

static bool holds(uint64_t start, uint64_t size, uint64_t address)
{
    return start < INVENTED_ADDRESSES && address >= start && address - start < size;
}

/** Where a live block belongs in `place`, or NULL if another is nearer. */
static struct allocation_row *row_for_block(struct address_place *place, const struct block *block)
{
    if (holds(block->address, block->size, place->address))
        return &place->holder;

    bool is_below = block->address <= place->address;
    struct allocation_row *row = is_below ? &place->below : &place->above;
    bool is_nearer = !row->allocation || (block->address > row->allocation->address) == is_below;
    return is_nearer && block->address < INVENTED_ADDRESSES ? row : NULL;
}

/** The filters play no part: whatever lies next to the address may be to blame. */
static struct error *find_place(const struct lister *lister, struct heap_view view,
                                struct address_place *place)
{
    view.selection.has_stream = false;
    view.selection.states = ~0U;
    for (struct block_cursor cursor = {.view = &view}; next_block(&cursor);) {
        const struct block *block = cursor.block;
        bool is_live = block_allocation(view.heap, block);
        bool has_address = is_live || snapshot_has_layout(lister->analysis->snapshot);
        if (has_address && holds(block->address, block->size, place->address))
            place->block = block;

        struct allocation_row *row = is_live ? row_for_block(place, block) : NULL;
        bool is_selected;
        if (row) {
            *row = row_of_block(view.heap, block);
            TRY(name_row(lister, owner_of_block(view.heap, cursor.segment, block), row,
                         &is_selected));
        }
    }
    return NULL;
}

struct error *list_allocations_at(struct analysis *analysis, struct address_place *place,
                                  struct allocation_list *list)
{
    struct lister lister;
    TRY(lister_init(&lister, analysis, list));

    struct analysed_device *holding_device = NULL;
    for (size_t i = 0; i < analysis->devices.count; i++) {
        const struct replay *replay = &analysis->devices.items[i].replay;
        for (size_t j = 0; j < replay->allocations.count; j++) {
            const struct allocation *allocation = &replay->allocations.items[j];
            if (!holds(allocation->address, allocation->size, place->address))
                continue;
            holding_device = &analysis->devices.items[i];
            TRY(add_allocation(&lister, replay, allocation));
        }
    }

    VEC_SORT(&list->rows, compare_in_log_order);
    if (list->rows.count > list->most) {
        memmove(list->rows.items, list->rows.items + list->rows.count - list->most,
                list->most * sizeof(*list->rows.items));
        list->rows.count = list->most;
    }

    TRY(holding_device ? view_device_at_query(analysis, holding_device, &list->view)
                       : view_heap(analysis, &list->view));
    return find_place(&lister, list->view, place);
}

uint64_t distance_to_tensor(const struct allocation_row *row, uint64_t address)
{
    uint64_t start = row->allocation->address;
    return start > address ? start - address
                           : address - start - MIN(row->allocation->requested, row->size);
}
