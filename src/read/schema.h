/*
 * What the keys of a snapshot mean, in every generation of PyTorch. It turns values into the
 * model, and is the same for pickle, JSON and MessagePack. Errors carry the path to the value.
 */
#pragma once

#include "base/warnings.h"
#include "model/snapshot.h"
#include "read/bytes/source.h"
#include "read/fields.h"
#include "read/root_keys.h"

struct schema {
    struct value_store store;
    struct added_frames added;
    struct snapshot *snapshot;   /* Borrowed, as are the next two. */
    const struct source *source; /* Its offset bounds the number of records. */
    struct warnings *warnings;
    bool wants_activity;

    /* For the message about a dict without segments. */
    struct root_keys root_keys;
    bool has_segment_keys; /* The start of the file has, at any depth. */
    bool is_wrapper;       /* That message says that the dict wraps a snapshot. */

    uint64_t record_count;
    uint64_t reserved;
    /* Figures that contradict each other: how many, and the first as an example. */
    size_t mismatch_count;
    struct error *first_mismatch;
};

/** `snapshot` must be new. */
MUST_CHECK struct error *schema_init(struct schema *schema, struct snapshot *snapshot,
                                     const struct source *source, bool wants_history,
                                     struct warnings *warnings);
void schema_deinit(struct schema *schema);

/** The list that a segment is in. */
enum section {
    SECTION_ROOT, /* The whole file is a list of segments. */
    SECTION_SEGMENTS,
    SECTION_HOST,
};

/** Puts the section's key in front of the path of `err`. */
struct error *error_in_section(struct error *err, enum section section);

MUST_CHECK struct error *schema_add_segment(struct schema *schema, enum section section,
                                            size_t index, const struct value *segment);
MUST_CHECK struct error *schema_add_section(struct schema *schema, enum section section,
                                            const struct value *list);
MUST_CHECK struct error *schema_add_root(struct schema *schema, const struct value *root);

/** Adds one warning for all the figures that did not add up. */
MUST_CHECK struct error *schema_finish(struct schema *schema);

/** The error for a dict without segments. A profiler trace gets its own. */
struct error *schema_no_segments(struct schema *schema, bool is_profiler_trace);

/** Whether a key of the root is part of the history, and the history is wanted. */
bool schema_wants_history(const struct schema *schema, enum key key);
MUST_CHECK struct error *schema_add_history(struct schema *schema, enum key key,
                                            const struct value *value);

/** The recorder's key is an extra, so a part of an unknown form is skipped. */
MUST_CHECK struct error *schema_add_recording(struct schema *schema, const struct value *value);

/* For the schema's own files. Both limit how often a pickle can reuse one object. */
MUST_CHECK struct error *schema_count_records(struct schema *schema, uint64_t count);
MUST_CHECK struct error *schema_open_record(struct schema *schema, const struct value *record,
                                            const char *expected, struct fields *ret);
