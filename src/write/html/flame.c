/* The page's flame graphs, which page.js draws. */
#include "write/flame/script_data.h"
#include "write/html/page.h"
#include "write/xml.h"

void page_flame_graph(struct output *out, const char *data_name, enum flame_role role,
                      size_t moment)
{
    static const char *const ROLES[] = {"fixed", "follows", "difference"};
    output_format(out,
                  "<figure class=\"flame %s\" data-name=\"%s\" data-moment=\"%zu\">"
                  "<noscript>The flame graph needs JavaScript.</noscript></figure>\n",
                  ROLES[role], data_name, moment);
}

struct error *page_add_flame_data(struct output *out, const char *name,
                                  const struct flame_graph *flame,
                                  const struct page_moment *moments)
{
    /* A line for each moment: its position, a space and its name. */
    output_format(out, "<script type=\"application/json\" id=\"data-%s\" data-moments=\"", name);
    for (size_t i = 0; i < flame->tree.profile->moment_count; i++) {
        output_format(out, "%s%s ", i ? "&#10;" : "", real_format(moments[i].position, 5).text);
        xml_text(out, moments[i].name);
    }
    output_text(out, "\">");

    struct graph_style style = {.inverted = true};
    struct graph graph = {.flame = flame, .tree = &flame->tree, .style = &style, .has_kinds = true};
    TRY(write_script_data(out, &graph));
    output_text(out, "</script>\n");
    return NULL;
}
