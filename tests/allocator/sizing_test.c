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
    cr_expect_eq(segment_size_for(1024, false), 2 * MIB);
    cr_expect_eq(segment_size_for(MIB + 512, false), 20 * MIB);
    cr_expect_eq(segment_size_for(11 * MIB, false), 12 * MIB);
    cr_expect_eq(segment_size_for(21 * MIB, true), 40 * MIB);
}
