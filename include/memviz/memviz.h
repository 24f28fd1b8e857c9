/*
 * libmemviz: reads a snapshot of PyTorch's GPU allocator.
 *
 * A function that can fail returns an error, which the caller destroys, or NULL when all went
 * well. The library never prints and never exits. An open snapshot does not change, so several
 * threads may use it at once.
 */
#ifndef MEMVIZ_MEMVIZ_H
#define MEMVIZ_MEMVIZ_H

#include <stddef.h>
#include <stdint.h>
#include <stdio.h>

#ifdef __cplusplus
extern "C" {
#endif

struct memviz_error;
struct memviz_snapshot;

/** Writes the place, the cause and the way out as snprintf() would, and returns `buffer`. */
const char *memviz_error_message(const struct memviz_error *error, char *buffer, size_t size);
/** NULL is harmless. */
void memviz_error_destroy(struct memviz_error *error);

enum {
    MEMVIZ_HOST = -1,       /* Host memory. */
    MEMVIZ_ALL_DEVICES = -2 /* Every device but the host; the host if there is nothing else. */
};

/**
 * Reads a file in any format that the memviz program reads, for questions about `device`: a
 * device number, MEMVIZ_HOST or MEMVIZ_ALL_DEVICES.
 */
struct memviz_error *memviz_snapshot_open(const char *path, int device,
                                          struct memviz_snapshot **ret);
/** NULL is harmless. */
void memviz_snapshot_close(struct memviz_snapshot *snapshot);

/** What was odd about the file, or NULL past the last such warning. The snapshot owns it. */
const struct memviz_error *memviz_snapshot_warning(const struct memviz_snapshot *snapshot,
                                                   size_t index);

/** As in torch.cuda.memory_stats(). */
enum memviz_counter {
    MEMVIZ_ALLOCATED,
    MEMVIZ_ACTIVE,
    MEMVIZ_RESERVED
};

/** The counter's bytes at the moment of the dump. */
uint64_t memviz_snapshot_bytes(const struct memviz_snapshot *snapshot, enum memviz_counter counter);

enum memviz_view {
    MEMVIZ_VIEW_MEMORY,
    MEMVIZ_VIEW_SEGMENTS
};

/** `frames` runs from the root, and is valid during the call. Return nonzero to end the walk. */
typedef int memviz_stack_visitor(void *context, const char *const *frames, size_t frame_count,
                                 uint64_t bytes);

/** Visits each line that `memviz folded` would write. */
struct memviz_error *memviz_snapshot_walk(const struct memviz_snapshot *snapshot,
                                          enum memviz_view view, memviz_stack_visitor *visit,
                                          void *context);

/** Writes the view's flame graph and flushes `file`. */
struct memviz_error *memviz_snapshot_write_svg(const struct memviz_snapshot *snapshot,
                                               enum memviz_view view, FILE *file);

#ifdef __cplusplus
}
#endif

#endif
