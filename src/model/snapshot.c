#include "model/snapshot.h"

struct error *snapshot_init(struct snapshot *snapshot)
{
    *snapshot = (struct snapshot){0};
    return stack_table_init(&snapshot->stacks);
}

void snapshot_deinit(struct snapshot *snapshot)
{
    stack_table_deinit(&snapshot->stacks);
    VEC_DEINIT(&snapshot->activity.costs);
    heap_deinit(&snapshot->heap);
    event_log_deinit(&snapshot->log);
    VEC_DEINIT(&snapshot->settings.all);
    recording_deinit(&snapshot->recording);
}

bool snapshot_only_device(const struct snapshot *snapshot, int32_t *ret)
{
    *ret = HOST_DEVICE;
    for (size_t i = 0; i < snapshot->heap.segments.count; i++) {
        int32_t device = snapshot->heap.segments.items[i].device;
        if (device != HOST_DEVICE && *ret != HOST_DEVICE && device != *ret)
            return false;
        *ret = MAX(*ret, device);
    }
    return *ret != HOST_DEVICE;
}

const char *producer_name(enum producer producer)
{
    static const char *const NAMES[] = {"the snapshot", "a profiler trace",
                                        "a tracemalloc snapshot"};
    return NAMES[producer];
}

const char *history_advice(enum producer producer, bool has_some)
{
    if (producer == PRODUCER_TRACEMALLOC)
        return "take several snapshots, and give them to memviz diff or memviz leaks";
    if (producer == PRODUCER_PROFILER)
        return "profile more steps";
    return has_some ? "start recording sooner, or raise max_entries"
                    : "call torch.cuda.memory._record_memory_history() early in the job";
}

const char *recorder_history_advice(bool has_wrapped)
{
    return has_wrapped ? "raise --max-entries of memviz record" : "let the job run for longer";
}

struct error *require_layout(const struct snapshot *snapshot, const char *what)
{
    if (snapshot_has_layout(snapshot))
        return NULL;
    return error_advise(error_create(ERROR_USAGE,
                                     "%s needs the allocator's segments, with their addresses, "
                                     "streams and pools, which %s lacks",
                                     what, producer_name(snapshot->producer)),
                        "use a snapshot from " DUMP_CALL);
}
