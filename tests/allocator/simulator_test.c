/* The rules that no recording in testdata/ reaches. */
#include "support.h"

#include "allocator/settings.h"
#include "allocator/simulator.h"

#define MIB ((uint64_t)1 << 20)
#define TOP ((uint64_t)1 << 46)

enum {
    MAIN,
    SIDE,
    PRIVATE,
    NO_SPLIT,
};

static struct settings settings;
static struct simulator simulator;
static uint32_t allocation_count;
static uint64_t address;

static void start(const char *text, uint64_t capacity, enum block_order order)
{
    static const struct pool_rules POOLS[] = {{.may_retry = true}, {0}, {.never_splits = true}};
    static const uint32_t POOL_OF_QUEUE[] = {[PRIVATE] = 1, [NO_SPLIT] = 2};
    struct simulator_options options = {{.settings = &settings},
                                        {capacity * MIB, NO_LIMIT, capacity * MIB * 2},
                                        order,
                                        TOP,
                                        64,
                                        COUNT_OF(POOLS),
                                        COUNT_OF(POOL_OF_QUEUE),
                                        POOLS,
                                        POOL_OF_QUEUE};
    cr_assert_null(settings_parse(slice_of(text), &settings));
    cr_assert_null(simulator_init(&simulator, &options));
}

static void stop(void)
{
    simulator_deinit(&simulator);
}

TestSuite(simulator, .fini = stop);

/** Sets `address`. */
static uint32_t allocate_bytes(uint32_t queue, uint64_t size)
{
    struct simulated_request request = {allocation_count, queue, size, NO_ADDRESS};
    cr_assert_null(simulator_allocate(&simulator, request, &address));
    return allocation_count++;
}

static uint32_t allocate(uint32_t queue, uint64_t mebibytes)
{
    return allocate_bytes(queue, mebibytes * MIB);
}

static void cache(uint32_t queue, uint64_t mebibytes)
{
    simulator_free(&simulator, allocate(queue, mebibytes));
}

static uint64_t address_after_a_tie(enum block_order order)
{
    start("", 1000, order);
    uint32_t older = allocate(MAIN, 100), newer = allocate(MAIN, 100);
    simulator_free(&simulator, newer);
    simulator_free(&simulator, older);
    allocate(MAIN, 100);
    return address;
}

Test(simulator, of_equal_blocks_the_lowest_wins)
{
    cr_expect_eq(address_after_a_tie(ORDER_FALLING), TOP - 200 * MIB);
}

Test(simulator, or_in_later_versions_the_oldest)
{
    cr_expect_eq(address_after_a_tie(ORDER_OLDEST), TOP - 100 * MIB);
}

Test(simulator, a_retry_gives_back_other_streams_but_no_live_pool)
{
    start("", 1000, ORDER_FALLING);
    cache(SIDE, 400);
    cache(PRIVATE, 400);
    allocate(MAIN, 500);
    cr_expect(simulator.retries == 1 && simulator.reserved == 900 * MIB);

    allocate(MAIN, 300);
    cr_expect_eq(address, NO_ADDRESS);
    cr_assert_null(simulator_end_pool(&simulator, 1));
    allocate(MAIN, 300);
    cr_expect(simulator.retries == 3 && simulator.reserved == 800 * MIB);
}

Test(simulator, a_private_request_does_not_retry)
{
    start("", 1000, ORDER_FALLING);
    cache(MAIN, 800);
    allocate(PRIVATE, 300);
    cr_expect(address == NO_ADDRESS && !simulator.retries);
    cr_expect_eq(simulator.least_refused, 1100 * MIB);
}

Test(simulator, a_retry_completes_deferred_frees_but_does_not_search_again)
{
    start("", 1000, ORDER_FALLING);
    cache(MAIN, 900);
    uint32_t held = allocate(MAIN, 600);
    allocate(MAIN, 300);
    cr_assert_null(simulator_defer_free(&simulator, held));
    cr_expect_eq(simulator.allocated, 300 * MIB);

    allocate(MAIN, 500);
    cr_expect_eq(address, NO_ADDRESS);
    allocate(MAIN, 500);
    simulator_free(&simulator, held);
    cr_expect(address != NO_ADDRESS && simulator.allocated == 800 * MIB);
}

Test(simulator, an_oversize_block_is_released_before_a_retry)
{
    start("max_split_size_mb:128", 1000, ORDER_FALLING);
    cache(MAIN, 100);
    cache(MAIN, 800);
    allocate(MAIN, 200);
    cr_expect(!simulator.retries && simulator.reserved == 300 * MIB);
}

Test(simulator, an_oversize_block_is_given_whole_within_its_slack)
{
    start("max_split_size_mb:128,max_non_split_rounding_mb:64", 1000, ORDER_FALLING);
    cache(MAIN, 300);
    cache(MAIN, 236);
    cr_expect_eq(simulator.reserved, 536 * MIB);
    allocate(MAIN, 238);
    cr_expect(simulator.reserved == 536 * MIB && simulator.allocated == 300 * MIB);
}

Test(simulator, a_no_split_pool_gives_whole_blocks)
{
    start("", 1000, ORDER_FALLING);
    allocate_bytes(NO_SPLIT, 512);
    cr_expect_eq(simulator.allocated, 2 * MIB);
}

Test(simulator, garbage_collection_takes_the_older_blocks_and_needs_a_cap)
{
    start("garbage_collection_threshold:0.5", 10000, ORDER_FALLING);
    cache(MAIN, 200);
    cache(MAIN, 400);
    allocate(SIDE, 20);
    cr_expect_eq(simulator.reserved, 620 * MIB);

    simulator.limits.cap = 1000 * MIB;
    allocate(SIDE, 30);
    cr_expect(!simulator.retries && simulator.reserved == 450 * MIB);
}

Test(simulator, the_cap_goes_by_an_ordinary_segment_even_for_an_expandable_one)
{
    start("expandable_segments:True", 1000, ORDER_FALLING);
    simulator.limits.cap = 112 * MIB;
    allocate(MAIN, 110);
    cr_expect_eq(simulator.reserved, 120 * MIB);
}

Test(simulator, unmapping_keeps_the_ends_of_a_free_block)
{
    start("expandable_segments:True", 1000, ORDER_FALLING);
    allocate(MAIN, 10);
    uint32_t middle = allocate(MAIN, 60);
    uint64_t start_of_middle = address;
    allocate(MAIN, 30);
    simulator_free(&simulator, middle);
    cr_assert_null(simulator_empty_cache(&simulator));
    cr_expect_eq(simulator.reserved, 60 * MIB);

    allocate(MAIN, 60);
    cr_expect(address == start_of_middle && simulator.reserved == 100 * MIB);
}

Test(simulator, an_npu_pads_and_in_an_expandable_segment_aligns)
{
    start("expandable_segments:True", 1000, ORDER_FALLING);
    simulator.sizing.padding = NPU_PADDING;
    allocate(MAIN, 4);
    uint64_t first = address;
    cr_expect_eq(simulator.allocated, 4 * MIB + 512);
    allocate(MAIN, 4);
    cr_expect_eq(address, first + 4 * MIB + 16384);
}
