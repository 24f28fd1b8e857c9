#include "write/flame/script_data.h"

#include "base/utf8.h"
#include "write/flame/paint.h"
#include "write/json.h"
#include "write/label.h"

enum name_flag {
    NAME_IS_LEVEL = 1, /* Not code, so it stays at the root of a bottom-up graph. */
    NAME_IS_FREE = 2,
};

struct data_writer {
    const struct graph *graph;
    struct painter painter;
    struct buffer json, names, scratch;

    uint32_t *name_numbers; /* By name_key(): the place in `names`, plus one. */
    uint32_t name_count;
    struct intern_table odd_characters; /* Those in the names that are not one cell wide. */
};

static void add_number(struct buffer *out, uint32_t number)
{
    buffer_add_text(out, integer_format((struct integer){number, false}).text);
}

static void add_text_member(struct buffer *out, const char *key, const char *text)
{
    buffer_format(out, ",\"%s\":", key);
    json_add_string_for_page(out, slice_of(text));
}

static void add_real_member(struct buffer *out, const char *key, double number)
{
    buffer_format(out, ",\"%s\":%s", key, real_format(number, 9).text);
}

static void add_flag_member(struct buffer *out, const char *key, bool flag)
{
    buffer_format(out, ",\"%s\":%s", key, flag ? "true" : "false");
}

static void add_settings(struct buffer *out, const struct graph *graph)
{
    const struct graph_style *style = graph->style;
    struct graph_metrics metrics = graph_metrics_of(style);
    struct min_width min = style->min_width;

    buffer_format(out, "{\"margin\":%d,\"inset\":%d", GRAPH_MARGIN, TEXT_INSET);
    add_real_member(out, "fontSize", metrics.font_size);
    add_real_member(out, "cellWidth", metrics.cell_width);
    add_real_member(out, "frameHeight", metrics.frame_height);
    add_real_member(out, "minWidth",
                    min.is_percent ? 0
                    : min.is_given ? min.value
                                   : DEFAULT_MIN_WIDTH);
    add_real_member(out, "minShare", min.is_percent ? metrics.min_share : 0);
    add_text_member(out, "total",
                    amount_compare(style->total, graph->tree->nodes.items[0].total) > 0
                        ? amount_format_plain(style->total).text
                        : "0");
    add_text_member(out, "countName", graph_count_name(graph));
    add_text_member(out, "nameType", style->name_type ? style->name_type : "");
    add_flag_member(out, "hasFixedWidth", style->width > 0);
    add_flag_member(out, "isInverted", style->inverted);
    add_flag_member(out, "isReversed", graph->tree->is_reversed);
    add_flag_member(out, "keepsOrder", graph->tree->keeps_order);
    add_flag_member(out, "isDifferential", graph->tree->profile->is_differential);
    add_flag_member(out, "showsLosses", graph->tree->shows_losses);
}

static void add_paints(struct buffer *out, const struct painter *painter)
{
    buffer_format(out, ",\n\"rootPaint\":%d,\"unchangedPaint\":%d,\"gonePaint\":%d,\"paints\":{",
                  KIND_GROUP, PAINT_UNCHANGED, PAINT_GONE);
    for (unsigned number = 0; number < PAINT_COUNT; number++) {
        struct paint paint = painter_describe(painter, number);
        if (painter_uses(painter, number))
            buffer_format(out, "%s\"%u\":[\"%s\",\"%s\"]", number ? "," : "", number,
                          paint.css_class, paint.legend ? paint.legend : "");
    }
    buffer_add_byte(out, '}');
}

static struct error *note_odd_characters(struct data_writer *writer, struct slice text)
{
    for (size_t length; text.length; text = slice_from(text, length)) {
        uint32_t code_point, id;
        length = (unsigned char)text.data[0] < 0x80 ? 1 : utf8_decode(text, &code_point);
        if (length > 1 && utf8_width(slice_until(text, length)) != 1)
            TRY(intern(&writer->odd_characters, slice_until(text, length), &id));
    }
    return NULL;
}

static void add_odd_characters(struct data_writer *writer)
{
    buffer_add_text(&writer->json, ",\n\"cells\":{");
    for (uint32_t id = 0; id < intern_count(&writer->odd_characters); id++) {
        struct slice character = intern_key(&writer->odd_characters, id);
        buffer_add_text(&writer->json, id ? "," : "");
        json_add_string_for_page(&writer->json, character);
        buffer_format(&writer->json, ":%zu", utf8_width(character));
    }
    buffer_add_byte(&writer->json, '}');
}

/** A form is empty if it is the same as the one before, and empty ones at the end are left out. */
static void add_forms(struct buffer *out, const struct label_forms *forms)
{
    struct slice texts[] = {forms->shortened, forms->core, slice_of(forms->hint)};
    texts[0].length = slice_compare(forms->shortened, forms->name) ? texts[0].length : 0;
    texts[1].length = slice_compare(forms->core, forms->shortened) ? texts[1].length : 0;

    size_t count = COUNT_OF(texts);
    while (count && !texts[count - 1].length)
        count--;
    for (size_t i = 0; i < count; i++) {
        buffer_add_byte(out, ',');
        json_add_string_for_page(out, texts[i]);
    }
}

static struct error *add_name(struct data_writer *writer, const struct listed_frame *frame)
{
    const struct profile *profile = writer->graph->tree->profile;
    struct slice text = profile_label_text(profile, frame->label);
    enum label_kind own_kind = profile->labels.items[frame->label].kind;
    struct label_forms forms;
    TRY(label_forms_of(text, own_kind, frame->kind, &writer->scratch, &forms));

    struct buffer *out = &writer->names;
    buffer_add_text(out, writer->name_count++ ? ",[" : "[");
    json_add_string_for_page(out, forms.name);
    buffer_add_byte(out, ',');
    add_number(out, 4 * painter_choose_for_name(&writer->painter, text, frame->kind) +
                        (own_kind >= KIND_NO_STACK ? NAME_IS_LEVEL : 0U) +
                        (frame->kind == KIND_FREE ? NAME_IS_FREE : 0U));
    add_forms(out, &forms);
    buffer_add_byte(out, ']');
    return note_odd_characters(writer, forms.name);
}

/** A name's forms depend on its label, and on whether it is drawn as free memory. */
static size_t name_key(const struct listed_frame *frame)
{
    return 2 * (size_t)frame->label + (frame->kind == KIND_FREE);
}

static struct error *add_tree(struct data_writer *writer, const struct listed_tree *tree)
{
    static const char *const CHOICES[] = {FRAME_CHOICES(AS_TEXT)};

    buffer_format(&writer->json, "\n{\"frames\":\"%s\",\"nodes\":\"", CHOICES[tree->frames]);
    for (size_t i = 0; i < tree->list.count; i++) {
        const struct listed_frame *frame = &tree->list.items[i];
        uint32_t *number = &writer->name_numbers[name_key(frame)];
        if (i && frame->depth != frame[-1].depth + 1)
            add_number(&writer->json, frame->depth);
        if (*number) {
            buffer_add_byte(&writer->json, ',');
            add_number(&writer->json, *number - 1);
        } else {
            TRY(add_name(writer, frame));
            *number = writer->name_count;
        }
        buffer_add_byte(&writer->json, ';');
    }
    buffer_add_text(&writer->json, "\"}");
    return NULL;
}

static void add_line(struct buffer *out, const struct flame_listing *listing, size_t line)
{
    for (size_t i = 0; i < listing->tree_count; i++) {
        add_number(out, listing->ends.items[line * listing->tree_count + i]);
        buffer_add_byte(out, ',');
    }

    const struct amount *weights = listing->weights.items + line * listing->column_count;
    for (size_t i = 0; i < listing->column_count; i++) {
        if (i == 0 || amount_compare(weights[i], weights[i - 1]))
            buffer_add_text(out, amount_format_plain(weights[i]).text);
        buffer_add_byte(out, i + 1 < listing->column_count ? ',' : ';');
    }
}

static struct error *write_data(struct output *out, struct data_writer *writer)
{
    const struct flame_listing *listing = &writer->graph->flame->listing;
    struct buffer *json = &writer->json;
    add_settings(json, writer->graph);
    add_paints(json, &writer->painter);

    buffer_add_text(json, ",\"trees\":[");
    for (size_t i = 0; i < listing->tree_count; i++) {
        buffer_add_text(json, i ? "," : "");
        TRY(add_tree(writer, &listing->trees[i]));
    }
    buffer_add_text(json, "],\n\"lines\":\"");
    for (size_t line = 0; line * listing->tree_count < listing->ends.count; line++)
        add_line(json, listing, line);
    buffer_add_byte(json, '"');
    add_odd_characters(writer);

    struct slice text, names;
    TRY(buffer_finish(json, &text));
    TRY(buffer_finish(&writer->names, &names));
    output_add(out, text);
    output_text(out, ",\n\"names\":[");
    output_add(out, names);
    output_text(out, "]}");
    return NULL;
}

static void data_writer_deinit(struct data_writer *writer)
{
    free(writer->name_numbers);
    intern_deinit(&writer->odd_characters);
    buffer_deinit(&writer->json);
    buffer_deinit(&writer->names);
    buffer_deinit(&writer->scratch);
}

struct error *write_script_data(struct output *out, const struct graph *graph)
{
    CLEANUP(data_writer_deinit)
    struct data_writer writer = {.graph = graph, .painter = painter_for(graph)};
    TRY(ALLOCATE(&writer.name_numbers, 2 * graph->tree->profile->labels.count));
    return write_data(out, &writer);
}
