#include "stacks/folded_labels.h"

#include "model/heap.h"
#include "stacks/origin.h"

static enum label_kind guess_frame_kind(struct slice text)
{
    struct label_parts parts;
    struct frame frame = {.name = text};
    if (label_split(text, &parts)) {
        frame = (struct frame){
            parts.file, parts.function, {!slice_is(parts.line, "0"), false}, ROLE_CODE};
    } else {
        frame.filename = slice_split(&frame.name, ':');
    }

    enum label_kind kind = frame_origin(&frame);
    bool has_path = slice_find_last_of(frame.filename, "/\\") != SLICE_NOT_FOUND;
    return (kind == KIND_USER || kind == KIND_LIBRARY) && !has_path ? KIND_PYTHON : kind;
}

static enum label_kind guess_kind(struct slice text)
{
    static const char *const GROUPS[] = {"device_", "pool_", "stream_", "seg_", NULL};
    static const char *const MARKERS[] = {LABEL_NO_FRAMES, LABEL_NO_CONTEXT, LABEL_BEFORE_LOG,
                                          LABEL_FREED_AT, NULL};

    enum block_state state = block_state_from_name(text);
    if (state != BLOCK_OTHER)
        return state == BLOCK_INACTIVE ? KIND_FREE : KIND_GROUP;
    if (category_from_name(text) != CATEGORY_COUNT || slice_is(text, "free"))
        return slice_is(text, "free") ? KIND_FREE : KIND_GROUP;
    if (slice_is(text, LABEL_GAPS))
        return KIND_GAP;
    if (slice_any(slice_is, text, MARKERS))
        return KIND_NO_STACK;
    if (slice_any(slice_starts_with, text, GROUPS) &&
        slice_find_last_of(text, ":.") == SLICE_NOT_FOUND)
        return KIND_GROUP;
    return guess_frame_kind(text);
}

bool recognise_snapshot_labels(struct profile *profile)
{
    bool has_stream = false;
    bool has_state = false;
    for (uint32_t label = 0; label < profile->labels.count; label++) {
        struct slice text = profile_label_text(profile, label);
        has_stream = has_stream || slice_starts_with(text, "stream_");
        has_state = has_state || block_state_from_name(text) != BLOCK_OTHER;
    }
    if (!has_stream || !has_state)
        return false;

    for (uint32_t label = 0; label < profile->labels.count; label++)
        profile->labels.items[label].kind = guess_kind(profile_label_text(profile, label));
    return true;
}
