#include "analysis/selection.h"

#include <stdio.h>

enum {
    MAX_NAMED_DEVICES = 16
};

struct device_list {
    size_t count; /* Stops one past MAX_NAMED_DEVICES. */
    char text[(MAX_NAMED_DEVICES + 1) * 16];
};

bool selection_has_device(const struct selection *selection, int32_t device)
{
    return selection->has_device ? device == selection->device : device != HOST_DEVICE;
}

bool selection_has_stream(const struct selection *selection, uint64_t stream)
{
    return !selection->has_stream || stream == selection->stream;
}

bool selection_has_segment(const struct selection *selection, const struct segment *segment)
{
    return selection_has_device(selection, segment->device) &&
           selection_has_stream(selection, segment->stream.bits);
}

bool selection_has_block(const struct selection *selection, const struct block *block)
{
    return !selection->states || (selection->states >> block->state & 1);
}

/** The lowest selected device above `previous` that has a segment, or INT64_MAX. */
static int64_t next_device(const struct selection *selection, const struct heap *heap,
                           int64_t previous)
{
    int64_t next = INT64_MAX;
    for (size_t i = 0; i < heap->segments.count; i++) {
        const struct segment *segment = &heap->segments.items[i];
        if (segment->device > previous && selection_has_segment(selection, segment))
            next = MIN(next, segment->device);
    }
    return next;
}

static struct device_list list_devices(const struct selection *selection, const struct heap *heap)
{
    struct device_list list = {0};
    int64_t device = INT64_MIN;
    while (list.count <= MAX_NAMED_DEVICES &&
           (device = next_device(selection, heap, device)) != INT64_MAX) {
        size_t used = strlen(list.text);
        if (list.count++ == MAX_NAMED_DEVICES)
            snprintf(list.text + used, sizeof(list.text) - used, " and more");
        else
            snprintf(list.text + used, sizeof(list.text) - used, "%s%d", used ? ", " : "",
                     (int)device);
    }
    return list;
}

static struct error *refuse_device(int32_t device, const struct snapshot *snapshot)
{
    if (!snapshot_has_layout(snapshot))
        return error_create(ERROR_USAGE, "the file has no memory on %s", device_name(device).text);
    if (device == HOST_DEVICE)
        return error_create(ERROR_USAGE, "there are no host segments, which PyTorch writes from "
                                         "2.14 on, and only while host recording is on");
    return error_create(ERROR_USAGE, "device %d has no segments", (int)device);
}

struct error *selection_resolve(struct selection *selection, const struct snapshot *snapshot)
{
    const struct heap *heap = &snapshot->heap;
    struct selection device_only = {selection->has_device, selection->device, false, 0, 0};
    if (heap->segments.count == 0 || list_devices(&device_only, heap).count)
        return NULL;

    if (!selection->has_device) {
        selection->has_device = true;
        selection->device = HOST_DEVICE;
        return NULL;
    }

    struct device_list others = list_devices(&(struct selection){0}, heap);
    return error_advise(refuse_device(selection->device, snapshot), "--device can be %s",
                        others.count ? others.text : "-1");
}

struct totals selection_totals(const struct selection *selection, const struct heap *heap)
{
    struct totals totals = {0};
    for (size_t i = 0; i < heap->segments.count; i++) {
        if (selection_has_device(selection, heap->segments.items[i].device))
            totals_add_segment(&totals, heap, &heap->segments.items[i]);
    }
    return totals;
}

bool selection_merges_devices(const struct selection *selection, const struct heap *heap)
{
    return list_devices(selection, heap).count > 1;
}

struct error *selection_note_merged_devices(const struct selection *selection,
                                            const struct heap *heap, const char *advice,
                                            struct warnings *warnings)
{
    struct device_list devices = list_devices(selection, heap);
    if (devices.count < 2)
        return NULL;
    return ADD_NOTE(warnings, "devices %s are merged; %s", devices.text, advice);
}
