#include "redact/keys.h"

#include "base/common.h"

struct known_keys {
    enum rule rule;
    const char *keys; /* Joined by spaces. */
};

static const struct known_keys TORCH_KEYS[] = {
    /* Events, segments, blocks and frames */
    {RULE_PLAIN, "addr size stream time_us line pool_id device_free device address total_size "
                 "allocated_size active_size requested_size real_size segment_pool_id blocks "
                 "history is_expandable expandable_segment_base expandable_reservation_size "
                 "expandable_segment_size expandable_segment_handle_type fx_node_name "
                 "fx_node_target filename"},
    {RULE_WORD, "action state segment_type stage category categories fx_node_op"},
    {RULE_FRAME, "frames"},
    {RULE_OF_PARENT, "name"},
    {RULE_ANNOTATION, "compile_context external_annotations"},
    {RULE_LABEL, "user_metadata"},
    {RULE_TRACEBACK, "forward_frames fx_original_trace"},

    /* The root, and the allocator's settings */
    {RULE_PLAIN, "segments host_segments device_traces host_traces allocator_settings"},
    {RULE_PLAIN, "expandable_segments max_split_size garbage_collection_threshold "
                 "release_lock_on_cudamalloc pinned_use_cuda_host_register "
                 "pinned_num_register_threads graph_capture_record_stream_reuse "
                 "max_round_threshold max_cached_size"},
    {RULE_SETTINGS, "PYTORCH_ALLOC_CONF PYTORCH_CUDA_ALLOC_CONF PYTORCH_HIP_ALLOC_CONF "
                    "PYTORCH_NPU_ALLOC_CONF"},
    {RULE_COUNTERS, "roundup_power2_divisions"},
    {RULE_RECORDER, "memviz"},
};

static const struct known_keys RECORDER_KEYS[] = {
    {RULE_PLAIN, "device time_us"},
    {RULE_OF_PARENT, "name"},
    {RULE_VERSION, "memviz versions torch python cuda hip"},
    {RULE_PLAIN, "version steps total_memory driver_free memory_fraction lifetime allocated active "
                 "requested reserved ooms retries tensors parameters gradients optimizer_state"},
    {RULE_WORD, "reason"},
    {RULE_DEVICE_NAME, "devices"},
    {RULE_COUNTERS, "memory_stats"},
};

enum rule rule_of_key(struct slice key, bool is_in_recorder)
{
    const struct known_keys *known = is_in_recorder ? RECORDER_KEYS : TORCH_KEYS;
    size_t count = is_in_recorder ? COUNT_OF(RECORDER_KEYS) : COUNT_OF(TORCH_KEYS);
    for (size_t i = 0; i < count; i++) {
        if (slice_is_among(key, known[i].keys))
            return known[i].rule;
    }
    return RULE_DROP;
}
