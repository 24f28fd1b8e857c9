/* The two passes that can take over work which was done while the file was read. */
#include "replay/early_pairing.h"
#include "replay/passes.h"

struct error *count_events(struct replay *replay, struct early_pairing *early)
{
    struct event_counts *counts = &replay->counts;
    int32_t counted = early_pairing_hand_over_counts(early, replay);
    for (int32_t i = MAX(replay->first_real_event, counted); i < replay->event_count; i++)
        TRY(count_event(counts, &replay->events[i], i));

    replay->has_times = replay->first_real_event < replay->event_count && !counts->lacks_a_time;
    replay->last_oom = counts->after_last_oom ? counts->after_last_oom - 1 : NEVER;
    return NULL;
}

static void find_missing_actions(struct pairing *pairing)
{
    const struct replay *replay = pairing->replay;
    const uint32_t *counts = replay->counts.of;

    /* A wrapped log may well begin with one completion whose request fell off. */
    pairing->lacks_requests = counts[ACTION_ALLOC] && !counts[ACTION_FREE_REQUESTED];
    if (counts[ACTION_FREE_COMPLETED] == 1 && replay->events[0].action == ACTION_FREE_COMPLETED)
        pairing->lacks_requests = false;
    pairing->lacks_completions = !counts[ACTION_FREE_COMPLETED];
    pairing->replay->hides_pending_frees =
        pairing->lacks_completions && counts[ACTION_FREE_REQUESTED];
}

struct error *find_lifetimes(struct replay *replay, struct early_pairing *early, struct slots *ret)
{
    CLEANUP(pairing_deinit) struct pairing pairing = {.replay = replay};
    find_missing_actions(&pairing);
    if (!early_pairing_hand_over(early, &pairing))
        TRY(pairing_reserve(&pairing, (size_t)replay->event_count));
    TRY(finish_pairing(&pairing));

    *ret = pairing.slots;
    pairing.slots = (struct slots){0};
    return NULL;
}
