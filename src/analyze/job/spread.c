#include "analyze/job/spread.h"

void spread_deinit(struct spread *spread)
{
    VEC_DEINIT(&spread->members);
    VEC_DEINIT(&spread->excess.list);
}

static struct error *add_member(struct spread *spread, struct intern_table *ranks, uint64_t rank,
                                struct member member)
{
    spread->has_all_peaks =
        spread->has_all_peaks && digest_knows_past(member.digest, member.device);

    uint32_t id;
    TRY(intern(ranks, KEY_OF(rank), &id));
    if (id >= spread->members.count)
        return VEC_PUSH(&spread->members, member);
    if (member_peak(&member) > member_peak(&spread->members.items[id]))
        spread->members.items[id] = member;
    return NULL;
}

static struct error *add_members(struct spread *spread, struct intern_table *ranks,
                                 const struct digests *digests)
{
    for (size_t i = 0; i < digests->list.count; i++) {
        const struct digest *digest = &digests->list.items[i];
        for (size_t j = 0; j < digest->devices.count; j++) {
            if (digest_counts_device(digest, &digest->devices.items[j]))
                TRY(add_member(spread, ranks, spread->is_by_rank ? digest->file.rank : i,
                               (struct member){digest, &digest->devices.items[j]}));
        }
    }
    return NULL;
}

static int compare_members(const void *left, const void *right)
{
    const struct member *a = left, *b = right;
    int order = COMPARE(member_peak(b), member_peak(a));
    return order ? order : COMPARE(a->digest, b->digest);
}

struct error *find_spread(const struct digests *digests, struct spread *ret)
{
    *ret = (struct spread){.is_by_rank = true, .has_all_peaks = true};
    bool has_one_rank = true;
    for (size_t i = 0; i < digests->list.count; i++) {
        const struct digest *digest = &digests->list.items[i];
        ret->is_by_rank = ret->is_by_rank && digest->file.rank != UNNUMBERED;
        has_one_rank = has_one_rank && digest->file.rank == digests->list.items[0].file.rank;
    }
    ret->is_by_rank = ret->is_by_rank && !has_one_rank;

    struct intern_table ranks = {0};
    struct error *err = add_members(ret, &ranks, digests);
    intern_deinit(&ranks);
    if (err || !ret->members.count)
        return err;

    VEC_SORT(&ret->members, compare_members);
    return find_changes(&spread_median(ret)->device->peak_sites,
                        &ret->members.items[0].device->peak_sites, &(struct moves){0},
                        &ret->excess);
}
