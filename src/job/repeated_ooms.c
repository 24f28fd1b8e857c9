#include "job/repeated_ooms.h"

#include "base/intern.h"

/** Of each process, the first dump to have its latest OOM. */
struct processes {
    struct intern_table names;
    VEC(struct file_summary *) dumps;
};

static void processes_deinit(struct processes *processes)
{
    intern_deinit(&processes->names);
    VEC_DEINIT(&processes->dumps);
}

static uint64_t count_all_ooms(const struct file_summary *summary)
{
    uint64_t count = 0;
    for (size_t i = 0; i < summary->devices.count; i++)
        count += device_oom_count(&summary->devices.items[i]);
    return count;
}

uint64_t count_new_ooms(const struct file_summary *summary)
{
    return count_all_ooms(summary) - summary->repeated_oom_count;
}

/** The recorder leaves out the dump at the exit if the job has asked for nothing since an OOM. */
static bool shows_progress(const struct file_summary *earlier, const struct file_summary *later)
{
    return count_new_ooms(later) || later->file.step > earlier->file.step ||
           slice_is(later->dump_reason, "exit");
}

struct error *match_ooms_of_dumps(struct file_summaries *summaries)
{
    CLEANUP(processes_deinit) struct processes processes = {0};
    for (size_t i = 0; i < summaries->list.count; i++) {
        struct file_summary *summary = &summaries->list.items[i];
        if (!summary->file.process.length || !count_all_ooms(summary))
            continue;

        uint32_t id;
        TRY(intern(&processes.names, summary->file.process, &id));
        if (id == processes.dumps.count) {
            TRY(VEC_PUSH(&processes.dumps, summary));
            continue;
        }

        struct file_summary *earlier = processes.dumps.items[id];
        summary->repeated_oom_count = MIN(count_all_ooms(earlier), count_all_ooms(summary));
        if (earlier->ooms.list.count && shows_progress(earlier, summary))
            VEC_LAST(&earlier->ooms.list).was_caught = true;
        if (count_new_ooms(summary))
            processes.dumps.items[id] = summary;
    }
    return NULL;
}
