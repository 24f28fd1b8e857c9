/* What is at an address, and next to it. */
#include "commands/allocations/table.h"
#include "write/table/figures.h"

static const char *state_of(const struct allocations_result *result)
{
    static const char *const NAMES[] = {[BLOCK_ALLOCATED] = "allocated",
                                        [BLOCK_PENDING_FREE] = "pending_free",
                                        [BLOCK_INACTIVE] = "free",
                                        [BLOCK_OTHER] = "allocated"};
    if (result->place.block)
        return NAMES[result->place.block->state];
    return result->has_layout ? "unreserved" : "unknown";
}

static void say_live_block(struct report *report, const struct allocations_result *result)
{
    const struct address_place *place = &result->place;
    uint64_t offset = place->address - place->block->address;
    uint64_t requested = place->holder.allocation->requested;

    char past_end[160] = "";
    if (offset >= requested)
        snprintf(past_end, sizeof(past_end),
                 " That is past the end of the tensor, which has %s byte%s.",
                 count_format(requested).text, plural(requested));
    report_say(report, "At %s, %s is %s byte%s into a block of %s, which is %s.%s",
               view_moment(&result->list.view), address_format(place->address).text,
               count_format(offset).text, plural(offset), size_format(place->block->size).text,
               place->block->state == BLOCK_PENDING_FREE
                   ? "freed, but still in use on another stream"
                   : "live",
               past_end);
}

static void say_place(struct report *report, const struct allocations_result *result)
{
    const struct address_place *place = &result->place;
    const char *moment = view_moment(&result->list.view);
    struct number_text address = address_format(place->address);

    if (place->holder.allocation)
        say_live_block(report, result);
    else if (place->block)
        report_say(report, "At %s, %s is in a free block of %s, so no tensor has it.", moment,
                   address.text, size_format(place->block->size).text);
    else if (result->has_layout)
        report_say(report, "At %s, %s is in none of the allocator's segments.", moment,
                   address.text);
    else
        report_say(report, "At %s, %s is in no live block.", moment, address.text);
}

/** The fields have no object of their own, as pandas cannot read one beside the list of rows. */
static void write_neighbour(struct report *report, const struct allocations_result *result,
                            const struct allocation_row *row, const char *side)
{
    static const char *const KEYS[] = {NULL, "distance", "size", "address", "site"};
    struct cell cells[COUNT_OF(KEYS)] = {TEXT_CELL(side)};
    if (row->allocation) {
        cells[1] = BYTES_CELL(distance_to_tensor(row, result->place.address));
        cells[2] = BYTES_CELL(row->size);
        cells[3] = ADDRESS_CELL(row->allocation->address);
        cells[4] = site_cell(owner_text(result->list.names, row->site));
        report_row(report, cells);
    }

    for (size_t i = 1; i < COUNT_OF(KEYS); i++) {
        char key[32];
        snprintf(key, sizeof(key), "%s_%s", side, KEYS[i]);
        report_field(report, key, cells[i]);
    }
}

void report_address_place(struct report *report, const struct allocations_result *result)
{
    static const struct column COLUMNS[] = {{NULL, "nearest", true},
                                            {NULL, "distance", false},
                                            {NULL, "size", false},
                                            {NULL, "address", false},
                                            {NULL, "made at", true}};

    say_place(report, result);
    report_field(report, "address", ADDRESS_CELL(result->place.address));
    report_field(report, "state", TEXT_CELL(state_of(result)));
    report_table(report, (struct table){COLUMNS_OF(COLUMNS)});
    write_neighbour(report, result, &result->place.below, "below");
    write_neighbour(report, result, &result->place.above, "above");
    report_end_table(report);
}
