/* Tells a text log from a snapshot, even a damaged one, by the first bytes. */
#pragma once

#include "base/slice.h"

enum log_likeness {
    LIKE_SNAPSHOT, /* It may be one, so it is for the snapshot's reader. */
    LIKE_LOG,
    LIKE_EMPTY,
    LIKE_OTHER, /* Neither, though only that reader can be sure of some JSON. */
};

/** `start` is as much of the unpacked file as is at hand. */
enum log_likeness log_likeness_of(struct slice start);

/** Whether a file that was found in a directory is worth searching. Source code is not. */
bool is_named_like_log(const char *path);
