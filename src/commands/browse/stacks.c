/* The page of one allocation or one event: its figures, and its stacks. */
#include "analysis/savings/layers.h"
#include "analysis/stack_texts.h"
#include "commands/browse/page.h"
#include "write/short_label.h"

struct stack_writer {
    const struct browser *browser;
    struct page_text *page;
    struct stack_texts texts;
};

static void stack_writer_deinit(struct stack_writer *writer)
{
    stack_texts_deinit(&writer->texts);
}

/** C++ loses its parameters. Any other name is whole, however many lines it takes. */
static struct error *write_frame(struct page_text *page, const char *lead, struct slice name)
{
    struct short_label shortened = short_label_of(name);
    return page_add(page, STYLE_PLAIN, lead,
                    slice_contains(name, "::") ? slice_of(shortened.text) : label_in_words(name));
}

/** The site is marked, as it is the line to look at. */
static struct error *write_stack(struct stack_writer *writer, uint32_t stack)
{
    if (stack == EMPTY_STACK)
        return page_add(writer->page, STYLE_MUTED, "  ", slice_of("The file has no stack for it."));

    struct owner_names *names;
    struct slice site;
    struct stack_text text;
    TRY(analysis_names(writer->browser->analysis, BY_SITE, &names));
    TRY(site_text(names, stack, &site));
    TRY(copy_stack_text(&writer->texts, stack, &writer->page->arena, &text));

    bool is_marked = false;
    for (size_t i = 0; i < text.depth; i++) {
        bool is_site = !is_marked && slice_compare(text.frames[i], site) == 0;
        is_marked = is_marked || is_site;
        TRY(write_frame(writer->page, is_site ? "› " : "  ", text.frames[i]));
    }
    return NULL;
}

static struct error *write_figures(struct page_text *page, const struct allocation_row *row)
{
    const struct allocation *allocation = row->allocation;
    CLEANUP(buffer_deinit) struct buffer line = {0};
    buffer_format(&line, "%s (%s bytes", size_format(row->size).text, count_format(row->size).text);
    if (allocation->requested != row->size)
        buffer_format(&line, ", %s requested", count_format(allocation->requested).text);
    buffer_add_text(&line, ")");
    if (allocation->address < INVENTED_ADDRESSES)
        buffer_format(&line, " at %s", address_format(allocation->address).text);
    if (allocation->category != CATEGORY_UNKNOWN)
        buffer_format(&line, ", %s", category_name(allocation->category));

    struct slice texts[] = {allocation_annotation(row->spans, allocation),
                            allocation_label(row->spans, allocation)};
    for (size_t i = 0; i < COUNT_OF(texts); i++) {
        if (texts[i].length)
            buffer_format(&line, ", %s %s", i ? "label" : "in", short_label_of(texts[i]).text);
    }

    struct slice text;
    TRY(buffer_finish(&line, &text));
    return page_add(page, STYLE_STRONG, "", text);
}

/** "event 5163, 1.2 s, step 3" */
static struct moment_text describe_with_step(const struct allocation_row *row, int32_t event)
{
    struct moment_text out = describe_event(row->replay, event);
    uint32_t step = span_at(&row->spans->step_spans, event);
    size_t used = strlen(out.text);
    if (step != NO_INDEX)
        snprintf(out.text + used, sizeof(out.text) - used, ", step %u", (unsigned)step);
    return out;
}

static struct error *write_made(struct stack_writer *writer, const struct allocation_row *row)
{
    const struct allocation *allocation = row->allocation;
    bool has_phase = allocation->phase != PHASE_UNKNOWN;
    if (row_is_made_in_log(row))
        TRY(page_format(writer->page, STYLE_STRONG, "Made at %s%s%s, innermost first:",
                        describe_with_step(row, allocation->born).text, has_phase ? ", phase " : "",
                        has_phase ? phase_name(allocation->phase) : ""));
    else
        TRY(page_format(writer->page, STYLE_STRONG, "Made outside the log:"));
    return write_stack(writer, allocation->stack);
}

static struct error *write_freed(struct stack_writer *writer, const struct allocation_row *row)
{
    const struct allocation *allocation = row->allocation;
    if (allocation->released == NEVER)
        return page_format(writer->page, STYLE_STRONG, "It is still live at the end.");
    if (!row_is_freed_in_log(row))
        return page_format(writer->page, STYLE_STRONG, "Freed outside the log.");

    char lifetime[80] = "";
    if (row_is_made_in_log(row) && row->replay->has_times)
        snprintf(lifetime, sizeof(lifetime), ", after %s",
                 duration_format(MAX(replay_seconds(row->replay, allocation->released) -
                                         replay_seconds(row->replay, allocation->born),
                                     0.0))
                     .text);
    TRY(page_format(writer->page, STYLE_STRONG, "Freed at %s%s:",
                    describe_with_step(row, allocation->released).text, lifetime));
    return write_stack(writer, allocation->freed_stack);
}

static struct error *write_allocation(struct stack_writer *writer, const struct allocation_row *row)
{
    TRY(write_figures(writer->page, row));
    if (row->segment)
        TRY(page_format(writer->page, STYLE_PLAIN,
                        "It keeps %s of free memory from the driver, in a segment of %s.",
                        browser_size(writer->browser, row->pinned).text,
                        browser_size(writer->browser, writer->browser->opened_segment_size).text));
    TRY(write_made(writer, row));
    TRY(write_freed(writer, row));
    if (!row->segment)
        return NULL;

    TRY(page_format(writer->page, STYLE_STRONG, "%s the segment at %s:",
                    row->segment->is_expandable ? "A request that grew" : "The request that made",
                    address_format(row->segment->address.bits).text));
    return write_stack(writer, row->segment->stack);
}

static struct error *write_failed_call(const struct browser *browser, struct page_text *page)
{
    struct layer_calls layers;
    TRY(find_layer_calls(browser->analysis, browser->device->spans, &browser->view, &page->arena,
                         &layers));
    if (!layers.failed_call)
        return NULL;
    return page_format(page, STYLE_STRONG, "It failed in call %s of the layers that %s calls.",
                       count_format(layers.failed_call).text, short_label_of(layers.line).text);
}

static struct error *write_oom(struct stack_writer *writer, const struct event *event)
{
    TRY(write_failed_call(writer->browser, writer->page));
    TRY(page_format(writer->page, STYLE_STRONG, "The failed request for %s, innermost first:",
                    browser_size(writer->browser, event->size).text));
    TRY(write_stack(writer, event->stack));
    return page_format(writer->page, STYLE_MUTED,
                       "memviz oom says why it failed, and what to try.");
}

static struct error *write_event(struct stack_writer *writer)
{
    const struct browser *browser = writer->browser;
    const struct replay *replay = &browser->device->replay;
    int32_t index = browser->axis->cursor;
    if (index == LOG_START || index == replay->event_count)
        return page_format(writer->page, STYLE_PLAIN, "There is no event at this end of the log.");

    uint32_t id = replay->allocation_of_event[index];
    if (id != NO_INDEX) {
        struct allocation_row row;
        TRY(find_allocation_row(browser->analysis, replay, &replay->allocations.items[id], &row));
        return write_allocation(writer, &row);
    }

    const struct event *event = &replay->events[index];
    if (event->action == ACTION_OOM)
        return write_oom(writer, event);
    TRY(page_format(writer->page, STYLE_STRONG, "The stack of this event, innermost first:"));
    return write_stack(writer, event->stack);
}

struct error *write_stacks(const struct browser *browser, struct page_text *page)
{
    CLEANUP(stack_writer_deinit) struct stack_writer writer = {browser, .page = page};
    TRY(stack_texts_init(&writer.texts, browser->analysis, browser->frames));
    return browser->page == PAGE_EVENT ? write_event(&writer)
                                       : write_allocation(&writer, &browser->opened);
}
