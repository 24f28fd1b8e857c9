/* allocations: single blocks, with where each was made and freed. */
#include "commands/allocations/table.h"
#include "commands/commands.h"
#include "write/table/figures.h"

enum {
    DEFAULT_ROWS = 20,
    SHOWN_STACKS = 3, /* For people, unless -n asks for a number. */
};

static void allocations_result_deinit(struct allocations_result *result)
{
    allocation_list_deinit(&result->list);
    free(result->stacks);
    arena_deinit(&result->arena);
}

static enum list_kind kind_of(const struct options *options)
{
    const struct query *query = &options->query;
    if (options->has_address)
        return LIST_ADDRESS;
    if (options->lists_pins)
        return LIST_PINS;
    return options->lists_all || query->has_from || query->has_to ? LIST_LOG : LIST_LIVE;
}

static struct error *copy_known_stack(struct stack_texts *texts, uint32_t stack,
                                      struct arena *arena, struct stack_text *ret)
{
    return stack == EMPTY_STACK ? NULL : copy_stack_text(texts, stack, arena, ret);
}

static struct error *find_stacks(struct analysis *analysis, struct allocations_result *result)
{
    struct owner_names *names;
    CLEANUP(stack_texts_deinit) struct stack_texts texts = {0};
    TRY(analysis_names(analysis, BY_SITE, &names));
    TRY(stack_texts_init(&texts, analysis, analysis->query.stacks.frames));
    TRY(ALLOCATE(&result->stacks, result->list.rows.count));

    for (size_t i = 0; i < result->list.rows.count; i++) {
        const struct allocation_row *row = &result->list.rows.items[i];
        struct row_stacks *stacks = &result->stacks[i];
        uint32_t segment_stack = row->segment ? row->segment->stack : EMPTY_STACK;
        TRY(copy_known_stack(&texts, row->allocation->stack, &result->arena, &stacks->made));
        TRY(copy_known_stack(&texts, row->allocation->freed_stack, &result->arena, &stacks->freed));
        TRY(copy_known_stack(&texts, segment_stack, &result->arena, &stacks->segment));
        TRY(site_text(names, segment_stack, &stacks->segment_site));
    }
    return NULL;
}

static struct error *find_rows(struct analysis *analysis, struct allocations_result *result)
{
    struct allocation_list *list = &result->list;
    if (result->kind == LIST_LOG)
        return list_logged_allocations(analysis, list);
    if (result->kind == LIST_ADDRESS) {
        TRY(list_allocations_at(analysis, &result->place, list));
        return find_stacks(analysis, result);
    }

    TRY(result->kind == LIST_PINS ? list_pinning_allocations(analysis, list)
                                  : list_live_allocations(analysis, list));
    TRY(selection_note_merged_devices(&list->view.selection, list->view.heap,
                                      "pick one with --device N", analysis->notes));
    return result->kind == LIST_PINS ? find_stacks(analysis, result) : NULL;
}

/** NULL if the rows can be of several. */
static const int32_t *device_of(const struct allocations_result *result)
{
    return result->kind == LIST_LOG ? &result->list.range.device->replay.device
                                    : selection_device(&result->list.view.selection);
}

static void say_total(struct report *report, const struct allocations_result *result)
{
    const struct allocation_list *list = &result->list;
    const char *moment = view_moment(&list->view);
    struct number_text bytes = size_format(list->bytes), count = count_format(list->count);
    char device[80] = "";
    if (device_of(result))
        snprintf(device, sizeof(device), ", on %s", device_name(*device_of(result)).text);

    if (result->kind == LIST_ADDRESS && list->count)
        report_say(report, "%s allocation%s held that address%s:", count.text, plural(list->count),
                   list->rows.count > 1 ? ", listed in order of time" : "");
    else if (result->kind == LIST_ADDRESS)
        report_say(report, "No allocation in the file held that address.");
    else if (result->kind == LIST_PINS && list->count)
        report_say(
            report,
            "At %s%s, %s of free memory cannot go back to the driver, because of %s live block%s.",
            moment, device, bytes.text, count.text, plural(list->count));
    else if (result->kind == LIST_PINS)
        report_say(report, "At %s%s, no live block keeps free memory from the driver.", moment,
                   device);
    else if (result->kind == LIST_LOG)
        report_say(report, "%s in %s allocation%s over events %d to %d%s.", bytes.text, count.text,
                   plural(list->count), (int)MAX(list->range.from, 0), (int)MAX(list->range.to, 0),
                   device);
    else
        report_say(report, "%s in %s allocation%s at %s%s.", bytes.text, count.text,
                   plural(list->count), moment, device);
}

static void say_limits(struct report *report, const struct options *options,
                       const struct allocations_result *result)
{
    const struct allocation_list *list = &result->list;
    const struct query *query = &options->query;
    const char *which = result->kind == LIST_ADDRESS ? "last" : "largest";
    if (list->rows.count < list->count && list->rows.count == 1)
        report_say(report, "This is the %s; -n shows more.", which);
    else if (list->rows.count < list->count)
        report_say(report, "These are the %s %s; -n shows more.", which,
                   count_format(list->rows.count).text);
    if (!list->count &&
        (options->min_size || query->selection.has_stream ||
         !patterns_are_empty(&query->stacks.focus) || !patterns_are_empty(&query->stacks.ignore)))
        report_say(report,
                   "That is with the filters; check --min-size, --stream, --focus and --ignore.");
    if (list->view.is_end_of_log && result->kind != LIST_ADDRESS)
        report_say(report, END_OF_LOG_HINT);
}

static void say_stack(struct report *report, const char *verb, struct stack_text stack)
{
    if (!stack.depth)
        return;
    report_say(report, "%s, innermost first:", verb);
    report_stack_items(report, stack);
}

/** The last come first, as they are the most likely to be at fault. */
static void write_stacks_at_address(struct report *report, const struct allocations_result *result,
                                    size_t most)
{
    for (size_t i = result->list.rows.count; i-- > 0 && most; most--) {
        const struct allocation_row *row = &result->list.rows.items[i];
        const struct allocation *allocation = row->allocation;
        char made[64] = "outside the log", freed[64] = "";
        if (row_is_made_in_log(row))
            snprintf(made, sizeof(made), "at event %d", (int)allocation->born);
        if (row_is_freed_in_log(row))
            snprintf(freed, sizeof(freed), " and freed at event %d", (int)allocation->released);

        report_heading(report, "%s, made %s%s", size_format(row->size).text, made, freed);
        say_stack(report, "Where it was made", result->stacks[i].made);
        say_stack(report, "Where it was freed", result->stacks[i].freed);
        if (!result->stacks[i].made.depth && !result->stacks[i].freed.depth)
            report_say(report, "The file has no stack for it.");
    }
}

static bool is_first_of_segment(const struct allocation_row *rows, size_t index)
{
    for (size_t i = 0; i < index; i++) {
        if (rows[i].segment == rows[index].segment)
            return false;
    }
    return true;
}

static void write_segment_stacks(struct report *report, const struct allocations_result *result,
                                 size_t most)
{
    const struct allocation_row *rows = result->list.rows.items;
    size_t shown = 0;
    for (size_t i = 0; i < result->list.rows.count && shown < most; i++) {
        const struct segment *segment = rows[i].segment;
        if (!result->stacks[i].segment.depth || !is_first_of_segment(rows, i))
            continue;

        shown++;
        report_heading(report, "The segment of %s at %s",
                       size_format(segment_size(result->list.view.heap, segment)).text,
                       address_format(segment->address.bits).text);
        say_stack(report,
                  segment->is_expandable ? "A request that made it grow"
                                         : "The request that made it",
                  result->stacks[i].segment);
    }
    if (result->list.rows.count && !shown)
        report_say(report, "The file has no stack for the requests that made these segments.");
}

/** pandas cannot read a second list beside the rows, so in JSON the notes are one string. */
static struct error *write_notes(struct report *report, const struct warnings *warnings)
{
    if (report->format != REPORT_JSON) {
        report_notes(report, warnings);
        return NULL;
    }

    CLEANUP(buffer_deinit) struct buffer lines = {0};
    for (size_t i = 0; i < warnings->list.count; i++) {
        char message[ERROR_MESSAGE_SIZE];
        error_describe(warnings->list.items[i], message);
        buffer_format(&lines, "%s%s", i ? "\n" : "", message);
    }

    struct slice text;
    TRY(buffer_finish(&lines, &text));
    report_field(report, "note", text.length ? TEXT_CELL(text.data) : NO_CELL);
    return NULL;
}

static struct error *write_result(struct command_context *context,
                                  const struct allocations_result *result)
{
    CLEANUP(report_deinit) struct report report = begin_report(context);
    report_field(&report, "device", device_of(result) ? INDEX_CELL(*device_of(result)) : NO_CELL);
    report_field(&report, "count", COUNT_CELL(result->list.count));
    report_field(&report, "total", BYTES_CELL(result->list.bytes));
    if (result->kind == LIST_ADDRESS)
        report_address_place(&report, result);

    say_total(&report, result);
    TRY(report_allocations(&report, result));
    say_limits(&report, context->options, result);

    size_t most_stacks =
        report_is_for_people(&report) ? rows_wanted(context->options, SHOWN_STACKS) : 0;
    if (result->kind == LIST_ADDRESS)
        write_stacks_at_address(&report, result, most_stacks);
    if (result->kind == LIST_PINS)
        write_segment_stacks(&report, result, most_stacks);
    TRY(write_notes(&report, &context->warnings));
    return report_end(&report);
}

struct error *run_allocations(struct command_context *context)
{
    const struct options *options = context->options;
    if (options->query.selection.states & BIT(BLOCK_INACTIVE))
        return error_advise(error_create(ERROR_USAGE, "an inactive block is no allocation"),
                            "to see the free blocks, run memviz stats --map");
    TRY(analyse_only_file(context, READ_HISTORY));

    bool is_for_people = format_is_for_people(context_report_format(context));
    CLEANUP(allocations_result_deinit)
    struct allocations_result result = {
        kind_of(options), snapshot_has_layout(&context->snapshot),
        .list = {.min_size = options->min_size,
                 .most = rows_wanted(options, is_for_people ? DEFAULT_ROWS : SIZE_MAX)},
        .place.address = options->address};
    TRY(find_rows(&context->analysis, &result));
    return write_result(context, &result);
}
