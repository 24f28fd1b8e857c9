#include "analysis/whatif/whatif.h"

#include "analysis/whatif/batch.h"
#include "base/parallel.h"
#include "replay/log_notes.h"

enum {
    CAPACITY_STEP = 2 << 20, /* Drivers count in these. */
    HUGE_BATCH = MAX_BATCH * 2,
};

void whatif_deinit(struct whatif *whatif)
{
    workload_deinit(&whatif->workload);
    VEC_DEINIT(&whatif->runs);
    arena_deinit(&whatif->arena);
}

static bool changes_job(const struct whatif *whatif)
{
    return whatif->batch.from != whatif->batch.to || whatif->workload.ignored_count;
}

bool whatif_is_exact(const struct whatif *whatif)
{
    return replay_is_complete(whatif->workload.replay) && repeats_log(&whatif->check) &&
           !changes_job(whatif) &&
           (whatif->capacity.hidden_cap == NO_LIMIT || whatif->capacity.is_cap_recorded);
}

static struct run_options options_of(const struct whatif *whatif, const struct variant *variant)
{
    bool is_like_log = variant->is_recorded && !changes_job(whatif);
    return (struct run_options){
        variant->settings,
        whatif->capacity,
        whatif->check.order,
        is_like_log ? LOGGED_ADDRESSES_WHILE_ALIKE : LOGGED_ADDRESSES_UNUSED,
        whatif->batch.from != whatif->batch.to ? whatif->batch : (struct batch_change){0},
        .ignores = whatif->workload.ignored_count > 0,
    };
}

static struct error *try_other_orders(const struct whatif *whatif, struct whatif_run *run)
{
    struct run_options options = options_of(whatif, &run->variant);
    if (options.addresses && run->result.first_difference == NEVER)
        return NULL;

    /* If the log shows that the oldest segment wins, addresses decide nothing. */
    options.addresses = LOGGED_ADDRESSES_UNUSED;
    for (options.order = 0; whatif->check.order != ORDER_OLDEST && options.order < ORDER_COUNT;
         options.order++) {
        struct run_result other = run->result;
        if (options.order != whatif->check.order)
            TRY(run_workload(&whatif->workload, &options, &other));
        run->lowest_reserved = MIN(run->lowest_reserved, other.peak_reserved);
        run->highest_reserved = MAX(run->highest_reserved, other.peak_reserved);
        run->order_decides_fit |= run_fits(&other) != run_fits(&run->result);
    }
    return NULL;
}

/** In steps. Each run also rules on the capacities that would not have changed its course. */
struct capacity_search {
    uint64_t too_small, enough;
};

static struct error *try_capacity(const struct whatif *whatif, struct run_options options,
                                  uint64_t steps, struct capacity_search *search)
{
    struct run_result result;
    options.capacity = capacity_of_size(steps * CAPACITY_STEP);
    TRY(run_workload(&whatif->workload, &options, &result));

    bool has_cap = options.settings.has_memory_fraction;
    if (!run_fits(&result))
        search->too_small = has_cap || result.least_refused == NO_LIMIT
                                ? steps
                                : MAX(steps, (result.least_refused - 1) / CAPACITY_STEP);
    else if (has_cap || options.settings.expandable_segments)
        search->enough = steps;
    else
        search->enough = MIN(steps, round_up(result.peak_reserved, CAPACITY_STEP) / CAPACITY_STEP);
    return NULL;
}

/** A larger device can fail where a smaller one fits, so this finds one edge of several. */
static struct error *find_smallest_capacity(const struct whatif *whatif, struct whatif_run *run)
{
    const uint64_t unlimited = NO_LIMIT / CAPACITY_STEP;
    struct run_options options = options_of(whatif, &run->variant);
    struct capacity_search search = {0, unlimited};
    if (!whatif->workload.caught_oom_count)
        search.too_small = (MAX(run->result.peak_allocated, (uint64_t)1) - 1) / CAPACITY_STEP;

    /* The answer is usually within a few percent of the lower bound. */
    for (uint64_t stride = search.too_small / 128 + 1;
         search.enough == unlimited && search.too_small + stride < unlimited; stride *= 4)
        TRY(try_capacity(whatif, options, search.too_small + stride, &search));
    while (search.enough < unlimited && search.too_small + 1 < search.enough)
        TRY(try_capacity(whatif, options, (search.too_small + search.enough) / 2, &search));

    run->smallest_capacity = search.enough * CAPACITY_STEP;
    return NULL;
}

static struct error *find_largest_batch(const struct whatif *whatif, struct whatif_run *run)
{
    struct run_options options = options_of(whatif, &run->variant);
    if (!whatif->scaling_count || capacity_usable(&options.capacity, &options.settings) == NO_LIMIT)
        return NULL;

    uint64_t fitting = 0, too_large = HUGE_BATCH;
    for (uint64_t batch = whatif->batch.from; fitting + 1 < too_large;
         batch = too_large == HUGE_BATCH ? MIN(fitting * 2, too_large - 1)
                                         : (fitting + too_large) / 2) {
        struct run_result result;
        options.batch = (struct batch_change){whatif->batch.from, batch};
        TRY(run_workload(&whatif->workload, &options, &result));
        *(run_fits(&result) ? &fitting : &too_large) = batch;
    }
    run->largest_batch = too_large == HUGE_BATCH ? NO_LIMIT : fitting;
    return NULL;
}

static struct error *run_once(void *context, size_t index)
{
    struct whatif *whatif = context;
    struct whatif_run *run = &whatif->runs.items[index];
    struct run_options options = options_of(whatif, &run->variant);
    if (!run->has_result)
        TRY(run_workload(&whatif->workload, &options, &run->result));
    run->has_result = true;
    run->lowest_reserved = run->highest_reserved = run->result.peak_reserved;
    run->largest_batch = NO_LIMIT;
    return NULL;
}

/** Each run has two such tasks. The short ones come last, so that the workers end together. */
static struct error *run_again(void *context, size_t index)
{
    struct whatif *whatif = context;
    struct whatif_run *run = &whatif->runs.items[index % whatif->runs.count];
    if (index >= whatif->runs.count)
        return try_other_orders(whatif, run);

    TRY(find_smallest_capacity(whatif, run));
    return find_largest_batch(whatif, run);
}

/** Expandable segments win a near tie, as they depend least on the order of requests. */
static uint64_t weighted_need(const struct whatif_run *run)
{
    return run->smallest_capacity +
           (run->variant.settings.expandable_segments ? 0 : run->smallest_capacity / 50);
}

/** Of runs that do not fit, the one that gets furthest is best. A change must gain something. */
static int compare_runs(const void *left, const void *right)
{
    const struct whatif_run *a = left, *b = right;
    int orders[] = {
        COMPARE(b->result.oom_event, a->result.oom_event),
        COMPARE(a->result.caught_ooms, b->result.caught_ooms),
        run_fits(&a->result) ? COMPARE(a->result.stalls, b->result.stalls) : 0,
        COMPARE(weighted_need(a), weighted_need(b)),
        COMPARE(a->result.peak_reserved, b->result.peak_reserved),
        COMPARE(b->variant.is_recorded, a->variant.is_recorded),
    };
    for (size_t i = 0; i < COUNT_OF(orders); i++) {
        if (orders[i])
            return orders[i];
    }
    return strcmp(a->variant.text.data, b->variant.text.data);
}

static struct error *list_runs(struct whatif *whatif, const struct whatif_options *options)
{
    AUTO_FREE struct variants variants = {0};
    for (size_t i = 0; i < options->settings.count; i++)
        TRY(add_given_variant(&whatif->workload, options->settings.items[i], &whatif->arena,
                              &variants));
    if (whatif->has_usual_runs)
        TRY(add_usual_variants(&whatif->workload, &whatif->arena, &variants));

    for (size_t i = 0; i < variants.list.count; i++)
        TRY(VEC_PUSH(&whatif->runs, (struct whatif_run){.variant = variants.list.items[i]}));
    return NULL;
}

static struct error *add_batch(struct whatif *whatif, struct analysis *analysis,
                               const struct analysed_device *device)
{
    TRY(analysis_categorize(analysis));
    TRY(mark_scaling_requests(&whatif->workload, device->spans, whatif->batch.from));
    for (size_t i = 0; i < whatif->workload.requests.count; i++)
        whatif->scaling_count += whatif->workload.requests.items[i].scales;
    if (whatif->scaling_count)
        return NULL;
    return error_advise(
        error_create(ERROR_USAGE, "the log shows no pass of a model with sizes that divide by %s",
                     count_format(whatif->batch.from).text),
        "give the recorded batch size first in --batch, and record with stacks");
}

static struct error *load_workload(struct workload *workload, struct analysed_device *device)
{
    if (device->replay.sizing.is_verbatim)
        return error_advise(
            error_create(ERROR_USAGE, "this log is not from a device's caching allocator"),
            "record one with torch.cuda.memory._record_memory_history()");

    TRY(workload_init(workload, device, find_final_oom(&device->replay)));
    if (workload->address_count || workload->last_oom != NEVER)
        return NULL;
    return error_advise(error_create(ERROR_USAGE, "the log has no request to make again"), "%s",
                        longer_log_advice(&device->replay));
}

/** A check that never departs from the log has taken the course of the recorded settings' run. */
static void take_known_results(struct whatif *whatif, const struct known_runs *known)
{
    if (only_retries_show_capacity(&whatif->workload))
        return;

    for (size_t i = 0; i < whatif->runs.count; i++) {
        struct whatif_run *run = &whatif->runs.items[i];
        bool is_recorded = run->variant.is_recorded;
        run->has_result =
            is_recorded ? whatif->check.result.first_difference == NEVER : known->variants & BIT(i);
        if (run->has_result)
            run->result = is_recorded ? whatif->check.result : known->results[i];
    }
}

static struct error *fill_runs(struct whatif *whatif, size_t workers)
{
    TRY(run_fallible_tasks(whatif->runs.count, workers, whatif, run_once));
    if (!whatif->runs_once)
        TRY(run_fallible_tasks(2 * whatif->runs.count, workers, whatif, run_again));
    if (whatif->has_usual_runs)
        VEC_SORT(&whatif->runs, compare_runs);
    return NULL;
}

struct error *whatif_init(struct whatif *whatif, struct analysis *analysis,
                          const struct whatif_options *options, size_t workers)
{
    struct analysed_device *device;
    struct workload *workload = &whatif->workload;
    *whatif = (struct whatif){.batch = options->batch, .has_usual_runs = !options->settings.count};
    TRY(require_layout(analysis->snapshot, "whatif"));
    TRY(analysis_choose_device(analysis, &device));
    TRY(load_workload(workload, device));
    TRY(mark_ignored_requests(workload, analysis));
    if (options->batch.from)
        TRY(add_batch(whatif, analysis, device));
    whatif->capacity =
        options->has_capacity ? capacity_of_size(options->capacity) : capacity_from_file(workload);
    TRY(check_against_log(workload, &whatif->check));
    TRY(list_runs(whatif, options));
    if (whatif->has_usual_runs && !options->has_capacity && !changes_job(whatif))
        take_known_results(whatif, &(struct known_runs){0});
    return fill_runs(whatif, workers);
}

struct error *whatif_init_usual(struct whatif *whatif, struct analysed_device *device,
                                const struct usual_whatif_options *options)
{
    struct workload *workload = &whatif->workload;
    *whatif = (struct whatif){.has_usual_runs = true, .runs_once = options->runs_once};
    TRY(require_layout(device->replay.snapshot, "whatif"));
    TRY(load_workload(workload, device));
    whatif->capacity = capacity_from_file(workload);

    struct known_runs known = {0};
    if (options->known && options->known->final_oom == workload->final_oom)
        known = *options->known;
    whatif->check = known.check;
    if (!known.has_check)
        TRY(check_against_log(workload, &whatif->check));

    TRY(list_runs(whatif, &(struct whatif_options){0}));
    take_known_results(whatif, &known);
    return fill_runs(whatif, options->workers);
}

const struct whatif_run *recorded_run(const struct whatif *whatif)
{
    for (size_t i = 0; i < whatif->runs.count; i++) {
        if (whatif->runs.items[i].variant.is_recorded)
            return &whatif->runs.items[i];
    }
    return NULL;
}
