#include "commands/allocations/table.h"

#include "write/table/figures.h"

/** Which columns are worth showing to people. */
struct shape {
    bool has_devices, has_streams, has_events, has_frees, has_times, has_categories, has_vias;
    bool has_steps, has_phases, has_annotations, has_labels;
};

static struct shape shape_of(const struct allocation_list *list)
{
    struct shape shape = {0};
    const struct allocation_row *first = list->rows.items;
    for (size_t i = 0; i < list->rows.count; i++) {
        const struct allocation_row *row = first + i;
        shape.has_devices |= row->replay != first->replay;
        shape.has_streams |= row->allocation->stream != first->allocation->stream;
        shape.has_events |= row_is_made_in_log(row);
        shape.has_frees |= row_is_freed_in_log(row);
        shape.has_times |= row->replay->has_times;
        shape.has_categories |= row->allocation->category != CATEGORY_UNKNOWN;
        shape.has_vias |= row->via != NO_INDEX;
        shape.has_steps |= allocation_step(row->spans, row->allocation) != NO_INDEX;
        shape.has_phases |= row->allocation->phase != PHASE_UNKNOWN;
        shape.has_annotations |= allocation_annotation(row->spans, row->allocation).length > 0;
        shape.has_labels |= allocation_label(row->spans, row->allocation).length > 0;
    }
    return shape;
}

static const char *name_if(bool is_shown, const char *name)
{
    return is_shown ? name : NULL;
}

/** For CSV, which has no lists: the frames, innermost first, with semicolons between them. */
static struct error *join_frames(struct stack_text stack, struct buffer *buffer, struct cell *ret)
{
    buffer_truncate(buffer, 0);
    for (size_t i = 0; i < stack.depth; i++) {
        buffer_add_text(buffer, i ? ";" : "");
        buffer_add(buffer, stack.frames[i]);
    }
    *ret = (struct cell){.kind = CELL_TEXT};
    return buffer_finish(buffer, &ret->text);
}

enum column_id {
    COLUMN_SHOWN_PINNED,
    COLUMN_SHOWN_SIZE,
    COLUMN_ADDRESS,
    COLUMN_SIZE,
    COLUMN_REQUESTED,
    COLUMN_DEVICE,
    COLUMN_STREAM,
    COLUMN_POOL,
    COLUMN_OFFSET,
    COLUMN_PINNED,
    COLUMN_SEGMENT,
    COLUMN_SEGMENT_SIZE,
    COLUMN_EVENT,
    COLUMN_FREED_EVENT,
    COLUMN_TIME,
    COLUMN_FREED_TIME,
    COLUMN_LIFETIME,
    COLUMN_SHOWN_STEP,
    COLUMN_CATEGORY,
    COLUMN_SHOWN_PHASE,
    COLUMN_SITE,
    COLUMN_VIA,
    COLUMN_FREED_SITE,
    COLUMN_SEGMENT_SITE,
    COLUMN_STEP,
    COLUMN_PHASE,
    COLUMN_ANNOTATION,
    COLUMN_LABEL,
    COLUMN_STACK,
    COLUMN_FREED_STACK,
    COLUMN_SEGMENT_STACK,
    COLUMN_COUNT,
};

static void set_life_cells(const struct allocation_row *row, bool is_for_people, struct cell *cells)
{
    const struct replay *replay = row->replay;
    int32_t born = row->allocation->born, released = row->allocation->released;
    if (row_is_made_in_log(row)) {
        cells[COLUMN_EVENT] = INDEX_CELL(born);
        cells[COLUMN_TIME] = time_cell(replay, born);
    }
    if (row_is_freed_in_log(row)) {
        cells[COLUMN_FREED_EVENT] = INDEX_CELL(released);
        cells[COLUMN_FREED_TIME] = time_cell(replay, released);
    } else if (is_for_people && released == NEVER) {
        cells[COLUMN_FREED_EVENT] = TEXT_CELL("no");
    }
    if (row_is_made_in_log(row) && row_is_freed_in_log(row) && replay->has_times)
        cells[COLUMN_LIFETIME] =
            SECONDS_CELL(MAX(replay_seconds(replay, released) - replay_seconds(replay, born), 0.0));
}

static struct cell text_or_no_cell(struct slice text)
{
    return text.length ? (struct cell){.kind = CELL_TEXT, .text = text} : NO_CELL;
}

static void set_span_cells(const struct allocation_row *row, struct cell *cells)
{
    uint32_t step = allocation_step(row->spans, row->allocation);
    if (step != NO_INDEX)
        cells[COLUMN_SHOWN_STEP] = cells[COLUMN_STEP] = INDEX_CELL((int32_t)step);
    if (row->allocation->phase != PHASE_UNKNOWN)
        cells[COLUMN_SHOWN_PHASE] = cells[COLUMN_PHASE] =
            TEXT_CELL(phase_name(row->allocation->phase));
    cells[COLUMN_ANNOTATION] = text_or_no_cell(allocation_annotation(row->spans, row->allocation));
    cells[COLUMN_LABEL] = text_or_no_cell(allocation_label(row->spans, row->allocation));
}

static void set_cells(const struct allocations_result *result, size_t index, struct cell *cells)
{
    const struct allocation_row *row = &result->list.rows.items[index];
    const struct allocation *allocation = row->allocation;
    const struct owner_names *names = result->list.names;
    cells[COLUMN_ADDRESS] = address_cell(allocation->address);
    cells[COLUMN_SHOWN_SIZE] = cells[COLUMN_SIZE] = BYTES_CELL(row->size);
    cells[COLUMN_REQUESTED] = BYTES_CELL(allocation->requested);
    cells[COLUMN_DEVICE] = INDEX_CELL(row->replay->device);
    cells[COLUMN_STREAM] = HANDLE_CELL(allocation->stream);
    cells[COLUMN_OFFSET] = COUNT_CELL(result->place.address - allocation->address);
    cells[COLUMN_CATEGORY] = TEXT_CELL(category_name(allocation->category));
    cells[COLUMN_SITE] = site_cell(owner_text(names, row->site));
    cells[COLUMN_VIA] = site_cell(owner_text(names, row->via));
    cells[COLUMN_FREED_SITE] = site_cell(owner_text(names, row->freed_site));
    if (!row->segment || !result->stacks)
        return;

    cells[COLUMN_SHOWN_PINNED] = cells[COLUMN_PINNED] = BYTES_CELL(row->pinned);
    cells[COLUMN_SEGMENT] = ADDRESS_CELL(row->segment->address.bits);
    cells[COLUMN_SEGMENT_SIZE] = BYTES_CELL(segment_size(result->list.view.heap, row->segment));
    cells[COLUMN_SEGMENT_SITE] = site_cell(result->stacks[index].segment_site);
}

static struct error *write_row(struct report *report, const struct allocations_result *result,
                               size_t index)
{
    const struct allocation_row *row = &result->list.rows.items[index];
    struct number_text pool = pool_name(replay_pool(row->replay, row->allocation));
    struct cell cells[COLUMN_COUNT] = {[COLUMN_POOL] = TEXT_CELL(pool.text)};
    set_cells(result, index, cells);
    set_span_cells(row, cells);
    set_life_cells(row, report_is_for_people(report), cells);
    if (!result->stacks) {
        report_row(report, cells);
        return NULL;
    }

    const struct row_stacks *stacks = &result->stacks[index];
    CLEANUP(buffer_deinit) struct buffer made = {0}, freed = {0}, segment = {0};
    TRY(join_frames(stacks->made, &made, &cells[COLUMN_STACK]));
    TRY(join_frames(stacks->freed, &freed, &cells[COLUMN_FREED_STACK]));
    TRY(join_frames(stacks->segment, &segment, &cells[COLUMN_SEGMENT_STACK]));

    report_open_row(report, cells);
    report_stack_field(report, "stack", stacks->made);
    report_stack_field(report, "freed_stack", stacks->freed);
    if (row->segment)
        report_stack_field(report, "segment_stack", stacks->segment);
    report_close(report);
    return NULL;
}

struct error *report_allocations(struct report *report, const struct allocations_result *result)
{
    struct shape shape = report_is_for_people(report) ? shape_of(&result->list) : (struct shape){0};
    bool is_pins = result->kind == LIST_PINS, is_address = result->kind == LIST_ADDRESS;
    bool has_joined_stacks = result->stacks && report->format == REPORT_CSV;
    bool has_frees = shape.has_frees && !is_pins;
    const struct column columns[COLUMN_COUNT] = {
        [COLUMN_SHOWN_PINNED] = {NULL, name_if(is_pins, "pins"), false},
        [COLUMN_SHOWN_SIZE] = {NULL, "size", false},
        [COLUMN_ADDRESS] = {"address", "address", false},
        [COLUMN_SIZE] = {.key = "size"},
        [COLUMN_REQUESTED] = {.key = "requested_size"},
        [COLUMN_DEVICE] = {"device", name_if(shape.has_devices, "device"), false},
        [COLUMN_STREAM] = {"stream", name_if(shape.has_streams, "stream"), false},
        [COLUMN_POOL] = {.key = "pool"},
        [COLUMN_OFFSET] = {name_if(is_address, "offset"), name_if(is_address, "offset"), false},
        [COLUMN_PINNED] = {.key = name_if(is_pins, "pinned")},
        [COLUMN_SEGMENT] = {.key = name_if(is_pins, "segment")},
        [COLUMN_SEGMENT_SIZE] = {name_if(is_pins, "segment_size"), name_if(is_pins, "segment"),
                                 false},
        [COLUMN_EVENT] = {"event", name_if(shape.has_events, "event"), false},
        [COLUMN_FREED_EVENT] = {"freed_event", name_if(has_frees, "freed"), false},
        [COLUMN_TIME] = {.key = "time"},
        [COLUMN_FREED_TIME] = {.key = "freed_time"},
        [COLUMN_LIFETIME] = {"lifetime", name_if(has_frees && shape.has_times, "lifetime"), false},
        [COLUMN_SHOWN_STEP] = {NULL, name_if(shape.has_steps, "step"), false},
        [COLUMN_SHOWN_PHASE] = {NULL, name_if(shape.has_phases, "phase"), true},
        [COLUMN_CATEGORY] = {"category", name_if(shape.has_categories, "category"), true},
        [COLUMN_SITE] = {"site", "made at", true},
        [COLUMN_VIA] = {"via", name_if(shape.has_vias, "via"), true},
        [COLUMN_FREED_SITE] = {"freed_site", name_if(has_frees, "freed at"), true},
        [COLUMN_SEGMENT_SITE] = {name_if(is_pins, "segment_site"),
                                 name_if(is_pins, "segment made at"), true},
        [COLUMN_STEP] = {.key = "step"},
        [COLUMN_PHASE] = {.key = "phase"},
        [COLUMN_ANNOTATION] = {"annotation", name_if(shape.has_annotations, "annotation"), true},
        [COLUMN_LABEL] = {"label", name_if(shape.has_labels, "label"), true},
        [COLUMN_STACK] = {.key = name_if(has_joined_stacks, "stack")},
        [COLUMN_FREED_STACK] = {.key = name_if(has_joined_stacks, "freed_stack")},
        [COLUMN_SEGMENT_STACK] = {.key = name_if(has_joined_stacks && is_pins, "segment_stack")},
    };

    report_table(report, (struct table){"rows", true, COLUMNS_OF(columns)});
    for (size_t i = 0; i < result->list.rows.count && !report->out->failure; i++)
        TRY(write_row(report, result, i));
    report_end_table(report);
    return NULL;
}
