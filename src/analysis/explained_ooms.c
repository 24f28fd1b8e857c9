#include "analysis/explained_ooms.h"

#include "analysis/running_sites.h"

/** Goes through the OOMs of one device, in order. */
struct explainer {
    struct running_heap heap;
    struct running_sites holders;
    size_t most_sites;
    struct arena *arena;
};

static void explainer_deinit(struct explainer *explainer)
{
    running_heap_deinit(&explainer->heap);
    running_sites_deinit(&explainer->holders);
}

static struct error *explain(struct explainer *explainer, struct explained_oom *oom)
{
    const struct replay *replay = explainer->heap.replay;
    struct owner_names *names = explainer->holders.names;
    struct arena *arena = explainer->arena;
    oom->has_time = replay->has_times;
    oom->seconds = replay->has_times ? replay_seconds(replay, oom->event) : 0;
    TRY(arena_copy_text(arena, slice_of(describe_event(replay, oom->event).text), &oom->moment));

    struct owner_name site;
    TRY(name_site(names, replay->events[oom->event].stack, &site));
    oom->has_stack = replay->events[oom->event].stack != EMPTY_STACK;
    TRY(arena_copy_text(arena, owner_text(names, site.name), &oom->site));
    TRY(arena_copy_text(arena, owner_text(names, site.via), &oom->via));

    TRY(running_heap_move(&explainer->heap, oom->event));
    TRY(running_sites_follow(&explainer->holders, &explainer->heap));
    oom->oom = oom_explain(&explainer->heap);
    return running_sites_rank(&explainer->holders, explainer->most_sites, arena, &oom->holders);
}

static struct error *explain_last(struct explainer *explainer, size_t most,
                                  struct explained_ooms *ret)
{
    const struct replay *replay = explainer->heap.replay;
    int64_t time_us = NO_TIME;
    size_t left = replay->counts.of[ACTION_OOM];
    int32_t final_oom = find_final_oom(replay);

    for (int32_t event = 0; left; event++) {
        if (replay->events[event].action != ACTION_OOM)
            continue;
        time_us = MAX(time_us, replay->events[event].time_us);
        if (left-- > most)
            continue;
        TRY(VEC_PUSH(&ret->list, (struct explained_oom){replay->device, event, .time_us = time_us,
                                                        .was_caught = event != final_oom}));
        TRY(explain(explainer, &VEC_LAST(&ret->list)));
    }
    return NULL;
}

static int compare_ooms(const void *left, const void *right)
{
    const struct explained_oom *a = left, *b = right;
    if (a->time_us != b->time_us)
        return COMPARE(a->time_us, b->time_us);
    return a->device != b->device ? COMPARE((uint32_t)a->device, (uint32_t)b->device)
                                  : COMPARE(a->event, b->event);
}

struct oom_groups {
    struct intern_table sites, keys;
    VEC(struct explained_oom *) last;
};

static void oom_groups_deinit(struct oom_groups *groups)
{
    intern_deinit(&groups->sites);
    intern_deinit(&groups->keys);
    VEC_DEINIT(&groups->last);
}

static struct error *find_groups(struct explained_ooms *ooms)
{
    CLEANUP(oom_groups_deinit) struct oom_groups groups = {0};
    for (size_t i = ooms->list.count; i-- > 0;) {
        struct explained_oom *oom = &ooms->list.items[i];
        uint32_t key[] = {0, (uint32_t)oom->device, oom->oom.verdict}, id;
        TRY(intern(&groups.sites, oom->site, &key[0]));
        TRY(intern(&groups.keys, KEY_OF(key), &id));
        if (id == groups.last.count) {
            TRY(VEC_PUSH(&groups.last, oom));
            oom->smallest_request = oom->oom.request;
        }

        struct explained_oom *last = groups.last.items[id];
        last->group_count++;
        last->smallest_request = MIN(last->smallest_request, oom->oom.request);
        last->largest_request = MAX(last->largest_request, oom->oom.request);
    }
    return NULL;
}

struct error *explain_ooms(struct analysis *analysis, size_t most, size_t most_sites,
                           struct arena *arena, struct explained_ooms *ret)
{
    for (size_t i = 0; i < analysis->devices.count; i++) {
        const struct replay *replay = &analysis->devices.items[i].replay;
        if (!replay->counts.of[ACTION_OOM])
            continue;

        CLEANUP(explainer_deinit)
        struct explainer explainer = {running_heap_of(replay), .most_sites = most_sites,
                                      .arena = arena};
        TRY(analysis_names(analysis, BY_SITE, &explainer.holders.names));
        TRY(explain_last(&explainer, most, ret));
    }
    VEC_SORT(&ret->list, compare_ooms);
    return find_groups(ret);
}

struct error *add_oom_savings(struct analysis *analysis, struct arena *arena,
                              struct explained_ooms *ret)
{
    for (size_t i = 0; i < analysis->devices.count; i++) {
        struct analysed_device *device = &analysis->devices.items[i];
        size_t left = GROUPS_WITH_SAVINGS;
        for (size_t j = ret->list.count; left && j-- > 0;) {
            struct explained_oom *oom = &ret->list.items[j];
            if (oom->device != device->replay.device || !oom->group_count)
                continue;

            struct savings *savings = arena_allocate(arena, sizeof(*savings));
            if (!savings)
                return error_no_memory();
            TRY(find_savings(analysis, device, oom->event, arena, savings));
            oom->savings = savings;
            left--;
        }
    }
    return NULL;
}

bool leak_filled_device(const struct explained_oom *oom)
{
    if (!oom->savings || oom->oom.verdict == VERDICT_PRIVATE_POOL || oom->oom.is_private)
        return false;

    const struct leaked_memory *leak = &oom->savings->leak;
    uint64_t wanted = oom->savings->allocated + oom->oom.request;
    return leak->bytes > oom_least_saving(&oom->oom) && leak->bytes >= wanted / 4;
}
