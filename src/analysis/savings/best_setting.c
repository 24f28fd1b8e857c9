#include "analysis/savings/best_setting.h"

#include "analysis/whatif/run.h"
#include "analysis/whatif/variants.h"

#define NOTABLE_SHARE 0.1 /* Of the peak, in a log without an OOM. */

static bool is_notable(const struct replay *replay, uint64_t saving)
{
    return share_of(saving, replay->peak.of[RESERVED]) >= NOTABLE_SHARE;
}

static bool is_worth_trying(const struct workload *workload)
{
    const struct replay *replay = workload->replay;
    if (!replay->has_layout || replay->sizing.is_verbatim)
        return false;
    return workload->final_oom != NEVER ||
           is_notable(replay, replay->peak.of[RESERVED] - replay->peak.of[ACTIVE]);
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

static struct error *try_variant(const struct workload *workload, const struct self_check *check,
                                 const struct variant *variant, struct best_setting *best)
{
    struct run_options options = {variant->settings, capacity_from_log(workload),
                                  .order = check->order};
    struct run_result result;
    TRY(run_workload(workload, &options, &result));
    if (!run_fits(&result))
        return NULL;

    bool has_oom = workload->final_oom != NEVER;
    uint64_t usable = capacity_usable(&options.capacity, &options.settings);
    uint64_t before = has_oom ? workload->oom.totals.reserved + workload->oom.needed
                              : check->result.peak_reserved;
    uint64_t after = has_oom ? result.last_reserved : result.peak_reserved;
    uint64_t saving = before - MIN(before, after);

    bool helps = saving > best->saving && (has_oom || is_notable(workload->replay, saving));
    if (helps && has_oom)
        TRY(fits_in_other_orders(workload, options, &helps));
    if (helps)
        *best = (struct best_setting){
            SETTING_HELPS,
            variant->text,
            variant->settings.expandable_segments && !workload->settings.expandable_segments,
            !repeats_log(check) || !replay_is_complete(workload->replay),
            saving,
            usable - MIN(usable, after),
            result.retries - MIN(result.retries, check->result.retries),
        };
    return NULL;
}

struct error *find_best_setting(const struct workload *workload, struct arena *arena,
                                struct best_setting *ret)
{
    *ret = (struct best_setting){.outcome = SETTING_NOT_TRIED};
    if (!is_worth_trying(workload))
        return NULL;

    struct self_check check;
    TRY(check_against_log(workload, &check));
    ret->outcome = check.repeats_end ? SETTING_NONE_HELPS : SETTING_NOT_REPEATED;

    AUTO_FREE struct variants variants = {0};
    TRY(add_usual_variants(workload, arena, &variants));
    for (size_t i = 0; check.repeats_end && i < variants.list.count; i++) {
        if (!variants.list.items[i].is_recorded)
            TRY(try_variant(workload, &check, &variants.list.items[i], ret));
    }
    return NULL;
}
