#include "job/summarize_leaks.h"

#include "analysis/leaks/leaks.h"
#include "analysis/ranking.h"
#include "replay/log_notes.h"

static struct error *examine_device(struct file_summary *summary, struct analysis *analysis,
                                    const struct loop_periods *loops,
                                    const struct summary_options *options, struct suspects *ret)
{
    const struct replay *replay = loops->spans->replay;
    if (options->has_older_than)
        return replay->has_times
                   ? find_old_memory(analysis, replay, options->older_than, ret)
                   : error_advise(error_create(ERROR_USAGE, "the log of %s has no times",
                                               device_name(replay->device).text),
                                  "leave out --older-than");

    TRY(find_leaks(analysis, loops, ret));
    TRY(find_garbage(analysis, loops->spans, &summary->arena, &summary->garbage));
    return find_stale_sites(analysis, loops->spans, ret, &summary->arena, &summary->stale);
}

static struct error *add_leak(struct file_summary *summary, const struct owner_names *names,
                              struct stack_texts *stacks, const struct suspect *suspect)
{
    const struct replay *replay = suspect->replay;
    const struct device_summary *device = summary->devices.items;
    while (device->device != replay->device)
        device++;

    struct leak leak = {
        .device = device,
        .bytes_per_step = suspect->bytes_per_step,
        .bytes_per_second = suspect->bytes_per_second,
        .age_seconds =
            replay->has_times ? device->seconds - replay_seconds(replay, suspect->oldest) : 0,
        .age_events = (uint64_t)(replay->event_count - 1 - suspect->oldest),
        .is_older_than_log = suspect->oldest == LOG_START,
    };
    TRY(site_from_name(names, suspect->site, &summary->unshared, &leak.site));
    leak.site.bytes = suspect->bytes;
    leak.site.count = suspect->count;
    TRY(copy_stack_text(stacks, suspect->stack, &summary->unshared, &leak.stack));
    return VEC_PUSH(&summary->leaks, leak);
}

static struct error *add_leaks(struct file_summary *summary, struct analysis *analysis,
                               const struct suspects *suspects, size_t most)
{
    struct owner_names *names;
    CLEANUP(stack_texts_deinit) struct stack_texts stacks = {0};
    TRY(analysis_names(analysis, BY_SITE, &names));
    TRY(stack_texts_init(&stacks, analysis, FRAMES_PYTHON));

    summary->suspect_count = suspects->list.count;
    for (size_t i = 0; i < suspects->list.count; i++) {
        summary->suspect_bytes += suspects->list.items[i].bytes;
        if (i < most)
            TRY(add_leak(summary, names, &stacks, &suspects->list.items[i]));
    }
    return NULL;
}

struct error *summarize_leaks(struct file_summary *summary, struct analysis *analysis,
                              const struct summary_options *options)
{
    AUTO_FREE struct suspects suspects = {0};
    bool has_log = false;
    TRY(analysis_categorize(analysis));
    for (size_t i = 0; i < summary->devices.count; i++) {
        struct analysed_device *device = &analysis->devices.items[i];
        if (!device->replay.event_count)
            continue;

        has_log = true;
        CLEANUP(loop_periods_deinit) struct loop_periods loops = {0};
        TRY(loop_periods_init(&loops, device->spans));
        size_t earlier_suspects = suspects.list.count;
        TRY(examine_device(summary, analysis, &loops, options, &suspects));

        /* A part of a step can show a leak, but cannot rule one out. */
        bool is_too_short = loops.is_first_cut && loops.count == FEWEST_STEPS &&
                            suspects.list.count == earlier_suspects;
        summary->devices.items[i].step_count = is_too_short ? 0 : loops.count;
        summary->devices.items[i].has_annotated_steps = loops.is_annotated;
    }
    if (!has_log && options->has_older_than)
        return error_no_history(summary->producer);

    suspects_sort(&suspects);
    return add_leaks(summary, analysis, &suspects, options->leak_count);
}
