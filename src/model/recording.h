/* What `memviz record` adds to a snapshot: facts about the process that PyTorch's keys lack. */
#pragma once

#include "base/vec.h"
#include "model/category.h"

#define AT_DUMP INT64_MAX

/** PyTorch's own counts, from the start of the process, whatever the log covers. */
struct lifetime {
    uint64_t allocated, active, requested, reserved; /* The peaks. */
    uint64_t oom_count, retry_count;
};

struct recorded_device {
    int32_t device;
    uint32_t name; /* A string id. */
    bool has_size; /* The next two are known. */
    uint64_t size, driver_free;
    double memory_fraction; /* 0 if there is none. */
    bool has_lifetime;
    struct lifetime lifetime;
};

struct recorded_tensor {
    uint64_t address;
    enum category category;
};

/** The parameters, gradients and optimizer state of one moment: a range of `tensors`. */
struct tensor_list {
    int32_t device;
    int64_t time_us; /* On the clock of the log; or AT_DUMP. */
    size_t first, count;
};

/** It is empty if the file is not the recorder's. */
struct recording {
    uint32_t reason; /* A string id: why the file was written. */
    VEC(struct recorded_device) devices;
    VEC(struct tensor_list) lists;
    VEC(struct recorded_tensor) tensors;
};

void recording_deinit(struct recording *recording);

/** Never NULL: nothing is known of a device that was not recorded. */
const struct recorded_device *recording_find(const struct recording *recording, int32_t device);

/** What follows "the" for the highest point of a log, which is not always the job's peak. */
static inline const char *name_highest_point(bool is_peak_before_log)
{
    return is_peak_before_log ? "log's highest point" : "peak";
}

/** The most that the memory fraction lets the allocator reserve; 0 if there is no such limit. */
uint64_t recorded_cap(const struct recorded_device *device);
/** What the CUDA context, libraries and other processes held at the dump. Needs `has_size`. */
uint64_t recorded_outside(const struct recorded_device *device, uint64_t reserved);
