/* Detects a file's format from its first bytes, never from its name. */
#pragma once

#include "base/error.h"
#include "base/slice.h"

enum {
    SNIFF_BYTES = 4096
};

enum content {
    CONTENT_GZIP,
    CONTENT_ZSTD,
    CONTENT_HTML,
    CONTENT_TORCH_ZIP,    /* What torch.save() writes, if it seems to hold a snapshot. */
    CONTENT_TORCH_LEGACY, /* The same in the older form: three pickles, and then the data's. */
    CONTENT_PICKLE,
    CONTENT_JSON,
    CONTENT_MSGPACK,

    /* Not snapshots. Each has its own message. */
    CONTENT_EMPTY,
    CONTENT_CHECKPOINT,
    CONTENT_ARCHIVE,
    CONTENT_UTF16,
    CONTENT_LFS_POINTER,
    CONTENT_FOLDED,
    CONTENT_PYTHON_TEXT,
    CONTENT_MEMORY_SUMMARY,
    CONTENT_MEMORY_TIMELINE,
    CONTENT_UNKNOWN,
};

enum content sniff(struct slice start);

/** Whether the start of a file has several of the keys that snapshots have, in any encoding. */
bool has_snapshot_keys(struct slice start);

/** Stricter: whether it has keys that no other kind of file is likely to have together. */
bool has_segment_keys(struct slice start);

/** The error for a file whose content is in the second group above. */
struct error *sniff_refuse(struct slice start);
struct error *error_is_checkpoint(void);

/** Whether a trimmed line of folded text is a comment, as in "# run 2". */
bool is_folded_comment(struct slice line);
