#include "write/flame/style.h"

#include "write/flame/paint.h"

/* The files beside this one, which the build embeds. */
extern const char FLAME_CSS[], FLAME_DARK_CSS[];

static bool is_dark(uint32_t color)
{
    return 3 * (color >> 16) + 6 * (color >> 8 & 0xFF) + (color & 0xFF) < 10 * 128;
}

static void write_rules(struct output *out, const struct painter *painter, bool has_changes)
{
    const struct background *background = &painter->graph->style->background;

    output_format(out, "<style>\n%s", FLAME_CSS);
    if (!background->is_fixed)
        output_format(out, "@media (prefers-color-scheme: dark) {\n%s}\n", FLAME_DARK_CSS);
    else if (is_dark(background->top))
        output_text(out, FLAME_DARK_CSS);
    if (background->is_fixed)
        output_text(out, ".flame .page { fill: url(#backdrop); }\n");

    for (unsigned number = 0; number < PAINT_COUNT; number++) {
        struct paint paint = painter_describe(painter, number);
        if (paint.has_color &&
            (is_paint_of_change(number) ? has_changes : painter_uses(painter, number)))
            output_format(out, ".flame .%s rect { fill: #%06x; }\n", paint.css_class, paint.color);
    }
    output_text(out, "</style>\n");
}

void write_flame_style(struct output *out, const struct graph *graph)
{
    struct painter painter = painter_for(graph);
    write_rules(out, &painter, graph->tree->profile->is_differential);
}

void write_flame_style_for_page(struct output *out)
{
    struct graph graph = {.tree = &(struct flame_tree){0}, .style = &(struct graph_style){0}};
    write_rules(out, &(struct painter){.graph = &graph}, true);
}
