/* The page's frame, and its small widgets. */
#include "write/flame/style.h"
#include "write/html/page.h"
#include "write/prose_size.h"
#include "write/xml.h"

static void write_element(struct output *out, const char *start, const char *text, const char *end)
{
    output_text(out, start);
    xml_text(out, text);
    output_text(out, end);
}

static void write_device_switch(struct output *out, const int32_t *devices, size_t count)
{
    output_text(out, "<div class=\"switch devices\" role=\"group\" aria-label=\"Device\">");
    for (size_t i = 0; i < count; i++)
        output_format(out, "<button data-device=\"%d\" aria-pressed=\"%s\">%s</button>",
                      (int)devices[i], i ? "false" : "true",
                      devices[i] == HOST_DEVICE ? "host" : device_name(devices[i]).text);
    output_text(out, "</div>");
}

void page_open(struct output *out, const struct page_head *head)
{
    output_text(out, "<!DOCTYPE html>\n<html lang=\"en\">\n<head>\n<meta charset=\"utf-8\">\n"
                     "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
                     "<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; "
                     "img-src data:; style-src 'unsafe-inline'; script-src 'unsafe-inline'\">\n"
                     "<link rel=\"icon\" href=\"data:,\">\n");
    write_element(out, "<title>", head->title, ": ");
    write_element(out, "", head->subtitle, "</title>\n");
    output_format(out, "<style>\n%s</style>\n", PAGE_CSS);
    write_flame_style_for_page(out);
    output_text(
        out, "</head>\n<body>\n<svg class=\"flame definitions\" aria-hidden=\"true\">" HATCH_PATTERN
             "</svg>\n");

    write_element(out, "<header>\n<h1>", head->title, "</h1>\n");
    write_element(out, "<p>", head->subtitle, "</p>\n</header>\n<nav>");
    if (head->device_count > 1)
        write_device_switch(out, head->devices, head->device_count);
    for (size_t i = 0; i < head->link_count; i++)
        output_format(out, "<a href=\"#%s\">%s</a>", head->links[i].id, head->links[i].title);
    output_text(out, "</nav>\n<main>\n");
}

void page_close(struct output *out)
{
    output_format(
        out,
        "</main>\n<footer>Made by memviz. Hover over a size for its exact bytes.</footer>\n"
        "<script>\n%s</script>\n</body>\n</html>\n",
        PAGE_JS);
}

static void write_tile_value(struct output *out, struct number_text value)
{
    struct slice prose = slice_of(value.text);
    struct marked_size size;
    output_text(out, "<dd");
    if (take_marked_size(&prose, &size))
        xml_attribute(out, "title", size.exact.text);
    prose_unmark_sizes(value.text);
    write_element(out, ">", value.text, "</dd>");
}

void page_tiles(struct output *out, const struct tile *tiles, size_t count)
{
    output_text(out, "<dl class=\"tiles\">\n");
    for (const struct tile *tile = tiles; tile < tiles + count; tile++) {
        write_element(out, tile->is_alarming ? "<div class=\"alarm\"><dt>" : "<div><dt>",
                      tile->label, "</dt>");
        write_tile_value(out, tile->value);
        write_element(out, "<dd>", tile->note, "</dd></div>\n");
    }
    output_text(out, "</dl>\n");
}

void page_open_explorer(struct output *out)
{
    output_text(out, "<div class=\"explorer\">\n");
}

void page_close_explorer(struct output *out)
{
    output_text(out, "</div>\n");
}

void page_script_part(struct output *out, const char *css_class, const char *what)
{
    output_format(out, "<div class=\"%s\">", css_class);
    if (what)
        output_format(out, "<noscript>%s needs JavaScript.</noscript>", what);
    output_text(out, "</div>\n");
}

void page_open_panel(struct output *out, int32_t device, bool is_shown)
{
    output_format(out, "<div class=\"panel\" data-device=\"%d\"%s>\n", (int)device,
                  is_shown ? "" : " hidden");
}

void page_close_panel(struct output *out)
{
    output_text(out, "</div>\n");
}

void page_bars(struct output *out, const char *meaning, const struct page_bar *bars, size_t count)
{
    uint64_t highest = 0;
    for (size_t i = 0; i < count; i++)
        highest = MAX(highest, bars[i].bytes);

    write_element(out, "<figure class=\"bars\"><p>", meaning, "</p>");
    output_format(out, "<div class=\"%s\">\n", count > 128 ? "dense" : "");
    for (const struct page_bar *bar = bars; bar < bars + count; bar++) {
        output_format(out, "<i%s style=\"height:%s\" title=\"",
                      bar->is_alarming ? " class=\"alarm\"" : "",
                      percent_format(share_of(bar->bytes, highest), 2).text);
        xml_text(out, bar->name);
        output_format(out, ": %s (%s)\"></i>\n", size_format(bar->bytes).text,
                      exact_size_format(bar->bytes).text);
    }
    write_element(out, "</div><figcaption><span>", bars[0].name, "</span>");
    write_element(out, "<span>", bars[count - 1].name, "</span></figcaption></figure>\n");
}
