#include "write/flame/paint.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

/* Equal runs differ by this much of a frame, as blocks are rounded up by chance. script/picture.js
 * has the same. */
#define NOISE 0.005

enum {
    FIRST_HUE = PAINT_UNCHANGED + CHANGE_STEPS + 1
};

enum hue {
    HUE_HOT,
    HUE_MEM,
    HUE_IO,
    HUE_GREEN,
    HUE_AQUA,
    HUE_BLUE,
    HUE_YELLOW,
    HUE_ORANGE,
    HUE_RED,
    HUE_PURPLE,
};

/** The first and the last shade. All are light enough for dark text. */
static const uint32_t HUES[HUE_COUNT][2] = {
    [HUE_HOT] = {0xF4805E, 0xFAD264},    [HUE_MEM] = {0x7CD67C, 0x62D6CF},
    [HUE_IO] = {0x8E9BEF, 0xB9C4F5},     [HUE_GREEN] = {0x66C26E, 0xA6E3A0},
    [HUE_AQUA] = {0x5CC4C9, 0xA0E4E4},   [HUE_BLUE] = {0x74A8EE, 0xAECDF7},
    [HUE_YELLOW] = {0xDDC84A, 0xF3E78C}, [HUE_ORANGE] = {0xEE9A3C, 0xF8C381},
    [HUE_RED] = {0xF07F78, 0xF7B1AA},    [HUE_PURPLE] = {0xC58BE0, 0xE0BDF0},
};

static const struct {
    const char *css_class;
    const char *legend;
} KINDS[KIND_COUNT] = {
    [KIND_UNKNOWN] = {"group", NULL},
    [KIND_USER] = {"user", "your code"},
    [KIND_LIBRARY] = {"library", "library Python"},
    [KIND_PYTHON] = {"library", "Python"},
    [KIND_NATIVE] = {"native", "C++"},
    [KIND_OPERATOR] = {"native operator", "C++"},
    [KIND_TRACED_OPERATOR] = {"native operator", "C++"},
    [KIND_KERNEL] = {"kernel", "GPU work"},
    [KIND_NO_STACK] = {"unknown", "no stack"},
    [KIND_GAP] = {"gap", "rounding gaps"},
    [KIND_FREE] = {"free", "free memory"},
    [KIND_GROUP] = {"group", NULL},
};

static double change_of(const struct flame_node *node)
{
    double size = amount_to_double(amount_distance(node->after, node->before));
    return amount_compare(node->after, node->before) < 0 ? -size : size;
}

struct painter painter_for(const struct graph *graph)
{
    const struct flame_tree *tree = graph->tree;
    struct painter painter = {.graph = graph, .palette = graph->style->palette};

    if (tree->profile->is_differential) {
        painter.palette = PALETTE_AUTO;
        for (size_t i = 1; i < tree->nodes.count; i++) {
            double change = change_of(&tree->nodes.items[i]);
            painter.largest_change = MAX(painter.largest_change, MAX(change, -change));
        }
    } else if (!painter.palette && (!graph->has_kinds || graph->style->colors_by_name)) {
        painter.palette = PALETTE_HOT;
    }
    return painter;
}

/** The hues that flamegraph.pl's language palettes give to names and to their annotations. */
static enum hue language_hue(enum palette palette, struct slice name)
{
    static const char *const PERL[] = {"Perl", ".pl", ".pm", NULL};

    if (slice_ends_with(name, "_[k]"))
        return HUE_ORANGE;
    if (slice_ends_with(name, "_[i]"))
        return HUE_AQUA;
    if (slice_ends_with(name, "_[j]") || (palette == PALETTE_JAVA && slice_contains(name, ":::")))
        return HUE_GREEN;
    if (slice_contains(name, "::"))
        return HUE_YELLOW;

    bool is_language = palette == PALETTE_JAVA
                           ? slice_find_last_of(name, "/.") != SLICE_NOT_FOUND &&
                                 name.data[0] != '/' && name.data[0] != '['
                       : palette == PALETTE_JS ? slice_contains(name, ".js")
                                               : slice_any(slice_contains, name, PERL);
    return is_language ? HUE_GREEN : HUE_RED;
}

static bool is_language_palette(enum palette palette)
{
    return palette == PALETTE_JAVA || palette == PALETTE_JS || palette == PALETTE_PERL;
}

static enum hue hue_of(enum palette palette, struct slice name)
{
    static const enum hue PLAIN[] = {
        [PALETTE_HOT] = HUE_HOT,       [PALETTE_MEM] = HUE_MEM,       [PALETTE_IO] = HUE_IO,
        [PALETTE_WAKEUP] = HUE_AQUA,   [PALETTE_RED] = HUE_RED,       [PALETTE_GREEN] = HUE_GREEN,
        [PALETTE_BLUE] = HUE_BLUE,     [PALETTE_AQUA] = HUE_AQUA,     [PALETTE_YELLOW] = HUE_YELLOW,
        [PALETTE_PURPLE] = HUE_PURPLE, [PALETTE_ORANGE] = HUE_ORANGE,
    };
    if (palette == PALETTE_CHAIN)
        return slice_ends_with(name, "_[w]") ? HUE_AQUA : HUE_BLUE;
    return is_language_palette(palette) ? language_hue(palette, name) : PLAIN[palette];
}

static const char *hue_legend(enum palette palette, enum hue hue)
{
    static const char *const LEGENDS[HUE_COUNT] = {
        [HUE_AQUA] = "inlined", [HUE_YELLOW] = "C++", [HUE_ORANGE] = "kernel", [HUE_RED] = "other"};
    if (palette == PALETTE_CHAIN)
        return hue == HUE_AQUA ? "waker" : hue == HUE_BLUE ? "off-CPU" : NULL;
    if (!is_language_palette(palette))
        return NULL;
    if (hue != HUE_GREEN)
        return LEGENDS[hue];
    return palette == PALETTE_JAVA ? "Java" : palette == PALETTE_JS ? "JavaScript" : "Perl";
}

static unsigned choose_by_change(const struct painter *painter, const struct flame_node *node)
{
    double change = change_of(node);
    double scale = MIN(amount_to_double(node->total), painter->largest_change);
    if (MAX(change, -change) <= (painter->graph->tree->shows_losses ? NOISE * scale : 0))
        return PAINT_UNCHANGED;
    if (amount_is_zero(node->after))
        return PAINT_GONE;

    double strength = MIN(MAX(change, -change) / painter->largest_change, 1.0);
    unsigned step = MIN((unsigned)(strength * CHANGE_STEPS) + 1, (unsigned)CHANGE_STEPS);
    return change > 0 ? PAINT_UNCHANGED + step : PAINT_UNCHANGED - step;
}

unsigned painter_choose(const struct painter *painter, size_t node)
{
    const struct flame_tree *tree = painter->graph->tree;
    if (tree->profile->is_differential)
        return choose_by_change(painter, &tree->nodes.items[node]);
    return node ? painter_choose_for_name(painter, flame_tree_name(tree, node),
                                          tree->nodes.items[node].kind)
                : KIND_GROUP;
}

unsigned painter_choose_for_name(const struct painter *painter, struct slice name,
                                 enum label_kind kind)
{
    if (painter->palette == PALETTE_AUTO)
        return kind;

    /* Folded text uses a dash to part, say, user from kernel frames. */
    if (slice_is(name, "-") || slice_is(name, "--"))
        return KIND_GROUP;
    return FIRST_HUE + hue_of(painter->palette, name) * SHADE_COUNT +
           (unsigned)(XXH3_64bits(name.data, name.length) % SHADE_COUNT);
}

bool is_paint_of_change(unsigned number)
{
    return (number >= KIND_COUNT && number < FIRST_HUE) || number == PAINT_GONE;
}

bool painter_uses(const struct painter *painter, unsigned number)
{
    if (number < KIND_COUNT)
        return true;
    if (is_paint_of_change(number))
        return painter->graph->tree->profile->is_differential;

    enum hue hue = (number - FIRST_HUE) / SHADE_COUNT;
    return painter->palette != PALETTE_AUTO &&
           (hue == hue_of(painter->palette, slice_of("")) || hue_legend(painter->palette, hue));
}

static uint32_t blend(uint32_t from, uint32_t to, unsigned step, unsigned steps)
{
    uint32_t color = 0;
    for (unsigned shift = 0; shift < 24; shift += 8)
        color |= ((from >> shift & 0xFF) * (steps - step) + (to >> shift & 0xFF) * step) / steps
                 << shift;
    return color;
}

/** Growth is what the reader looks for, so even a little is stronger than any shrinking. */
static void describe_change(const struct painter *painter, unsigned number, struct paint *paint)
{
    /* The first and the last step, by whether it grew, and then by --negate. */
    static const uint32_t RAMPS[2][2][2] = {{{0xBFD9F7, 0xA3C8F2}, {0xF8CDC0, 0xF5BBAC}},
                                            {{0xF7A38F, 0xF2705B}, {0x86BBF5, 0x5AA2EC}}};
    enum {
        NEUTRAL = 0xE6E6E4
    };

    bool grew = number > PAINT_UNCHANGED;
    unsigned step = grew ? number - PAINT_UNCHANGED : PAINT_UNCHANGED - number;
    const uint32_t *ramp = RAMPS[grew][painter->graph->style->negate];
    paint->color = step ? blend(ramp[0], ramp[1], step - 1, CHANGE_STEPS - 1) : NEUTRAL;
    const char *same = painter->graph->tree->shows_losses ? "about the same" : "unchanged";
    paint->legend = !step ? same : grew ? "grew" : "shrank";
}

struct paint painter_describe(const struct painter *painter, unsigned number)
{
    struct paint paint = {.has_color = number >= KIND_COUNT};
    if (!paint.has_color) {
        snprintf(paint.css_class, sizeof(paint.css_class), "%s", KINDS[number].css_class);
        paint.legend = KINDS[number].legend;
        return paint;
    }

    snprintf(paint.css_class, sizeof(paint.css_class), "c%u", number - KIND_COUNT);
    if (number == PAINT_GONE) {
        paint = (struct paint){"gone", .legend = "gone"};
    } else if (number < FIRST_HUE) {
        describe_change(painter, number, &paint);
    } else {
        enum hue hue = (number - FIRST_HUE) / SHADE_COUNT;
        unsigned shade = (number - FIRST_HUE) % SHADE_COUNT;
        paint.color = blend(HUES[hue][0], HUES[hue][1], shade, SHADE_COUNT - 1);
        paint.legend = hue_legend(painter->palette, hue);
    }
    return paint;
}
