#include "job/summarize_leaks.h"

#include "analysis/leaks.h"
#include "analysis/ranking.h"
#include "replay/log_notes.h"

struct audit {
    struct file_summary *summary;
    struct study *study;
    struct attribution *attribution;
    const struct summary_options *options;
    struct suspects suspects;

    /* A suspect's stack is its Python frames. */
    struct stack_options stack_options;
    struct profile profile;
    struct stack_filter filter;
};

static struct error *audit_device(struct audit *audit, const struct replay *replay,
                                  struct device_summary *device)
{
    const struct summary_options *options = audit->options;
    if (options->has_older_than && !replay->has_times)
        return error_advise(error_create(ERROR_USAGE, "the log of %s has no times",
                                         device_name(replay->device).text),
                            "leave out --older-than");

    struct steps steps;
    TRY(study_find_phases(audit->study, &options->stacks->rules));
    struct error *err = find_steps(replay, audit->study->phases, &steps);
    device->step_count = steps.marks.count;
    device->has_annotated_steps = steps.is_annotated;
    if (!err)
        err =
            options->has_older_than
                ? find_old_memory(replay, options->older_than, audit->attribution, &audit->suspects)
                : find_leaks(replay, &steps, audit->attribution, &audit->suspects);
    VEC_DEINIT(&steps.marks);
    return err;
}

static struct error *copy_stack(struct audit *audit, uint32_t stack, struct leak *leak)
{
    struct arena *arena = &audit->summary->arena;
    struct filtered_stack filtered;
    TRY(stack_filter_apply(&audit->filter, stack, &filtered));
    struct id_list labels = intern_key_ids(&audit->profile.paths, filtered.path);

    leak->stack = arena_allocate(arena, labels.count * sizeof(*leak->stack));
    if (!leak->stack)
        return error_no_memory();
    for (size_t i = labels.count; i-- > 0;)
        TRY(arena_copy_text(arena, profile_label_text(&audit->profile, labels.ids[i]),
                            &leak->stack[leak->depth++]));
    return NULL;
}

static struct error *add_leak(struct audit *audit, const struct suspect *suspect)
{
    const struct replay *replay = suspect->replay;
    const struct device_summary *device =
        &audit->summary->devices.items[replay - audit->study->replays.items];
    struct leak leak = {
        .device = device,
        .bytes_per_step = suspect->bytes_per_step,
        .bytes_per_second = suspect->bytes_per_second,
        .age_seconds =
            replay->has_times ? device->seconds - replay_seconds(replay, suspect->oldest) : 0,
        .age_events = (uint64_t)(replay->event_count - 1 - suspect->oldest),
        .is_older_than_log = suspect->oldest == LOG_START,
    };

    TRY(site_from_name(audit->attribution, suspect->site, &audit->summary->arena, &leak.site));
    leak.site.bytes = suspect->bytes;
    leak.site.count = suspect->count;
    TRY(copy_stack(audit, suspect->stack, &leak));
    return VEC_PUSH(&audit->summary->leaks, leak);
}

static struct error *run_audit(struct audit *audit)
{
    struct file_summary *summary = audit->summary;
    bool has_log = false;
    for (size_t i = 0; i < summary->devices.count; i++) {
        has_log = has_log || summary->devices.items[i].event_count;
        if (summary->devices.items[i].event_count)
            TRY(audit_device(audit, &audit->study->replays.items[i], &summary->devices.items[i]));
    }
    if (!has_log && audit->options->has_older_than)
        return error_no_history(summary->producer);

    suspects_sort(&audit->suspects);
    TRY(stack_filter_init(&audit->filter, &audit->study->snapshot->stacks, &audit->stack_options,
                          &audit->profile));
    summary->suspect_count = audit->suspects.list.count;
    for (size_t i = 0; i < summary->suspect_count; i++) {
        summary->suspect_bytes += audit->suspects.list.items[i].bytes;
        if (i < audit->options->leak_count)
            TRY(add_leak(audit, &audit->suspects.list.items[i]));
    }
    return NULL;
}

struct error *summarize_leaks(struct file_summary *summary, struct study *study,
                              struct attribution *attribution,
                              const struct summary_options *options)
{
    struct audit audit = {summary, study, attribution, options, .stack_options = *options->stacks};
    audit.stack_options.frames = FRAMES_PYTHON;

    struct error *err = run_audit(&audit);
    VEC_DEINIT(&audit.suspects.list);
    stack_filter_deinit(&audit.filter);
    profile_deinit(&audit.profile);
    return err;
}
