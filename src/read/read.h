/* The ways in. Each reads a file descriptor, which stays open, and sees through gzip and zstd. */
#pragma once

#include "base/warnings.h"
#include "model/baseline.h"
#include "model/budget.h"
#include "model/plain_data.h"
#include "model/profile.h"
#include "model/rules.h"
#include "model/snapshot.h"
#include "read/bytes/source.h"

/** How much of a snapshot a query needs. Each includes the ones before. */
enum read_depth {
    READ_SEGMENTS_IF_CUT, /* Like the next, but a pickle cut short after its segments only warns. */
    READ_SEGMENTS,        /* The host's may be left out, unless there are no others. */
    READ_HOST,
    READ_HISTORY,
    READ_ACTIVITY, /* Unlike the others: only that, and only of a profiler's trace. */
};

struct read_options {
    uint64_t max_input; /* In bytes, after decompression. */
    enum read_depth depth;
    bool avoids_shortcuts; /* For tests: a pickle is read opcode by opcode. */
    const char *encoding;  /* Of folded text, by its name for iconv; NULL for UTF-8. */
    /** If not NULL, is told now and then how far the file is read. `size` is 0 if unknown. */
    void (*progress)(uint64_t done, uint64_t size);
    /** If not NULL, the file may also be the JSON of `stats`, which is added to this instead. */
    struct baseline *saved_stats;
    /** If not NULL, all of a snapshot file goes into this, as it is. Needs READ_HOST. */
    struct plain_data *literal;
    /** If not NULL, a path that is among these is read from there, and not opened again. */
    const struct begun_inputs *begun;
};

/**
 * Fills a new `snapshot`. After a failure it is only fit for snapshot_deinit(). The error is
 * ERROR_FOREIGN or ERROR_EMPTY if nothing suggests that the file was ever meant to be a snapshot.
 */
MUST_CHECK struct error *read_snapshot(int fd, const struct read_options *options,
                                       struct snapshot *snapshot, struct warnings *warnings);

/** The same from a source that nothing has been taken from. The caller still owns `*in`. */
MUST_CHECK struct error *read_snapshot_from(struct source **in, const struct read_options *options,
                                            struct snapshot *snapshot, struct warnings *warnings);

/** Adds the lines of a folded file to `profile`, with labels of KIND_UNKNOWN. */
MUST_CHECK struct error *read_folded(int fd, const struct read_options *options,
                                     struct profile *profile, struct warnings *warnings);
/** The same from an unpacked source that nothing has been taken from. */
MUST_CHECK struct error *read_folded_from(struct source *in, const struct read_options *options,
                                          struct profile *profile, struct warnings *warnings);

/** Adds the contents of a --rules file to `rules`. */
MUST_CHECK struct error *read_rules(int fd, struct rules *rules);

/** Fills a zeroed budget from a --budget file. The caller frees its baseline. */
MUST_CHECK struct error *read_budget(int fd, struct budget *budget);
