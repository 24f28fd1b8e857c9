#include "analysis/log_table/log_table.h"

/** Which allocations keep a row of their own. */
struct single_rule {
    bool takes_all;
    uint64_t above_size;
    size_t ties_left;       /* So many more of just that size. */
    bool takes_key_moments; /* Those that are live at the peak, at the last OOM or at the end. */
    int32_t key_events[3];
};

static bool is_live_at_key_moment(const struct single_rule *rule,
                                  const struct allocation *allocation)
{
    for (size_t i = 0; i < COUNT_OF(rule->key_events); i++) {
        if (allocation->born <= rule->key_events[i] && rule->key_events[i] < allocation->done)
            return true;
    }
    return false;
}

static bool takes_as_single(struct single_rule *rule, const struct allocation *allocation)
{
    if (rule->takes_all || allocation->size > rule->above_size ||
        (rule->takes_key_moments && is_live_at_key_moment(rule, allocation)))
        return true;

    bool takes_tie = allocation->size == rule->above_size && rule->ties_left;
    rule->ties_left -= takes_tie;
    return takes_tie;
}

/** The key moments get up to half of the rows, so that their segment maps are whole. */
static struct error *choose_rule(const struct replay *replay, size_t most, struct single_rule *ret)
{
    size_t count = replay->allocations.count, key_count = 0;
    *ret =
        (struct single_rule){count <= most, .key_events = {replay->peak_event[ALLOCATED],
                                                           replay->last_oom, replay->event_count}};
    if (ret->takes_all)
        return NULL;

    AUTO_FREE uint64_t *sizes = NULL;
    TRY(ALLOCATE(&sizes, count));
    for (size_t i = 0; i < count; i++) {
        sizes[i] = replay->allocations.items[i].size;
        key_count += is_live_at_key_moment(ret, &replay->allocations.items[i]);
    }
    qsort(sizes, count, sizeof(*sizes), compare_uint64);
    ret->takes_key_moments = key_count <= most / 2;
    size_t last_merged = count - 1 - most + (ret->takes_key_moments ? key_count : 0);
    ret->above_size = sizes[last_merged];
    for (size_t i = last_merged + 1; i < count && sizes[i] == ret->above_size; i++)
        ret->ties_left++;
    return NULL;
}

static struct table_row row_of(const struct log_table *table, const struct allocation *allocation)
{
    return (struct table_row){
        allocation,
        allocation->size,
        allocation->born,
        allocation->released,
        1,
        origin_of(table->origins, allocation_known_stack(allocation), allocation->is_before_log),
        allocation->category,
        allocation->phase,
    };
}

static struct error *add_merged(struct log_table *table, struct table_row row)
{
    table->merged_count++;
    table->largest_merged = MAX(table->largest_merged, row.size);
    row.single = NULL;
    row.born = moment_from(table, row.born);
    row.released = moment_from(table, row.released);
    return row.born < row.released ? VEC_PUSH(&table->rows, row) : NULL;
}

/** Merged rows that can be joined are equal. */
static int compare_rows(const void *left, const void *right)
{
    const struct table_row *a = left, *b = right;
    int orders[] = {
        COMPARE(a->born, b->born),         COMPARE((uintptr_t)a->single, (uintptr_t)b->single),
        COMPARE(b->released, a->released), COMPARE(a->origin, b->origin),
        COMPARE(a->category, b->category), COMPARE(a->phase, b->phase),
    };
    for (size_t i = 0; i < COUNT_OF(orders); i++) {
        if (orders[i])
            return orders[i];
    }
    return 0;
}

static bool are_in_order(const struct log_table *table)
{
    for (size_t i = 1; i < table->rows.count; i++) {
        if (compare_rows(&table->rows.items[i - 1], &table->rows.items[i]) > 0)
            return false;
    }
    return true;
}

static void join_equal_rows(struct log_table *table)
{
    struct table_row *rows = table->rows.items;
    size_t kept = 0;
    for (size_t i = 0; i < table->rows.count; i++) {
        if (kept && compare_rows(&rows[kept - 1], &rows[i]) == 0) {
            rows[kept - 1].size += rows[i].size;
            rows[kept - 1].count++;
        } else {
            rows[kept++] = rows[i];
        }
    }
    table->rows.count = kept;
}

static struct error *add_rows_of(struct log_table *table, struct single_rule *rule,
                                 bool is_from_start)
{
    const struct replay *replay = &table->device->replay;
    for (size_t i = 0; i < replay->allocations.count; i++) {
        const struct allocation *allocation = &replay->allocations.items[i];
        if ((allocation->born == LOG_START) == is_from_start)
            TRY(takes_as_single(rule, allocation)
                    ? VEC_PUSH(&table->rows, row_of(table, allocation))
                    : add_merged(table, row_of(table, allocation)));
    }
    return NULL;
}

struct error *add_table_rows(struct log_table *table)
{
    struct single_rule rule;
    TRY(choose_rule(&table->device->replay, table->limits.single_rows, &rule));

    /* Those from before the log go first, which usually spares the sort. */
    TRY(add_rows_of(table, &rule, true));
    TRY(add_rows_of(table, &rule, false));
    if (!are_in_order(table))
        VEC_SORT(&table->rows, compare_rows);
    join_equal_rows(table);
    return NULL;
}
