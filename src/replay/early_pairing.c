#include "replay/early_pairing.h"

#include "base/ring.h"
#include "replay/passes.h"

enum {
    CHUNK_EVENTS = 4096,
    CHUNK_COUNT = 4,
    FEWEST_EVENTS = 4 * CHUNK_EVENTS, /* A shorter log is not worth a thread. */
};

/* The reader's array moves as it grows, so the thread gets copies. */
struct pairing_thread {
    pthread_t id;
    struct pairing *pairing;
    struct error *failure;
    struct ring ring;
    struct pairing_event chunks[CHUNK_COUNT][CHUNK_EVENTS];
};

static struct error *take_chunk(struct pairing *pairing, const struct pairing_event *chunk)
{
    int32_t first = (int32_t)pairing->allocation_of_event.count;
    for (int32_t i = 0; i < CHUNK_EVENTS; i++)
        TRY(count_event(&pairing->replay->counts, &chunk[i].event, first + i));
    return pair_events(pairing, chunk, CHUNK_EVENTS);
}

static void *pair_chunks(void *argument)
{
    struct pairing_thread *thread = argument;
    for (size_t slot; !thread->failure && ring_wait_for_filled(&thread->ring, &slot);) {
        thread->failure = take_chunk(thread->pairing, thread->chunks[slot]);
        ring_mark_emptied(&thread->ring);
    }
    ring_close(&thread->ring);
    return NULL;
}

/** NULL if it does not start. */
static struct pairing_thread *start_thread(struct pairing *pairing)
{
    struct pairing_thread *thread = malloc(sizeof(*thread));
    if (!thread)
        return NULL;

    thread->pairing = pairing;
    thread->failure = NULL;
    ring_init(&thread->ring, CHUNK_COUNT);
    if (pthread_create(&thread->id, NULL, pair_chunks, thread) == 0)
        return thread;
    ring_deinit(&thread->ring);
    free(thread);
    return NULL;
}

static void drop_work(struct early_pairing *early)
{
    pairing_deinit(&early->pairing);
    replay_deinit(&early->draft);
    early->pairing = (struct pairing){0};
    early->draft = (struct replay){0};
}

/** If anything fails, the replay itself does the work, and meets the failure again. */
static void begin(struct early_pairing *early, const struct event_log *log)
{
    early->has_begun = true;
    early->pairing.replay = &early->draft;

    /* An earlier dump leaves an event in the log of every device, used or not. */
    while (early->first_event < log->events.count &&
           log->events.items[early->first_event].action == ACTION_SNAPSHOT)
        early->first_event++;
    early->next_event = early->first_event;

    struct error *err = pairing_reserve(&early->pairing, log->events.capacity);
    early->thread = err ? NULL : start_thread(&early->pairing);
    error_destroy(err);
    if (!early->thread)
        drop_work(early);
}

static void see_log(void *context, const struct event_log *log)
{
    struct early_pairing *early = context;
    if (!early->has_begun && log->events.count >= FEWEST_EVENTS)
        begin(early, log);

    struct pairing_thread *thread = early->thread;
    for (size_t slot; thread && log->events.count - early->next_event >= CHUNK_EVENTS &&
                      ring_wait_for_empty(&thread->ring, &slot);
         early->next_event += CHUNK_EVENTS) {
        copy_for_pairing(log, log->events.items + early->next_event, CHUNK_EVENTS,
                         thread->chunks[slot]);
        ring_mark_filled(&thread->ring);
    }
}

struct log_listener early_pairing_listener(struct early_pairing *early)
{
    return (struct log_listener){see_log, early};
}

void early_pairing_finish(struct early_pairing *early)
{
    struct pairing_thread *thread = early->thread;
    if (!thread)
        return;

    ring_close(&thread->ring);
    pthread_join(thread->id, NULL);
    if (thread->failure)
        drop_work(early);
    error_destroy(thread->failure);
    ring_deinit(&thread->ring);
    free(thread);
    early->thread = NULL;
}

void early_pairing_destroy(struct early_pairing *early)
{
    if (!early)
        return;
    early_pairing_finish(early);
    drop_work(early);
    free(early);
}

static bool is_of(const struct early_pairing *early, const struct replay *replay)
{
    return early && early->pairing.replay && !replay->first_real_event &&
           replay->events == replay->snapshot->log.events.items + early->first_event &&
           early->next_event - early->first_event <= (size_t)replay->event_count;
}

int32_t early_pairing_hand_over_counts(struct early_pairing *early, struct replay *ret)
{
    if (!is_of(early, ret))
        return 0;
    ret->counts = early->draft.counts;
    early->draft.counts = (struct event_counts){0};
    return (int32_t)(early->next_event - early->first_event);
}

bool early_pairing_hand_over(struct early_pairing *early, struct pairing *ret)
{
    struct replay *replay = ret->replay;
    if (!is_of(early, replay) || ret->lacks_requests || ret->lacks_completions) {
        /* A device with hardly any events may come before the one that the work is of. */
        if (early && replay->event_count >= CHUNK_EVENTS)
            drop_work(early);
        return false;
    }

    *ret = early->pairing;
    ret->replay = replay;
    replay->allocations = early->draft.allocations;
    replay->unlogged = early->draft.unlogged;
    replay->contradiction_count = early->draft.contradiction_count;
    replay->first_contradiction = early->draft.first_contradiction;
    replay->contradiction = early->draft.contradiction;
    early->pairing = (struct pairing){0};
    early->draft = (struct replay){0};
    return true;
}
