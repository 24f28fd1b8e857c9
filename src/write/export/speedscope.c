/* speedscope's file format: shared frames, and a sampled profile for each kind of weight. */
#include "write/export/export.h"
#include "write/json.h"

#include <inttypes.h>

/* speedscope recognises its files by this. Nothing is fetched. */
#define SCHEMA "https://www.speedscope.app/file-format-schema.json"

struct exporter {
    struct output *out;
    const struct profile *profile;
    struct buffer *scratch;
};

static struct error *write_string(struct exporter *exporter, const char *prefix, struct slice text)
{
    buffer_truncate(exporter->scratch, 0);
    json_add_string(exporter->scratch, text);
    TRY(buffer_finish(exporter->scratch, &text));
    output_text(exporter->out, prefix);
    output_add(exporter->out, text);
    return NULL;
}

static struct error *write_frames(struct exporter *exporter)
{
    for (uint32_t text = 0; text < intern_count(&exporter->profile->texts); text++) {
        struct frame frame = exported_frame(exporter->profile, text);
        TRY(write_string(exporter, text ? ",\n{\"name\":" : "\n{\"name\":", frame.name));
        if (frame.filename.length)
            TRY(write_string(exporter, ",\"file\":", frame.filename));
        if (frame.line.bits)
            output_format(exporter->out, ",\"line\":%" PRIu64, frame.line.bits);
        output_text(exporter->out, "}");
    }
    return NULL;
}

static void write_stacks(const struct exporter *exporter, size_t measure)
{
    const struct profile *profile = exporter->profile;
    const char *separator = "";
    for (size_t i = 0; i < profile->samples.count; i++) {
        if (!exported_value(profile, i, measure))
            continue;

        struct sample_labels labels = profile_sample_labels(profile, &profile->samples.items[i]);
        output_format(exporter->out, "%s\n[", separator);
        for (size_t j = 0; j < labels.count; j++)
            output_format(exporter->out, j ? ",%u" : "%u",
                          profile->labels.items[sample_label(&labels, j)].text);
        output_text(exporter->out, "]");
        separator = ",";
    }
}

static void write_profile(const struct exporter *exporter, size_t measure)
{
    struct output *out = exporter->out;
    struct measure about = exported_measures(exporter->profile).list[measure];
    const char *name = exporter->profile->measures.list ? about.name : measure ? "bytes" : "blocks";
    output_format(out, "\n{\"type\":\"sampled\",\"name\":\"%s\",\"unit\":\"%s\",\"samples\":[",
                  name, strcmp(about.unit, "count") == 0 ? "none" : about.unit);
    write_stacks(exporter, measure);

    uint64_t total = 0;
    output_text(out, "],\n\"weights\":[");
    for (size_t i = 0; i < exporter->profile->samples.count; i++) {
        uint64_t weight = exported_value(exporter->profile, i, measure);
        if (weight)
            output_format(out, "%s%" PRIu64, total ? "," : "", weight);
        total += weight;
    }
    output_format(out, "],\n\"startValue\":0,\"endValue\":%" PRIu64 "}", total);
}

struct error *write_speedscope(struct output *out, const struct profile *profile, const char *title)
{
    CLEANUP(buffer_deinit) struct buffer scratch = {0};
    struct exporter exporter = {out, profile, &scratch};
    TRY(write_string(&exporter, "{\"$schema\":\"" SCHEMA "\",\"exporter\":\"memviz\",\"name\":",
                     slice_of(title)));
    output_text(out, ",\"activeProfileIndex\":0,\n\"shared\":{\"frames\":[");
    TRY(write_frames(&exporter));

    output_text(out, "]},\n\"profiles\":[");
    struct measures measures = exported_measures(profile);
    for (size_t i = 0; i < measures.count; i++) {
        output_text(out, i ? "," : "");
        write_profile(&exporter, (measures.main + i) % measures.count);
    }
    output_text(out, "]}\n");
    return NULL;
}
