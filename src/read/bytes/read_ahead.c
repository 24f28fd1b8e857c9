/* Decompressing takes about as long as parsing, so another thread does it meanwhile. */
#include "read/bytes/unpack.h"

#include "base/ring.h"
#include "base/vec.h"

enum {
    CHUNK_BYTES = 128 * 1024,
    CHUNK_COUNT = 8,
};

struct chunk {
    size_t length; /* 0 in the last, which has the error if there was one. */
    struct error *failure;
    uint8_t bytes[CHUNK_BYTES];
};

struct read_ahead {
    struct source *inner; /* Only the thread uses it, until it has made the last chunk. */
    pthread_t thread;
    size_t used; /* Of the oldest chunk. Only the reader uses it. */

    struct ring ring;
    struct chunk chunks[CHUNK_COUNT];
};

static void *make_chunks(void *state)
{
    struct read_ahead *ahead = state;
    struct source *inner = ahead->inner;
    for (size_t slot; ring_wait_for_empty(&ahead->ring, &slot);) {
        struct chunk *chunk = &ahead->chunks[slot];
        chunk->failure = source_fill(inner, 1);
        size_t length = chunk->failure ? 0 : MIN(source_available(inner), (size_t)CHUNK_BYTES);
        memcpy(chunk->bytes, inner->at, length);
        inner->at += length;
        chunk->length = length;

        ring_mark_filled(&ahead->ring);
        if (!length)
            break;
    }
    return NULL;
}

static struct error *produce(void *state, struct source *inner, uint8_t *out, size_t room,
                             size_t *ret)
{
    (void)inner;
    struct read_ahead *ahead = state;
    size_t slot;
    ring_wait_for_filled(&ahead->ring, &slot);
    struct chunk *chunk = &ahead->chunks[slot];

    struct error *failure = chunk->failure;
    chunk->failure = NULL;
    *ret = MIN(room, chunk->length - ahead->used);
    memcpy(out, chunk->bytes + ahead->used, *ret);
    ahead->used += *ret;
    if (chunk->length && ahead->used == chunk->length) {
        ahead->used = 0;
        ring_mark_emptied(&ahead->ring);
    }
    return failure;
}

static void release(struct read_ahead *ahead)
{
    for (size_t i = 0; i < CHUNK_COUNT; i++)
        error_destroy(ahead->chunks[i].failure);
    ring_deinit(&ahead->ring);
    free(ahead);
}

static void destroy(void *state)
{
    struct read_ahead *ahead = state;
    ring_close(&ahead->ring);
    pthread_join(ahead->thread, NULL);
    release(ahead);
}

struct error *read_ahead(struct source **source)
{
    static const struct decoder DECODER = {produce, destroy};

    struct read_ahead *ahead;
    TRY(ALLOCATE(&ahead, 1));
    ahead->inner = *source;
    ring_init(&ahead->ring, CHUNK_COUNT);

    if (pthread_create(&ahead->thread, NULL, make_chunks, ahead) == 0)
        return source_decode(source, &DECODER, ahead);
    release(ahead);
    return NULL;
}
