#include "model/snapshot.h"

struct error *snapshot_init(struct snapshot *snapshot)
{
    *snapshot = (struct snapshot){0};
    return stack_table_init(&snapshot->stacks);
}

void snapshot_deinit(struct snapshot *snapshot)
{
    stack_table_deinit(&snapshot->stacks);
    heap_deinit(&snapshot->heap);
    event_log_deinit(&snapshot->log);
    VEC_DEINIT(&snapshot->settings.all);
}
