#include "write/table/site_table.h"

enum {
    SHOWN_VIAS = 2
};

static const char *explain(struct slice name)
{
    if (slice_is(name, LABEL_GAPS))
        return "(free memory)";
    return slice_is(name, LABEL_NO_FRAMES) ? "recording was off, or a backward pass" : "";
}

/** "adam.py:174:_init_group (50%), adam.py:178:_init_group (50%)" */
static void describe_vias(const struct site *site, bool is_for_people, char *out, size_t size)
{
    snprintf(out, size, "%s", is_for_people ? explain(site->name) : "");

    for (size_t i = 0; i < MIN(site->via_count, (size_t)SHOWN_VIAS); i++) {
        double share = share_of(site->vias[i].bytes, site->bytes);
        if (share < (i ? 0.1 : 0.02))
            break;

        size_t used = strlen(out);
        snprintf(out + used, size - used, "%s%s",
                 i                                        ? ", "
                 : slice_is(site->name, LABEL_BEFORE_LOG) ? "freed at "
                                                          : "",
                 (is_for_people ? code_of : short_label_for_programs)(site->vias[i].name).text);
        used = strlen(out);
        if (share < 0.995)
            snprintf(out + used, size - used, " (%s%%)", real_format(100 * share, 0).text);
    }
}

static void report_site(struct report *report, const struct site *site, uint64_t total)
{
    double share = share_of(site->bytes, total);
    char vias[SHOWN_VIAS * (sizeof(struct short_label) + 32)];
    describe_vias(site, report_is_for_people(report), vias, sizeof(vias));
    report_open_row(report,
                    (struct cell[]){FRAME_CELL(site->name), BYTES_CELL(site->bytes),
                                    SHARE_CELL(share), BAR_CELL(share), COUNT_CELL(site->count),
                                    FRAME_CELL(site->name), PROSE_CELL(vias)});

    report_array(report, "via");
    for (size_t i = 0; i < site->via_count; i++) {
        report_object(report, NULL);
        report_field(report, "frame", FRAME_CELL(site->vias[i].name));
        report_field(report, "bytes", BYTES_CELL(site->vias[i].bytes));
        report_close(report);
    }
    report_close(report);
    report_close(report);
}

struct sites first_sites(struct sites sites, size_t most)
{
    for (; sites.count > most; sites.count--) {
        sites.other += sites.items[sites.count - 1].bytes;
        sites.other_blocks += sites.items[sites.count - 1].count;
        sites.other_count++;
    }
    return sites;
}

void report_sites(struct report *report, const struct sites *sites, enum dimension by,
                  const char *key)
{
    const struct column columns[] = {
        {"site", NULL, true},
        {"bytes", "bytes", false},
        {NULL, "share", false},
        {NULL, "", true},
        {"count", "blocks", false},
        {NULL, dimension_name(by), true},
        {report->format == REPORT_CSV ? "via" : NULL, by < BY_CATEGORY ? "via" : "largest sites",
         true},
    };
    report_table(report, (struct table){key, true, COLUMNS_OF(columns)});
    for (size_t i = 0; i < sites->count; i++)
        report_site(report, &sites->items[i], sites->total);

    if (sites->other_count && report->format != REPORT_JSON) {
        char name[64];
        double share = share_of(sites->other, sites->total);
        snprintf(name, sizeof(name), "(%zu more)", sites->other_count);
        report_row(report,
                   (struct cell[]){TEXT_CELL(name), BYTES_CELL(sites->other), SHARE_CELL(share),
                                   BAR_CELL(share), COUNT_CELL(sites->other_blocks),
                                   TEXT_CELL(name), NO_CELL});
    }
    report_end_table(report);
}
