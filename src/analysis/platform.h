/* What a file shows of the backend and the version of PyTorch that wrote it. */
#pragma once

#include "model/backend.h"
#include "replay/replay.h"

enum expandable_support {
    EXPANDABLE_SUPPORTED, /* As far as the file shows. */
    EXPANDABLE_IGNORED,   /* The settings ask for them, and they are off. */
    EXPANDABLE_NOT_ON_WINDOWS,
    EXPANDABLE_NOT_BEFORE_2_1,
};

struct platform {
    enum backend backend;
    enum expandable_support expandable;
    bool is_windows;
    bool records_settings;
};

struct backend_names {
    const char *variable; /* The one that every version reads, and that overrides the others. */
    const char *module, *monitor, *library;
};

enum backend backend_of(const struct replay *replay);
const struct backend_names *backend_names(enum backend backend);
/** It reads all the file's frames, so keep the result. */
struct platform platform_of(const struct replay *replay);
