#include "write/export/folded.h"

void write_folded(struct output *out, const struct profile *profile)
{
    for (size_t i = 0; i < profile->samples.count && !out->failure; i++) {
        const struct sample *sample = &profile->samples.items[i];
        struct sample_labels labels = profile_sample_labels(profile, sample);
        for (size_t j = 0; j < labels.count; j++) {
            output_text(out, j ? ";" : "");
            output_add(out, profile_label_text(profile, sample_label(&labels, j)));
        }
        if (profile->is_differential)
            output_format(out, " %s", amount_format_plain(sample->before).text);
        output_format(out, " %s%s\n", sample->is_negative ? "-" : "",
                      amount_format_plain(sample->weight).text);
    }
}
