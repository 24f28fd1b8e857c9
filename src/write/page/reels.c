/*
 * Reels as JSON for page.js:
 *
 *   {"moments": [[position, name], ...], "reels": [reel, ...]}
 *   reel: {"names": [[text, class], ...], "nodes": [parent, name, ...], "lines": [line, ...],
 *          "rest": line}
 *   line: [node, weight, change, change, ...]
 *
 * Node 0 is the root and is not listed. `rest` is all the stacks that did not fit.
 */
#include "write/json.h"
#include "write/label.h"
#include "write/page/page.h"
#include "write/svg/paint.h"

enum {
    LONGEST_NAME = 200,
    DEEPEST_STACK = 300,
};

struct ranked_path {
    uint32_t path;
    uint64_t highest;
};

struct packer {
    const struct reel *reel;
    size_t budget;
    VEC(struct ranked_path) paths;
    struct intern_table labels, edges;
    struct buffer names, nodes, lines, scratch;
    VEC(uint64_t) rest;
};

static int compare_paths(const void *left, const void *right)
{
    const struct ranked_path *a = left, *b = right;
    return a->highest != b->highest ? COMPARE(b->highest, a->highest) : COMPARE(a->path, b->path);
}

static struct error *rank_paths(struct packer *packer)
{
    for (uint32_t path = 0; path < reel_path_count(packer->reel); path++) {
        uint64_t highest = 0;
        for (size_t moment = 0; moment < packer->reel->moment_count; moment++)
            highest = MAX(highest, reel_weights(packer->reel, path)[moment]);
        if (highest)
            TRY(VEC_PUSH(&packer->paths, (struct ranked_path){path, highest}));
    }
    VEC_SORT(&packer->paths, compare_paths);
    return NULL;
}

static struct error *find_name(struct packer *packer, uint32_t label, uint32_t *ret)
{
    size_t known = intern_count(&packer->labels);
    TRY(intern(&packer->labels, KEY_OF(label), ret));
    if (*ret < known)
        return NULL;

    const struct profile *profile = &packer->reel->profile;
    enum label_kind kind = profile->labels.items[label].kind;
    struct label_forms forms;
    TRY(label_forms_of(profile_label_text(profile, label), kind, kind, &packer->scratch, &forms));

    struct slice text = forms.brief.length > LONGEST_NAME ? forms.core : forms.brief;
    buffer_add_text(&packer->names, known ? ",[" : "[");
    json_add_string_for_page(&packer->names,
                             slice_until(text, MIN(text.length, (size_t)LONGEST_NAME)));
    buffer_format(&packer->names, ",\"%s\"]", kind_class(kind));
    return NULL;
}

static bool is_full(const struct packer *packer)
{
    return packer->names.bytes.count + packer->nodes.bytes.count + packer->lines.bytes.count >
           packer->budget;
}

/** A stack that is too deep, or that fills the budget, ends early. */
static struct error *find_leaf(struct packer *packer, uint32_t path, uint32_t *ret)
{
    struct id_list labels = intern_key_ids(&packer->reel->profile.paths, path);
    *ret = 0;
    for (size_t i = 0; i < MIN(labels.count, (size_t)DEEPEST_STACK) && !is_full(packer); i++) {
        uint32_t edge[] = {*ret, 0};
        size_t known = intern_count(&packer->edges);
        TRY(find_name(packer, labels.ids[i], &edge[1]));
        TRY(intern(&packer->edges, KEY_OF(edge), ret));
        if ((*ret)++ == known)
            buffer_format(&packer->nodes, known ? ",%u,%u" : "%u,%u", edge[0], edge[1]);
    }
    return NULL;
}

static void add_line(struct buffer *out, uint32_t node, const uint64_t *weights, size_t count)
{
    buffer_format(out, "[%u", node);
    for (size_t i = 0; i < count; i++) {
        int64_t change = change_between(i ? weights[i - 1] : 0, weights[i]);
        buffer_add_byte(out, ',');
        buffer_add_text(out, integer_format((struct integer){(uint64_t)change, change < 0}).text);
    }
    buffer_add_byte(out, ']');
}

static struct error *pack(struct packer *packer)
{
    const struct reel *reel = packer->reel;
    TRY(rank_paths(packer));
    while (packer->rest.count < reel->moment_count)
        TRY(VEC_PUSH(&packer->rest, 0));

    for (size_t i = 0; i < packer->paths.count; i++) {
        uint32_t path = packer->paths.items[i].path, leaf;
        if (is_full(packer)) {
            for (size_t moment = 0; moment < reel->moment_count; moment++)
                packer->rest.items[moment] += reel_weights(reel, path)[moment];
            continue;
        }
        TRY(find_leaf(packer, path, &leaf));
        buffer_add_text(&packer->lines, i ? "," : "");
        add_line(&packer->lines, leaf, reel_weights(reel, path), reel->moment_count);
    }

    buffer_truncate(&packer->scratch, 0);
    add_line(&packer->scratch, 0, packer->rest.items, packer->rest.count);
    return NULL;
}

static struct error *write_part(struct output *out, const char *lead, struct buffer *part)
{
    struct slice text;
    TRY(buffer_finish(part, &text));
    output_text(out, lead);
    output_add(out, text);
    return NULL;
}

static struct error *write_packed(struct output *out, struct packer *packer)
{
    TRY(pack(packer));
    TRY(write_part(out, "\n{\"names\":[", &packer->names));
    TRY(write_part(out, "],\n\"nodes\":[", &packer->nodes));
    TRY(write_part(out, "],\n\"lines\":[", &packer->lines));
    TRY(write_part(out, "],\n\"rest\":", &packer->scratch));
    output_text(out, "}");
    return NULL;
}

static struct error *write_reel(struct output *out, const struct reel *reel, size_t budget)
{
    struct packer packer = {.reel = reel, .budget = budget};
    struct error *err = write_packed(out, &packer);
    VEC_DEINIT(&packer.paths);
    VEC_DEINIT(&packer.rest);
    intern_deinit(&packer.labels);
    intern_deinit(&packer.edges);
    buffer_deinit(&packer.names);
    buffer_deinit(&packer.nodes);
    buffer_deinit(&packer.lines);
    buffer_deinit(&packer.scratch);
    return err;
}

struct error *page_add_reels(struct output *out, const struct page_reels *reels)
{
    /* The default frames are the most, and get half. */
    static const size_t SIXTHS[REEL_COUNT] = {1, 2, 3};

    struct buffer moments = {0};
    for (size_t i = 0; i < reels->reels[0].moment_count; i++) {
        buffer_format(&moments, "%s[%s,", i ? "," : "",
                      real_format(reels->moments[i].position, 5).text);
        json_add_string_for_page(&moments, slice_of(reels->moments[i].name));
        buffer_add_byte(&moments, ']');
    }
    output_format(out, "<script type=\"application/json\" id=\"reel-%s\">", reels->name);
    struct error *err = write_part(out, "{\"moments\":[", &moments);
    buffer_deinit(&moments);

    for (size_t i = 0; i < REEL_COUNT && !err; i++) {
        output_text(out, i ? "," : "],\"reels\":[");
        err = write_reel(out, &reels->reels[i], reels->budget / 6 * SIXTHS[i]);
    }
    output_text(out, "]}</script>\n");
    return err;
}
