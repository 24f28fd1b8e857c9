#include "commands/browse/save.h"

#include "analysis/flame/flame_graph.h"
#include "base/utf8.h"
#include "cli/destination.h"
#include "model/job_file.h"
#include "write/flame/svg.h"

#include <sys/stat.h>

enum {
    LONGEST_STEM = 40
};

void suggest_svg_name(const struct browser *browser, char name[TYPED_SIZE])
{
    struct slice rest = slice_after_last(slice_of(browser->file), "/");
    struct slice stem = utf8_fit(slice_split(&rest, '.'), LONGEST_STEM);
    if (!stem.length || strcmp(browser->file, file_name("-")) == 0)
        stem = slice_of("memory");

    char moment[16] = "";
    if (browser_has_timeline(browser) && browser->axis->cursor == LOG_START)
        snprintf(moment, sizeof(moment), "-start");
    else if (browser_has_timeline(browser) && browser->axis->cursor < browser->axis->end)
        snprintf(moment, sizeof(moment), "-%d", (int)browser->axis->cursor);
    snprintf(name, TYPED_SIZE, "%.*s%s.svg", (int)stem.length, stem.data, moment);
    utf8_make_printable(name);
}

static bool passes_through(const struct flame_tree *tree, uint32_t node,
                           const struct sample *sample)
{
    struct sample_labels labels = profile_sample_labels(tree->profile, sample);
    const struct flame_node *nodes = tree->nodes.items;
    if (labels.count < nodes[node].depth)
        return false;

    for (; node; node = nodes[node].parent) {
        uint32_t label = sample_label(&labels, nodes[node].depth - 1);
        if (slice_compare(profile_label_text(tree->profile, label), flame_tree_name(tree, node)))
            return false;
    }
    return true;
}

/** `zoomed` borrows all but its samples. */
static struct error *keep_zoomed_samples(const struct browser *browser, struct profile *zoomed)
{
    for (size_t i = 0; i < browser->profile.samples.count; i++) {
        const struct sample *sample = &browser->profile.samples.items[i];
        if (passes_through(&browser->graph.tree, browser->graph.zoom, sample))
            TRY(VEC_PUSH(&zoomed->samples, *sample));
    }
    return NULL;
}

static void free_samples(struct profile *profile)
{
    VEC_DEINIT(&profile->samples);
}

static struct error *write_picture(const struct browser *browser, struct output *out)
{
    CLEANUP(free_samples) struct profile zoomed = browser->profile;
    memset(&zoomed.samples, 0, sizeof(zoomed.samples));
    TRY(keep_zoomed_samples(browser, &zoomed));

    struct listing_options listing = {graph_metrics_of(browser->style).min_share, SVG_LISTING_BYTES,
                                      NULL};
    CLEANUP(flame_graph_deinit) struct flame_graph flame = {0};
    TRY(flame_graph_build(&zoomed, &(struct merge_options){0}, &listing, &flame));

    struct moment_text moment = {""};
    if (browser_has_timeline(browser))
        moment = describe_event(&browser->device->replay, browser->axis->cursor);

    struct graph graph = browser_caption(browser);
    graph.flame = &flame;
    graph.tree = &flame.tree;
    graph.moment = moment.text;
    return write_svg(out, &graph);
}

struct error *save_svg(struct browser *browser, const struct options *options, const char *path)
{
    /* A pipe would block the keys, and the terminal is in use. */
    struct stat status;
    if (stat(path, &status) == 0 && !S_ISREG(status.st_mode))
        return error_advise(error_create(ERROR_USAGE, "that is not a plain file"),
                            "choose another name");

    struct options to_file = *options;
    struct destination destination;
    to_file.output = path;
    TRY(browser_update_graph(browser));
    TRY(destination_open(&destination, &to_file));

    struct error *err = write_picture(browser, &destination.out);
    if (!err)
        return destination_commit(&destination);
    destination_abandon(&destination);
    return err;
}
