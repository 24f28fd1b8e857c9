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

/** The usual changes come in order of preference, so a later one must be clearly better. */
static uint64_t saving_to_beat(const struct best_setting *best)
{
    return best->saving + best->saving / 4;
}

/** No run with a higher peak can help. 0 if the peak does not decide. */
static uint64_t highest_useful_peak(const struct workload *workload, const struct self_check *check,
                                    const struct best_setting *best)
{
    uint64_t before = check->result.peak_reserved;
    if (workload->final_oom != NEVER)
        return 0;
    return before - MIN(before, saving_to_beat(best));
}

static struct error *try_variant(const struct workload *workload, const struct variant *variant,
                                 size_t index, struct known_runs *runs, struct best_setting *best)
{
    const struct self_check *check = &runs->check;
    struct run_result *result = &runs->results[index];
    struct run_options options = {variant->settings, capacity_from_log(workload), check->order,
                                  .stops_above = highest_useful_peak(workload, check, best)};
    TRY(run_workload(workload, &options, result));
    if (is_cut_short(&options, result->peak_reserved))
        return NULL;
    runs->variants |= BIT(index);
    if (!run_fits(result))
        return NULL;

    bool has_oom = workload->final_oom != NEVER;
    uint64_t usable = capacity_usable(&options.capacity, &options.settings);
    uint64_t before = has_oom ? workload->oom.totals.reserved + workload->oom.needed
                              : check->result.peak_reserved;
    uint64_t after = has_oom ? result->last_reserved : result->peak_reserved;
    uint64_t saving = before - MIN(before, after);

    bool helps = saving > saving_to_beat(best) && (has_oom || is_notable(workload->replay, saving));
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
        if (can_judge(workload, &runs->check, &variants.list.items[i]))
            TRY(try_variant(workload, &variants.list.items[i], i, runs, ret));
    }
    return NULL;
}
