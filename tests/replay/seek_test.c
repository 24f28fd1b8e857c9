#include "support.h"

#include "replay/seek.h"

enum {
    ALLOCATIONS = 15000, /* Enough events for many checkpoints. */
    LIFE = 50,
    BASE = 1 << 30,
    SEGMENT = 2 << 20,
    SEEKS = 300,
};

static void add_event(struct buffer *json, const char *action, size_t allocation, size_t size)
{
    buffer_format(json, "{\"action\": \"%s\", \"addr\": %zu, \"size\": %zu},", action,
                  BASE + allocation * SEGMENT, size);
}

static size_t size_of(size_t allocation)
{
    return 512 * (1 + allocation % 97);
}

/** Each allocation has a segment of its own, and goes with it after LIFE more have come. */
static void add_log(struct buffer *json)
{
    buffer_add_text(json, "{\"segments\": [], \"device_traces\": [[");
    for (size_t i = 0; i < ALLOCATIONS + LIFE; i++) {
        if (i < ALLOCATIONS) {
            add_event(json, "segment_alloc", i, SEGMENT);
            add_event(json, "alloc", i, size_of(i));
        }
        if (i >= LIFE) {
            add_event(json, "free_requested", i - LIFE, size_of(i - LIFE));
            add_event(json, "free_completed", i - LIFE, size_of(i - LIFE));
            add_event(json, "segment_free", i - LIFE, SEGMENT);
        }
    }
    buffer_truncate(json, json->bytes.count - 1);
    buffer_add_text(json, "]]}");
}

static void load_log(struct loaded *loaded)
{
    CLEANUP(buffer_deinit) struct buffer json = {0};
    struct slice text;
    add_log(&json);
    must(buffer_finish(&json, &text));
    must(load_history(text, loaded));
}

static void expect_heap(struct seeker *seeker, int32_t event, const struct counters *expected)
{
    const struct heap *heap;
    struct totals totals = {0};
    must(seek_heap(seeker, event, &heap));
    for (size_t i = 0; i < heap->segments.count; i++)
        totals_add_segment(&totals, heap, &heap->segments.items[i]);

    cr_assert(totals.allocated == expected->of[ALLOCATED] &&
                  totals.active == expected->of[ACTIVE] &&
                  totals.reserved == expected->of[RESERVED],
              "at event %d", (int)event);
}

Test(seek, any_order_gives_the_counters_of_a_replay_from_the_start)
{
    CLEANUP(loaded_deinit) struct loaded loaded;
    CLEANUP(replay_deinit) struct replay replay;
    load_log(&loaded);
    must(replay_init(&replay, &loaded.snapshot, 0, NULL));

    AUTO_FREE VEC(struct counters) counters = {0};
    for (struct replay_cursor cursor = replay_begin(&replay); replay_advance(&cursor);)
        must(VEC_PUSH(&counters, cursor.counters));

    CLEANUP(seeker_deinit) struct seeker seeker = {.replay = &replay};
    for (size_t i = 1; i <= SEEKS && counters.count; i++) {
        size_t event = i * i * 7919 % counters.count;
        expect_heap(&seeker, (int32_t)event, &counters.items[event]);
    }

    cr_assert_gt(seeker.checkpoints.count, 10);
    for (size_t i = seeker.checkpoints.count; i-- > 1 && counters.count;) {
        int32_t event = seeker.checkpoints.items[i].event;
        expect_heap(&seeker, event, &counters.items[event]);
        expect_heap(&seeker, event - 1, &counters.items[event - 1]);
    }
    expect_heap(&seeker, LOG_START, &replay.start);
}
