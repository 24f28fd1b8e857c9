#include "support.h"

#include "allocator/sizing.h"

#define MIB ((uint64_t)1 << 20)

Test(sizing, requests_round_to_512_after_any_padding)
{
    struct sizing cuda = {.settings = &(struct settings){0}};
    struct sizing npu = {.settings = cuda.settings, .padding = 32};
    cr_expect_eq(sizing_round(&cuda, 1), 512);
    cr_expect_eq(sizing_round(&cuda, 512), 512);
    cr_expect_eq(sizing_round(&cuda, 513), 1024);
    cr_expect_eq(sizing_round(&npu, 480), 512);
    cr_expect_eq(sizing_round(&npu, 512), 1024);
}

Test(sizing, divisions_apply_to_their_own_range_of_sizes)
{
    struct sizing sizing = {.settings = &(struct settings){.roundup_divisions = {[2] = 4}}};
    cr_expect_eq(sizing_round(&sizing, 4 * MIB + 1), 5 * MIB);
    cr_expect_eq(sizing_round(&sizing, 8 * MIB + 1), 8 * MIB + 512);
}

Test(sizing, a_new_segment_is_larger_than_the_request)
{
    const struct settings *settings = &(struct settings){0};
    cr_expect_eq(segment_size_for(settings, 1024, false), 2 * MIB);
    cr_expect_eq(segment_size_for(settings, MIB + 512, false), 20 * MIB);
    cr_expect_eq(segment_size_for(settings, 11 * MIB, false), 12 * MIB);
    cr_expect_eq(segment_size_for(settings, 21 * MIB, true), 40 * MIB);
}

Test(sizing, the_large_segment_size_sets_the_granule_and_the_slack_over_the_limit)
{
    struct settings settings = {.large_segment_size = 128 * MIB, .max_split_size = 256 * MIB};
    struct sizing sizing = {.settings = &settings};
    cr_expect_eq(segment_size_for(&settings, 2 * MIB, false), 128 * MIB);
    cr_expect_eq(segment_size_for(&settings, 129 * MIB, true), 256 * MIB);
    cr_expect_eq(sizing_slack(&sizing, false, 256 * MIB), 128 * MIB);
    cr_expect(may_serve(&settings, 384 * MIB - 512, 256 * MIB));
    cr_expect_not(may_serve(&settings, 384 * MIB, 256 * MIB));

    settings.max_non_split_rounding = 1024 * MIB;
    cr_expect(may_serve(&settings, 1024 * MIB, 256 * MIB));
}

Test(sizing, only_some_sizes_can_come_of_rounding)
{
    struct sizing sizing = {.settings = &(struct settings){0}};
    cr_expect(sizing_may_round_to(&sizing, 100 * MIB + 1, 112 * MIB));
    cr_expect(sizing_may_round_to(&sizing, 100 * MIB + 1, 128 * MIB));
    cr_expect_not(sizing_may_round_to(&sizing, 100 * MIB + 1, 110 * MIB));
    cr_expect_not(sizing_may_round_to(&sizing, 100 * MIB + 1, 256 * MIB));
}
