#include "support.h"

#include "allocator/settings.h"

#define MIB ((uint64_t)1 << 20)

static bool parses(const char *text, struct settings *settings)
{
    struct error *err = settings_parse(slice_of(text), settings);
    bool is_valid = !err;
    error_destroy(err);
    return is_valid;
}

Test(settings, every_key_is_read_with_spaces_around_it)
{
    struct settings settings = {0};
    cr_assert(parses(" max_split_size_mb : 256, max_non_split_rounding_mb:1024 ,backend:native,"
                     "large_segment_size_mb:64, garbage_collection_threshold:.5,"
                     "per_process_memory_fraction:2.5e-1,expandable_segments:True,"
                     "release_lock_on_cudamalloc:True,throw_on_cudamalloc_oom:True,"
                     "graph_capture_record_stream_reuse:True,pinned_num_register_threads:8,"
                     "expandable_segments_reserve_by_class:[small:1,large:2],",
                     &settings));
    cr_expect_eq(settings.max_split_size, 256 * MIB);
    cr_expect_eq(settings.max_non_split_rounding, 1024 * MIB);
    cr_expect_eq(settings.large_segment_size, 64 * MIB);
    cr_expect_float_eq(settings.garbage_collection_threshold, 0.5, 1e-9);
    cr_expect_float_eq(settings.memory_fraction, 0.25, 1e-9);
    cr_expect(settings.has_memory_fraction && settings.expandable_segments);
    cr_expect(settings.release_lock_on_cudamalloc && settings.throw_on_cudamalloc_oom);
    cr_expect(settings.graph_capture_record_stream_reuse);
}

Test(settings, a_list_of_divisions_leaves_the_sizes_between_its_entries_alone)
{
    struct settings settings = {0};
    cr_assert(
        parses("roundup_power2_divisions:[ 4:8, 32:4, >:2 ],max_split_size_mb:99", &settings));
    const uint32_t expected[ROUNDUP_SLOTS] = {8, 8, 8, 0, 0, 4, 2, 2, 2, 2, 2, 2, 2, 2, 2, 2};
    cr_expect_arr_eq(settings.roundup_divisions, expected, sizeof(expected));
    cr_expect_eq(settings.max_split_size, 99 * MIB);
}

Test(settings, a_later_string_resets_some_and_keeps_others)
{
    struct settings settings = {0};
    cr_assert(parses("max_split_size_mb:99,roundup_power2_divisions:4,large_segment_size_mb:64,"
                     "expandable_segments:True",
                     &settings));
    cr_assert(parses("", &settings));
    cr_expect(!settings.max_split_size && !settings.roundup_divisions[3]);
    cr_expect(settings.expandable_segments && settings.large_segment_size == 64 * MIB);
}

Test(settings, the_large_segment_size_is_read_first)
{
    cr_expect(parses("max_split_size_mb:16,large_segment_size_mb:12", &(struct settings){0}));
    cr_expect_not(parses("max_split_size_mb:32,large_segment_size_mb:64", &(struct settings){0}));
}

Test(settings, an_invalid_entry_is_an_error_and_the_rest_still_applies)
{
    static const char *const INVALID[] = {
        "expandable_segments:true",
        "large_segment_size_mb:10",
        "max_split_size_mb:-1",
        "max_split_size_mb",
        "garbage_collection_threshold:1",
        "per_process_memory_fraction:1.5",
        "per_process_memory_fraction:e",
        "roundup_power2_divisions:3",
        "roundup_power2_divisions:[0:4]",
        "roundup_power2_divisions:[4:8",
        "roundup_power2_divisions:[",
        "backend:other",
        "colour:blue",
    };
    for (size_t i = 0; i < COUNT_OF(INVALID); i++) {
        char text[100];
        snprintf(text, sizeof(text), "max_non_split_rounding_mb:40,%s", INVALID[i]);
        struct settings settings = {0};
        cr_expect_not(parses(text, &settings), "%s", text);
        cr_expect_eq(settings.max_non_split_rounding, 40 * MIB, "%s", text);
    }
}
