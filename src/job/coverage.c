#include "job/coverage.h"

void coverage_deinit(struct coverage *coverage)
{
    VEC_DEINIT(&coverage->with_oom.list);
    VEC_DEINIT(&coverage->without_memory.list);
    VEC_DEINIT(&coverage->without_history.list);
}

static struct error *add_file(struct coverage *coverage, const struct file_summary *summary)
{
    if (!summary->devices.count)
        return VEC_PUSH(&coverage->without_memory.list, (struct file_device){summary, NULL});

    bool has_log = false;
    for (size_t i = 0; i < summary->devices.count; i++) {
        const struct device_summary *device = &summary->devices.items[i];
        if (device->last_oom)
            TRY(VEC_PUSH(&coverage->with_oom.list, (struct file_device){summary, device}));
        if (!summary_counts_device(summary, device) || !summary_knows_past(summary, device))
            continue;

        has_log = true;
        coverage->log_count++;
        coverage->late_log_count += log_may_miss_oom(device);
        coverage->earlier_oom_count += device->earlier_oom_count;
    }
    return has_log ? NULL
                   : VEC_PUSH(&coverage->without_history.list, (struct file_device){summary, NULL});
}

struct error *find_coverage(const struct job_summary *job, struct coverage *ret)
{
    *ret = (struct coverage){.lacks_files =
                                 job->outcome.unread.count || job->missing_ranks.list.count};
    for (size_t i = 0; i < job->summaries.list.count; i++)
        TRY(add_file(ret, &job->summaries.list.items[i]));
    return NULL;
}

bool coverage_rules_out_oom(const struct coverage *coverage)
{
    return !coverage->with_oom.list.count && !coverage->without_memory.list.count &&
           !coverage->without_history.list.count && !coverage->late_log_count &&
           !coverage->lacks_files;
}
