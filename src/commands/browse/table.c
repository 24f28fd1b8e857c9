#include "commands/browse/table.h"

#include "write/bar.h"

const struct table_column *table_columns(enum pane pane)
{
    static const struct table_column TOP[] = {
        {FIELD_SIZE, 0, "bytes"},     {FIELD_SHARE, 50, "share"}, {FIELD_BAR, 76, ""},
        {FIELD_BLOCKS, 60, "blocks"}, {FIELD_OWNER, 0, NULL},     {FIELD_VIA, 100, "via"},
        {FIELD_COUNT, 0, NULL}};
    static const struct table_column ALLOCATIONS[] = {{FIELD_SIZE, 0, "size"},
                                                      {FIELD_ADDRESS, 130, "address"},
                                                      {FIELD_EVENT, 100, "event"},
                                                      {FIELD_FREED_EVENT, 100, "freed"},
                                                      {FIELD_CATEGORY, 76, "category"},
                                                      {FIELD_SITE, 0, "made at"},
                                                      {FIELD_VIA, 150, "via"},
                                                      {FIELD_FREED_SITE, 56, "freed at"},
                                                      {FIELD_COUNT, 0, NULL}};
    static const struct table_column PINS[] = {
        {FIELD_PINNED, 0, "pins"},       {FIELD_SIZE, 50, "size"},
        {FIELD_ADDRESS, 110, "address"}, {FIELD_SEGMENT_SIZE, 76, "segment"},
        {FIELD_EVENT, 80, "event"},      {FIELD_CATEGORY, 130, "category"},
        {FIELD_SITE, 0, "made at"},      {FIELD_SEGMENT_SITE, 66, "segment made at"},
        {FIELD_COUNT, 0, NULL}};
    return pane == PANE_TOP ? TOP : pane == PANE_PINS ? PINS : ALLOCATIONS;
}

static struct short_label cell_of(const char *text)
{
    struct short_label cell;
    snprintf(cell.text, sizeof(cell.text), "%s", text);
    return cell;
}

static struct error *bar_cell(double share, struct short_label *ret)
{
    CLEANUP(buffer_deinit) struct buffer buffer = {0};
    struct slice bar;
    add_bar(&buffer, share);
    TRY(buffer_finish(&buffer, &bar));
    *ret = cell_of(bar.data);
    return NULL;
}

static struct short_label site_cell(const struct browser *browser, const struct site *site,
                                    enum field field)
{
    switch (field) {
    case FIELD_SIZE:
        return cell_of(browser_size(browser, site->bytes).text);
    case FIELD_SHARE:
        return cell_of(percent_format(share_of(site->bytes, browser->sites.total), 1).text);
    case FIELD_BLOCKS:
        return cell_of(count_format(site->count).text);
    case FIELD_VIA:
        return site->via_count ? shortest_label_of(site->vias[0].name) : cell_of("");
    default:
        return short_label_of(site->name);
    }
}

/** Where it was freed, or why that is not known. */
static struct short_label freed_site_of(const struct owner_names *names,
                                        const struct allocation_row *row)
{
    if (row->freed_site != NO_INDEX)
        return shortest_label_of(owner_text(names, row->freed_site));
    return cell_of(row->allocation->released == NEVER ? "(not freed)" : "(no stack)");
}

static struct short_label event_cell(bool is_in_log, int32_t event)
{
    struct short_label cell = {""};
    if (is_in_log)
        snprintf(cell.text, sizeof(cell.text), "%d", (int)event);
    return cell;
}

static struct short_label allocation_cell(const struct browser *browser,
                                          const struct allocation_row *row, enum field field)
{
    const struct owner_names *names = browser->allocations.names;
    const struct allocation *allocation = row->allocation;
    switch (field) {
    case FIELD_SIZE:
        return cell_of(browser_size(browser, row->size).text);
    case FIELD_PINNED:
        return cell_of(browser_size(browser, row->pinned).text);
    case FIELD_SEGMENT_SIZE:
        return cell_of(browser_size(browser, segment_size(browser->view.heap, row->segment)).text);
    case FIELD_ADDRESS:
        return cell_of(allocation->address < INVENTED_ADDRESSES
                           ? address_format(allocation->address).text
                           : "");
    case FIELD_EVENT:
        return event_cell(row_is_made_in_log(row), allocation->born);
    case FIELD_FREED_EVENT:
        return event_cell(row_is_freed_in_log(row), allocation->released);
    case FIELD_CATEGORY:
        return cell_of(category_name(allocation->category));
    case FIELD_VIA:
        return shortest_label_of(owner_text(names, row->via));
    case FIELD_FREED_SITE:
        return freed_site_of(names, row);
    default:
        return shortest_label_of(owner_text(names, row->site));
    }
}

static struct error *segment_site_cell(struct analysis *analysis, const struct segment *segment,
                                       struct short_label *ret)
{
    struct owner_names *names;
    struct slice site;
    TRY(analysis_names(analysis, BY_SITE, &names));
    TRY(site_text(names, segment->stack, &site));
    *ret = shortest_label_of(site);
    return NULL;
}

struct error *table_cell(const struct browser *browser, size_t row, enum field field,
                         struct short_label *ret)
{
    if (field == FIELD_BAR)
        return bar_cell(share_of(browser->sites.items[row].bytes, browser->sites.total), ret);
    if (field == FIELD_SEGMENT_SITE)
        return segment_site_cell(browser->analysis, browser->allocations.rows.items[row].segment,
                                 ret);

    *ret = browser->pane == PANE_TOP
               ? site_cell(browser, &browser->sites.items[row], field)
               : allocation_cell(browser, &browser->allocations.rows.items[row], field);
    return NULL;
}
