#include "analysis/savings/best_setting.h"

#define NOTABLE_SHARE 0.1 /* Of the peak, in a log without an OOM. */

static bool is_notable(const struct replay *replay, uint64_t saving)
{
    return share_of(saving, replay->peak.of[RESERVED]) >= NOTABLE_SHARE;
}

/** At an OOM, the most that a setting can save is the free memory and the rounding. */
static bool is_worth_trying(const struct workload *workload)
{
    const struct replay *replay = workload->replay;
    if (!replay->has_layout || replay->sizing.is_verbatim)
        return false;
    if (workload->final_oom != NEVER)
        return oom_least_saving(&workload->oom) <=
               workload->oom.totals.active - workload->oom.totals.requested;
    return is_notable(replay, replay->peak.of[RESERVED] - replay->peak.of[ACTIVE]);
}

static struct error *fits_in_other_orders(const struct workload *workload,
                                          struct run_options options, bool *ret)
{
    enum block_order logged = options.order;
    *ret = true;
    for (options.order = 0; *ret && logged != ORDER_OLDEST && options.order < ORDER_COUNT;
         options.order++) {
        struct run_result result = {.oom_event = NEVER};
        if (options.order != logged)
            TRY(run_workload(workload, &options, &result));
        *ret = run_fits(&result);
    }
    return NULL;
}

static bool turns_expandable_on(const struct workload *workload, const struct variant *variant)
{
    return variant->settings.expandable_segments && !workload->settings.expandable_segments;
}

/** A run with expandable segments does not depend on the gaps that the simulator failed to repeat.
 */
static bool can_judge(const struct workload *workload, const struct self_check *check,
                      const struct variant *variant)
{
    if (check->repeats_end)
        return !variant->is_recorded;
    return workload->final_oom != NEVER && workload->oom.cause == CAUSE_PIECES &&
           turns_expandable_on(workload, variant);
}

static struct error *try_variant(const struct workload *workload, const struct self_check *check,
                                 const struct variant *variant, struct run_result *result,
                                 struct best_setting *best)
{
    struct run_options options = {variant->settings, capacity_from_log(workload),
                                  .order = check->order};
    TRY(run_workload(workload, &options, result));
    if (!run_fits(result))
        return NULL;

    bool has_oom = workload->final_oom != NEVER;
    uint64_t usable = capacity_usable(&options.capacity, &options.settings);
    uint64_t before = has_oom ? workload->oom.totals.reserved + workload->oom.needed
                              : check->result.peak_reserved;
    uint64_t after = has_oom ? result->last_reserved : result->peak_reserved;
    uint64_t saving = before - MIN(before, after);

    /* The usual changes come in order of preference, so a later one must be clearly better. */
    bool helps = saving > best->saving + best->saving / 4 &&
                 (has_oom || is_notable(workload->replay, saving));
    if (helps && has_oom)
        TRY(fits_in_other_orders(workload, options, &helps));
    if (helps)
        *best = (struct best_setting){
            SETTING_HELPS,
            variant->text,
            turns_expandable_on(workload, variant),
            !repeats_log(check) || !replay_is_complete(workload->replay),
            saving,
            usable - MIN(usable, after),
            result->stalls - MIN(result->stalls, check->result.stalls),
        };
    return NULL;
}

struct error *find_best_setting(const struct workload *workload, struct arena *arena,
                                struct known_runs *runs, struct best_setting *ret)
{
    *ret = (struct best_setting){.outcome = SETTING_NOT_TRIED};
    *runs = (struct known_runs){.final_oom = workload->final_oom};
    if (!is_worth_trying(workload))
        return NULL;

    TRY(check_against_log(workload, &runs->check));
    runs->has_check = true;
    ret->outcome = runs->check.repeats_end ? SETTING_NONE_HELPS : SETTING_NOT_REPEATED;

    AUTO_FREE struct variants variants = {0};
    TRY(add_usual_variants(workload, arena, &variants));
    for (size_t i = 0; i < variants.list.count; i++) {
        if (!can_judge(workload, &runs->check, &variants.list.items[i]))
            continue;
        TRY(try_variant(workload, &runs->check, &variants.list.items[i], &runs->results[i], ret));
        runs->variants |= BIT(i);
    }
    return NULL;
}
