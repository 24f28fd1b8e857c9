#include "analysis/platform.h"

const struct backend_names *backend_names(enum backend backend)
{
    static const struct backend_names NAMES[] = {
        [BACKEND_UNKNOWN] = {"PYTORCH_CUDA_ALLOC_CONF", "torch.cuda", "nvidia-smi", "NCCL"},
        [BACKEND_CUDA] = {"PYTORCH_CUDA_ALLOC_CONF", "torch.cuda", "nvidia-smi", "NCCL"},
        [BACKEND_HIP] = {"PYTORCH_HIP_ALLOC_CONF", "torch.cuda", "rocm-smi", "RCCL"},
        [BACKEND_NPU] = {"PYTORCH_NPU_ALLOC_CONF", "torch.npu", "npu-smi info", "HCCL"},
        [BACKEND_XPU] = {"PYTORCH_ALLOC_CONF", "torch.xpu", "xpu-smi", "oneCCL"},
    };
    return &NAMES[backend];
}

enum backend backend_of(const struct replay *replay)
{
    struct slice variable = snapshot_string(replay->snapshot, replay->snapshot->settings.variable);
    if (replay->sizing.padding || replay->first_real_event)
        return BACKEND_NPU;
    if (slice_is(variable, backend_names(BACKEND_HIP)->variable))
        return BACKEND_HIP;
    return slice_is(variable, backend_names(BACKEND_XPU)->variable) ? BACKEND_XPU : BACKEND_CUDA;
}

static bool has_windows_path(const struct stack_table *table)
{
    for (uint32_t id = 0; id < intern_count(&table->frames); id++) {
        struct slice path = stack_table_frame(table, id).filename;
        if (path.length > 2 && path.data[1] == ':' && (path.data[2] == '\\' || path.data[2] == '/'))
            return true;
    }
    return false;
}

struct platform platform_of(const struct replay *replay)
{
    const struct snapshot *snapshot = replay->snapshot;
    const struct settings *settings = &snapshot->settings;
    struct platform platform = {backend_of(replay), EXPANDABLE_SUPPORTED,
                                has_windows_path(&snapshot->stacks), settings->is_recorded};
    if (settings->expandable_segments)
        return platform;

    if (settings->asks_for_expandable_segments)
        platform.expandable = EXPANDABLE_IGNORED;
    else if (platform.is_windows && platform.backend != BACKEND_XPU)
        platform.expandable = EXPANDABLE_NOT_ON_WINDOWS;
    else if (snapshot->heap.history.count)
        platform.expandable = EXPANDABLE_NOT_BEFORE_2_1;
    return platform;
}
