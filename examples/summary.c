/* Prints a snapshot's totals, and the stack that holds the largest live block. */
#include <memviz/memviz.h>

#include <inttypes.h>
#include <string.h>

struct largest {
    uint64_t bytes;
    char frame[200]; /* Its innermost. */
};

static int consider(void *context, const char *const *frames, size_t frame_count, uint64_t bytes)
{
    /* A stack begins with the stream and the block's state. */
    struct largest *largest = context;
    if (bytes > largest->bytes && strcmp(frames[1], "active_allocated") == 0) {
        largest->bytes = bytes;
        snprintf(largest->frame, sizeof(largest->frame), "%s", frames[frame_count - 1]);
    }
    return 0;
}

static struct memviz_error *summarise(const struct memviz_snapshot *snapshot)
{
    struct largest largest = {0, "none"};
    struct memviz_error *error =
        memviz_snapshot_walk(snapshot, MEMVIZ_VIEW_MEMORY, consider, &largest);
    if (error)
        return error;

    printf("allocated %" PRIu64 "\n", memviz_snapshot_bytes(snapshot, MEMVIZ_ALLOCATED));
    printf("reserved %" PRIu64 "\n", memviz_snapshot_bytes(snapshot, MEMVIZ_RESERVED));
    printf("largest %" PRIu64 " %s\n", largest.bytes, largest.frame);
    return NULL;
}

int main(int argc, char **argv)
{
    if (argc != 2) {
        fputs("usage: summary SNAPSHOT\n", stderr);
        return 2;
    }

    struct memviz_snapshot *snapshot;
    struct memviz_error *error = memviz_snapshot_open(argv[1], MEMVIZ_ALL_DEVICES, &snapshot);
    if (!error)
        error = summarise(snapshot);
    memviz_snapshot_close(snapshot);
    if (!error)
        return 0;

    char message[1024];
    fprintf(stderr, "%s: %s\n", argv[1], memviz_error_message(error, message, sizeof(message)));
    memviz_error_destroy(error);
    return 2;
}
