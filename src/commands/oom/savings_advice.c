#include "commands/oom/savings_advice.h"

#include "commands/oom/cures.h"
#include "commands/settings_line.h"
#include "write/table/job_files.h"

#include <stdio.h>

/* Each is a share of what is allocated. */
#define NOTABLE_SAVING 0.05
#define NOTABLE_WEIGHTS 0.25

/** The savings of one moment, while they are put into words. */
struct advisor {
    struct advice *advice;
    const struct savings *savings;
    const struct oom *oom; /* NULL at the peak. */
};

/** A small saving is worth a line only if it may be enough, which it never is for a leak. */
static uint64_t if_notable(const struct advisor *advisor, uint64_t bytes)
{
    uint64_t request = advisor->oom ? advisor->oom->request : 0;
    double share = share_of(bytes, MAX(advisor->savings->allocated, request));
    bool may_be_enough = advisor->oom && !advisor->savings->leak.bytes &&
                         bytes >= oom_driver_shortfall(advisor->oom);
    return share >= NOTABLE_SAVING || (may_be_enough && share >= NOTABLE_SAVING / 5) ? bytes : 0;
}

static void advise_on_leak(const struct advisor *advisor, bool has_filled)
{
    const struct leaked_memory *leak = &advisor->savings->leak;
    char others[80] = "";
    if (leak->site_count > 1)
        snprintf(others, sizeof(others), " and %zu more site%s", leak->site_count - 1,
                 plural(leak->site_count - 1));
    if (!leak->bytes)
        return;

    if (has_filled)
        advise(advisor->advice, ADVICE_LEAK, leak->bytes,
               "A leak filled the device: memory from %s%s grows by %s a step. Stop keeping those "
               "tensors; memviz leaks shows them.",
               site_in_prose(leak->largest_site).text, others,
               size_in_prose(leak->bytes_per_step).text);
    else
        advise(advisor->advice, ADVICE_GROWTH, if_notable(advisor, leak->bytes),
               "Memory from %s%s grows by %s a step. If the job does not need it, that is a leak; "
               "memviz leaks shows it.",
               site_in_prose(leak->largest_site).text, others,
               size_in_prose(leak->bytes_per_step).text);
}

static void advise_on_setting(const struct advisor *advisor)
{
    const struct best_setting *setting = &advisor->savings->setting;
    const struct platform *platform = &advisor->savings->platform;
    char effect[160] = "reserves that much less at its peak", stalls[140] = "";
    if (advisor->oom)
        snprintf(effect, sizeof(effect),
                 "gets past this request with %s to spare, but may fail later",
                 size_in_prose(setting->spare).text);
    if (setting->more_stalls)
        snprintf(stalls, sizeof(stalls),
                 " It stalls the GPU %s more time%s, to free cached memory.",
                 count_format(setting->more_stalls).text, plural(setting->more_stalls));

    advisor->advice->command = settings_line(platform, setting->text);
    advise(advisor->advice, ADVICE_SETTING, setting->saving,
           "Change the allocator's settings. By %s, the job then %s.%s%s",
           setting->is_estimate ? "the simulator's estimate" : "the simulator", effect, stalls,
           settings_caveats(platform, setting->turns_expandable_on).text);
}

static void remark_on_settings(const struct advisor *advisor)
{
    const struct savings *savings = advisor->savings;
    enum verdict verdict = advisor->oom->verdict;
    if (verdict == VERDICT_FULL || verdict == VERDICT_UNKNOWN)
        return;

    if (why_not_expandable(&savings->platform))
        remark(advisor->advice, "%s", why_not_expandable(&savings->platform));
    if (savings->setting.outcome == SETTING_NONE_HELPS)
        remark(advisor->advice, "By the simulator, none of the usual allocator settings is sure to "
                                "get past this request.");
    else if (savings->setting.outcome == SETTING_NOT_REPEATED)
        remark(advisor->advice, "No allocator setting is advised, as the simulator cannot repeat "
                                "this OOM from the log.");
}

static void advise_on_batch(const struct advisor *advisor)
{
    const struct savings *savings = advisor->savings;
    uint64_t scaling = savings->scaling - MIN(savings->scaling, savings->leak.bytes);
    advise(advisor->advice, ADVICE_BATCH, if_notable(advisor, scaling / 2),
           "Halve the batch%s. About %s scales with it.",
           savings->is_trained ? ", and accumulate gradients" : "", size_in_prose(scaling).text);
}

static void advise_on_layers(const struct advisor *advisor)
{
    const struct savings *savings = advisor->savings;
    const struct layer_calls *layers = &savings->layers;
    uint64_t saving = if_notable(advisor, layers->total - layers->each);
    if (!saving)
        return;

    char keeps[sizeof(struct short_label) + 256];
    snprintf(keeps, sizeof(keeps),
             "the layers that %s calls keep %s for each of %.30s calls (%s in all)",
             code_of(layers->line).text, size_in_prose(layers->each).text,
             count_format(layers->count).text, size_in_prose(layers->total).text);

    if (savings->is_trained || (!savings->has_backward_pass && !savings->is_inference))
        advise(advisor->advice, ADVICE_CHECKPOINTING, saving,
               "Use activation checkpointing (torch.utils.checkpoint): %s.%s", keeps,
               savings->is_trained ? "" : " If the job does not train, use torch.no_grad().");
    else
        advise(advisor->advice, ADVICE_NO_GRAD, saving,
               "Run this pass under torch.no_grad(): no backward pass has followed it, but %s.%s",
               keeps,
               savings->is_inference ? "" : " If it does train, use activation checkpointing.");
}

static void advise_on_stale(const struct advisor *advisor)
{
    const struct stale_site *stale = &advisor->savings->stale;
    uint64_t saving = if_notable(advisor, stale->saving);
    if (!saving)
        return;

    if (stale->category == CATEGORY_GRADIENTS)
        advise(
            advisor->advice, ADVICE_STALE, saving,
            "Call zero_grad() right after the optimizer's step. The gradients of the step before "
            "are still held.");
    else
        advise(advisor->advice, ADVICE_STALE, saving,
               "Add a del at the end of the step. What %s made in the step before is still held.",
               site_in_prose(stale->site.name).text);
}

static void advise_on_model(const struct advisor *advisor)
{
    const struct savings *savings = advisor->savings;
    uint64_t state = savings->categories[CATEGORY_OPTIMIZER_STATE];
    uint64_t weights =
        savings->categories[CATEGORY_PARAMETERS] + savings->categories[CATEGORY_GRADIENTS];

    advise(advisor->advice, ADVICE_OPTIMIZER, if_notable(advisor, savings->optimizer_temporaries),
           "Give the optimizer fused=True or foreach=False. It now makes temporary copies of all "
           "the parameters at once.");
    if (share_of(state, savings->allocated) >= NOTABLE_WEIGHTS)
        advise(advisor->advice, ADVICE_OPTIMIZER, state / 2,
               "Halve the optimizer's state of %s: keep it in 16 bits or fewer, or shard it over "
               "twice as many devices.",
               size_in_prose(state).text);
    if (share_of(weights, savings->allocated) >= NOTABLE_WEIGHTS)
        advise(
            advisor->advice, ADVICE_WEIGHTS, weights / 2,
            "Halve the %s of %s: use half as many bits, or shard them over twice as many devices.",
            size_in_prose(weights).text,
            savings->categories[CATEGORY_GRADIENTS] ? "parameters and gradients" : "parameters");
}

static void remark_on_first_step(const struct advisor *advisor)
{
    const struct savings *savings = advisor->savings;
    uint64_t parameters = savings->categories[CATEGORY_PARAMETERS];
    char state[120] = "";
    if (parameters && !savings->categories[CATEGORY_OPTIMIZER_STATE])
        snprintf(state, sizeof(state), " (up to %s with Adam)", size_in_prose(2 * parameters).text);

    if (savings->first_step == IN_FIRST_FORWARD)
        remark(advisor->advice,
               "This was the job's first forward pass, so its true need is higher: the rest of the "
               "pass was still to come, and in training the gradients and the optimizer's state%s.",
               state);
    else if (savings->first_step == IN_FIRST_BACKWARD)
        remark(advisor->advice,
               "This was the job's first backward pass, so its true need may be higher: the "
               "optimizer's state%s was still to come.",
               state);
    else if (savings->first_step == IN_FIRST_OPTIMIZER_STEP)
        remark(advisor->advice, "This was the job's first optimizer step, so its true need may be "
                                "higher: later passes run beside the optimizer's state.");
}

static void advise_on_savings(const struct advisor *advisor)
{
    if (advisor->savings->setting.outcome == SETTING_HELPS)
        advise_on_setting(advisor);
    advise_on_batch(advisor);
    advise_on_layers(advisor);
    advise_on_model(advisor);
}

struct advice advice_for_peak(const struct savings *savings)
{
    struct advice advice = {0};
    advise_on_savings(&(struct advisor){&advice, savings, NULL});
    return advice;
}

struct error *job_advisor_init(struct job_advisor *advisor, const struct job_summary *job)
{
    advisor->job = job;
    return find_imbalance(&job->summaries, &advisor->imbalance);
}

struct sentence describe_imbalance(const struct job_advisor *advisor)
{
    const struct imbalance *imbalance = &advisor->imbalance;
    const struct device_summary *device = imbalance->highest.device;
    char site[sizeof(struct short_label) + 128] = "";
    if (imbalance->site.length)
        snprintf(site, sizeof(site), " The largest excess, of %s, is in %s.",
                 size_in_prose(imbalance->site_excess).text, site_in_prose(imbalance->site).text);

    struct sentence out;
    snprintf(out.text, sizeof(out.text), "%s peaks at %s times the %s of the other%s.%s",
             job_is_one_file(advisor->job)
                 ? device_name(device->device).text
                 : name_file_device(advisor->job, imbalance->highest).text,
             real_format(share_of(device->peak.of[ALLOCATED], imbalance->others), 1).text,
             size_in_prose(imbalance->others).text, plural(imbalance->other_count), site);
    capitalise(out.text);
    return out;
}

static void advise_on_largest_site(struct advice *advice, const struct explained_oom *oom)
{
    const struct site *site = oom->holders.count ? oom->holders.items : NULL;
    if (site)
        advise(advice, ADVICE_SITE, site->bytes, "Hold less of the largest site, %s.",
               site_in_prose(site->name).text);
}

struct advice advice_for_oom(const struct job_advisor *job, const struct file_summary *summary,
                             const struct explained_oom *oom)
{
    struct advice advice = {0};
    struct advisor advisor = {&advice, oom->savings, &oom->oom};
    struct file_device highest = job->imbalance.highest;

    if (oom->savings) {
        remark_on_first_step(&advisor);
        remark_on_settings(&advisor);
        advise_on_leak(&advisor, leak_filled_device(oom));
        advise_on_savings(&advisor);
        advise_on_stale(&advisor);
    }
    advise_on_cause(&advice, &oom->oom);
    if (highest.summary == summary && highest.device->device == oom->device)
        advise(&advice, ADVICE_BALANCE, job->imbalance.saving, "Spread the work evenly. %s",
               describe_imbalance(job).text);
    if (!advice.count)
        advise_on_largest_site(&advice, oom);
    return advice;
}
