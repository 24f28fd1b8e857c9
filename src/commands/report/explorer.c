#include "commands/report/explorer.h"

#include "analysis/whatif/capacity.h"
#include "write/html/log_data.h"
#include "write/html/packed.h"
#include "write/html/page.h"

#include <inttypes.h>

/* For all the devices, so that the page stays under 5 MB. The table grows by a third in Base64. */
enum {
    STACK_BYTES = 700 * 1000,
    TABLE_BYTES = 2400 * 1000,
};

enum {
    /* With more, a browser takes too long to open the page. */
    MOST_EVENTS = 12 * 1000 * 1000,
    LEVELS_WITH_EVERY_EVENT = 3,
    LEVEL_COUNT = 10,
};

/** Level 0 is everything. Each later one has a quarter of what the one before had. */
static struct log_table_limits limits_at(unsigned level, size_t budget)
{
    if (!level)
        return (struct log_table_limits){SIZE_MAX, SIZE_MAX, SIZE_MAX};

    size_t rows = (budget / 3 >> 2 * MIN(level, 2U)) >> (level - MIN(level, 3U));
    size_t moments = level < LEVELS_WITH_EVERY_EVENT ? SIZE_MAX : (budget * 2 >> 2 * level) + 1;
    return (struct log_table_limits){rows, budget / 32 + 1, moments};
}

struct error *explorer_data_init(struct explorer_data *data, struct analysis *analysis,
                                 struct analysed_device *device, double share)
{
    uint64_t capacity;
    TRY(analysis_find_spans(analysis));
    TRY(analysis_categorize(analysis));
    TRY(find_known_capacity(device, &capacity));

    data->device = device;
    data->capacity = capacity == NO_LIMIT ? 0 : capacity;
    data->budget = (size_t)(share * TABLE_BYTES);
    return origins_init(&data->origins, analysis, &device->replay,
                        (struct origin_budgets){(size_t)(share * STACK_BYTES), data->budget / 4});
}

void explorer_data_deinit(struct explorer_data *data)
{
    origins_deinit(&data->origins);
    buffer_deinit(&data->table);
}

struct error *pack_explorer_table(struct explorer_data *data)
{
    bool is_huge = data->device->replay.event_count > MOST_EVENTS;
    for (unsigned level = is_huge ? LEVELS_WITH_EVERY_EVENT : 0; level < LEVEL_COUNT; level++) {
        CLEANUP(log_table_deinit) struct log_table table = {0};
        TRY(log_table_init(&table, data->device, &data->origins, limits_at(level, data->budget)));
        TRY(pack_log_table(&data->table, &table, data->capacity));
        data->merged_count = table.merged_count;
        data->event_count = table.moments.count - 2;
        if (data->table.bytes.count <= data->budget)
            break;
    }
    return NULL;
}

struct error *note_merged_rows(const struct explorer_data *data, struct warnings *notes)
{
    const struct replay *replay = &data->device->replay;
    bool has_all_events = data->event_count == (uint64_t)replay->event_count;
    if (!data->merged_count && has_all_events)
        return NULL;
    return ADD_NOTE(notes,
                    "so that the page stays small, it merges %s allocations of %s by stack, and "
                    "has %s of the %s events; its totals are still exact",
                    count_format(data->merged_count).text, device_name(replay->device).text,
                    has_all_events ? "all" : count_format(data->event_count).text,
                    count_format((uint64_t)replay->event_count).text);
}

struct error *write_explorer_data(struct output *out, const struct explorer_data *data,
                                  int32_t device)
{
    char name[32];
    snprintf(name, sizeof(name), "log%" PRId32, device);
    page_add_packed(out, name, &data->table);
    snprintf(name, sizeof(name), "stacks%" PRId32, device);
    return page_add_flame_data(out, name, &data->origins.flame);
}
