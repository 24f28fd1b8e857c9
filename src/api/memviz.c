/* The public C API, a thin layer over the analysis that the commands use. */
#include <stdio.h>

/* What this header declares is all that the library exports. */
#pragma GCC visibility push(default)
#include <memviz/memviz.h>
#pragma GCC visibility pop

#include "analysis/flame/flame_graph.h"
#include "analysis/memory_profile.h"
#include "base/bounds.h"
#include "read/read.h"
#include "write/flame/graph.h"
#include "write/flame/svg.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

struct memviz_snapshot {
    struct snapshot model;
    struct warnings warnings;
    struct selection selection;
    char *path;
};

/** A view of a snapshot, with what it owns. */
struct view {
    struct profile profile;
    struct warnings notes;
    struct analysis analysis;
    struct heap_view heap;
};

/* A struct memviz_error is a struct error under another name. */
static struct memviz_error *published(struct error *err)
{
    return (struct memviz_error *)err;
}

const char *memviz_error_message(const struct memviz_error *error, char *buffer, size_t size)
{
    char message[ERROR_MESSAGE_SIZE];
    error_describe((const struct error *)error, message);
    snprintf(buffer, size, "%s", message);
    return buffer;
}

void memviz_error_destroy(struct memviz_error *error)
{
    error_destroy((struct error *)error);
}

static struct error *load(struct memviz_snapshot *snapshot, const char *path, int device)
{
    TRY(snapshot_init(&snapshot->model));
    snapshot->selection =
        (struct selection){.has_device = device != MEMVIZ_ALL_DEVICES, .device = device};
    snapshot->path = strdup(path);
    if (!snapshot->path)
        return error_no_memory();

    int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return error_from_errno("open", errno);

    struct read_options options = {.max_input = DEFAULT_MAX_INPUT,
                                   .depth =
                                       device == MEMVIZ_HOST ? READ_HOST : READ_SEGMENTS_IF_CUT};
    struct error *err = read_snapshot(fd, &options, &snapshot->model, &snapshot->warnings);
    close(fd);
    return err ? err : selection_resolve(&snapshot->selection, &snapshot->model);
}

struct memviz_error *memviz_snapshot_open(const char *path, int device,
                                          struct memviz_snapshot **ret)
{
    *ret = calloc(1, sizeof(**ret));
    struct error *err = *ret ? load(*ret, path, device) : error_no_memory();
    if (err) {
        memviz_snapshot_close(*ret);
        *ret = NULL;
    }
    return published(err);
}

void memviz_snapshot_close(struct memviz_snapshot *snapshot)
{
    if (!snapshot)
        return;
    snapshot_deinit(&snapshot->model);
    warnings_deinit(&snapshot->warnings);
    free(snapshot->path);
    free(snapshot);
}

const struct memviz_error *memviz_snapshot_warning(const struct memviz_snapshot *snapshot,
                                                   size_t index)
{
    return index < snapshot->warnings.list.count ? published(snapshot->warnings.list.items[index])
                                                 : NULL;
}

uint64_t memviz_snapshot_bytes(const struct memviz_snapshot *snapshot, enum memviz_counter counter)
{
    struct totals totals = selection_totals(&snapshot->selection, &snapshot->model.heap);
    if (counter == MEMVIZ_ALLOCATED)
        return totals.allocated;
    return counter == MEMVIZ_ACTIVE ? totals.active : totals.reserved;
}

static enum view_kind kind_of(enum memviz_view view)
{
    return view == MEMVIZ_VIEW_SEGMENTS ? VIEW_SEGMENTS : VIEW_MEMORY;
}

static struct error *view_init(struct view *view, const struct memviz_snapshot *snapshot,
                               enum memviz_view kind, struct stack_options stacks)
{
    struct query query = {.selection = snapshot->selection, .stacks = stacks};
    TRY(warnings_adopt(&view->notes, &snapshot->warnings, snapshot->path));
    TRY(analysis_init(&view->analysis, &snapshot->model, &query, &view->notes));
    TRY(view_heap(&view->analysis, &view->heap));
    return profile_heap(&view->analysis, &view->heap, kind_of(kind), &view->profile);
}

static void view_deinit(struct view *view)
{
    profile_deinit(&view->profile);
    analysis_deinit(&view->analysis);
    warnings_deinit(&view->notes);
}

static struct error *walk(const struct memviz_snapshot *snapshot, enum memviz_view kind,
                          memviz_stack_visitor *visit, void *context)
{
    CLEANUP(view_deinit) struct view view = {0};
    TRY(view_init(&view, snapshot, kind, (struct stack_options){.is_for_export = true}));

    const struct profile *profile = &view.profile;
    AUTO_FREE VEC(const char *) frames = {0};
    for (size_t i = 0; i < profile->samples.count; i++) {
        struct sample_labels labels = profile_sample_labels(profile, &profile->samples.items[i]);
        TRY(VEC_RESERVE(&frames, labels.count));
        for (size_t j = 0; j < labels.count; j++)
            frames.items[j] = profile_label_text(profile, sample_label(&labels, j)).data;
        if (visit(context, frames.items, labels.count, profile->samples.items[i].weight.whole))
            break;
    }
    return NULL;
}

struct memviz_error *memviz_snapshot_walk(const struct memviz_snapshot *snapshot,
                                          enum memviz_view view, memviz_stack_visitor *visit,
                                          void *context)
{
    return published(walk(snapshot, view, visit, context));
}

static struct error *draw(const struct memviz_snapshot *snapshot, enum memviz_view kind, FILE *file)
{
    CLEANUP(view_deinit) struct view view = {0};
    TRY(view_init(&view, snapshot, kind,
                  (struct stack_options){.frames = FRAMES_COMPACT, .is_for_picture = true}));

    CLEANUP(flame_graph_deinit) struct flame_graph flame = {0};
    struct graph graph = {
        .flame = &flame,
        .tree = &flame.tree,
        .style = &(struct graph_style){0},
        .default_title = view_title(kind_of(kind)),
        .source = snapshot->path,
        .has_kinds = true,
        .totals = &view.heap.totals,
        .device = selection_device(&view.heap.selection),
        .is_end_of_log = view.heap.is_end_of_log,
        .warnings = &view.notes,
    };
    struct listing_options listing = {graph_metrics_of(graph.style).min_share, SVG_LISTING_BYTES,
                                      NULL};
    TRY(flame_graph_build(&view.profile, &(struct merge_options){0}, &listing, &flame));

    struct output out = {.file = file};
    TRY(write_svg(&out, &graph));
    return output_finish(&out);
}

struct memviz_error *memviz_snapshot_write_svg(const struct memviz_snapshot *snapshot,
                                               enum memviz_view view, FILE *file)
{
    return published(draw(snapshot, view, file));
}
