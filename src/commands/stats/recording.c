#include "commands/stats/recording.h"

#include "write/prose_size.h"

#include <stdio.h>

struct sentence describe_outside(const struct device_summary *device)
{
    const struct recorded_device *recorded = &device->recorded;
    uint64_t reserved = device->end.of[RESERVED];
    struct sentence out;
    snprintf(out.text, sizeof(out.text),
             "At the dump, %s of the device's %s was held outside the allocator: by the CUDA "
             "context, libraries such as NCCL, or other processes. nvidia-smi shows it on top of "
             "the %s reserved.",
             size_in_prose(recorded_outside(recorded, reserved)).text,
             size_in_prose(recorded->size).text, size_in_prose(reserved).text);
    return out;
}

struct sentence describe_earlier_ooms(uint64_t count)
{
    struct sentence out;
    snprintf(out.text, sizeof(out.text),
             "%s request%s failed before the log begins, and the job went on. memviz record wrote "
             "a file at the first.",
             count_format(count).text, plural(count));
    return out;
}

const char *name_peak(const struct device_summary *device)
{
    return device->event_count ? name_highest_point(device->is_peak_before_log) : "end";
}

static void write_fields(struct report *report, const struct device_summary *device)
{
    const struct recorded_device *recorded = &device->recorded;
    bool has_size = recorded->has_size, has_counts = recorded->has_lifetime;

    report_object(report, "recording");
    report_field(report, "name", TEXT_CELL(device->name.data));
    report_field(report, "total_memory", has_size ? BYTES_CELL(recorded->size) : NO_CELL);
    report_field(report, "driver_free", has_size ? BYTES_CELL(recorded->driver_free) : NO_CELL);
    report_field(report, "outside_allocator",
                 has_size ? BYTES_CELL(recorded_outside(recorded, device->end.of[RESERVED]))
                          : NO_CELL);
    report_field(report, "memory_fraction",
                 recorded->memory_fraction > 0 ? REAL_CELL(recorded->memory_fraction) : NO_CELL);
    report_field(report, "ooms", has_counts ? COUNT_CELL(recorded->lifetime.oom_count) : NO_CELL);
    report_field(report, "retries",
                 has_counts ? COUNT_CELL(recorded->lifetime.retry_count) : NO_CELL);
    report_field(report, "peak_before_log", BOOL_CELL(device->is_peak_before_log));
    report_field(report, "log_peak_allocated", BYTES_CELL(device->log_peak.of[ALLOCATED]));
    report_field(report, "categories_recorded", BOOL_CELL(device->has_recorded_categories));
    report_close(report);
}

void report_recording(struct report *report, const struct device_summary *device)
{
    const struct recorded_device *recorded = &device->recorded;
    if (!recorded->has_size && !recorded->has_lifetime)
        return;

    write_fields(report, device);
    if (device->name.length)
        report_say(report, "The device is %s.", code_of(device->name).text);
    if (recorded->has_size)
        report_say(report, "%s", describe_outside(device).text);
    if (recorded_cap(recorded))
        report_say(report, "A memory fraction of %s lets the allocator reserve only %s.",
                   real_format(recorded->memory_fraction, 9).text,
                   size_in_prose(recorded_cap(recorded)).text);
    if (device->earlier_oom_count)
        report_say(report, "%s", describe_earlier_ooms(device->earlier_oom_count).text);
}
