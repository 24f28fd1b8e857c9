/* The stacks of the page's flame graphs, which its script draws. */
#include "write/flame/script_data.h"
#include "write/html/page.h"

struct error *page_add_flame_data(struct output *out, const char *name,
                                  const struct flame_graph *flame)
{
    struct graph_style style = {.inverted = true};
    struct graph graph = {.flame = flame, .tree = &flame->tree, .style = &style, .has_kinds = true};
    output_format(out, "<script type=\"application/json\" id=\"data-%s\">", name);
    TRY(write_script_data(out, &graph));
    output_text(out, "</script>\n");
    return NULL;
}
