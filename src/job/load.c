#include "job/load.h"

#include "read/input.h"
#include "replay/early_pairing.h"

struct error *load_snapshot(const char *path, struct load_options options,
                            struct snapshot *snapshot, struct analysis *analysis,
                            struct warnings *warnings)
{
    struct early_pairing *early = NULL;
    if (options.has_spare_core && options.read.depth == READ_HISTORY) {
        TRY(ALLOCATE(&early, 1));
        options.read.listener = early_pairing_listener(early);
    }

    struct error *err = input_read_snapshot(path, &options.read, snapshot, warnings);
    if (early)
        early_pairing_finish(early);
    if (!err)
        err = analysis_init(analysis, snapshot, options.query, warnings);
    analysis->early = early;
    return err;
}
