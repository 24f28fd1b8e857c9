/* Decompressing takes about as long as parsing, so another thread does it meanwhile. */
#include "read/bytes/unpack.h"

#include "base/vec.h"

#include <pthread.h>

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

    pthread_mutex_t lock;
    pthread_cond_t has_changed;
    size_t made, taken;
    bool is_cancelled;
    struct chunk ring[CHUNK_COUNT];
};

static void count_chunk(struct read_ahead *ahead, size_t *count)
{
    pthread_mutex_lock(&ahead->lock);
    ++*count;
    pthread_cond_signal(&ahead->has_changed);
    pthread_mutex_unlock(&ahead->lock);
}

/** NULL if the reader has stopped. */
static struct chunk *wait_for_room(struct read_ahead *ahead)
{
    pthread_mutex_lock(&ahead->lock);
    while (ahead->made - ahead->taken == CHUNK_COUNT && !ahead->is_cancelled)
        pthread_cond_wait(&ahead->has_changed, &ahead->lock);
    struct chunk *chunk = ahead->is_cancelled ? NULL : &ahead->ring[ahead->made % CHUNK_COUNT];
    pthread_mutex_unlock(&ahead->lock);
    return chunk;
}

static void *make_chunks(void *state)
{
    struct read_ahead *ahead = state;
    struct source *inner = ahead->inner;
    for (struct chunk *chunk; (chunk = wait_for_room(ahead));) {
        chunk->failure = source_fill(inner, 1);
        size_t length = chunk->failure ? 0 : MIN(source_available(inner), (size_t)CHUNK_BYTES);
        memcpy(chunk->bytes, inner->at, length);
        inner->at += length;
        chunk->length = length;

        count_chunk(ahead, &ahead->made);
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
    pthread_mutex_lock(&ahead->lock);
    while (ahead->taken == ahead->made)
        pthread_cond_wait(&ahead->has_changed, &ahead->lock);
    struct chunk *chunk = &ahead->ring[ahead->taken % CHUNK_COUNT];
    pthread_mutex_unlock(&ahead->lock);

    struct error *failure = chunk->failure;
    chunk->failure = NULL;
    *ret = MIN(room, chunk->length - ahead->used);
    memcpy(out, chunk->bytes + ahead->used, *ret);
    ahead->used += *ret;
    if (chunk->length && ahead->used == chunk->length) {
        ahead->used = 0;
        count_chunk(ahead, &ahead->taken);
    }
    return failure;
}

static void release(struct read_ahead *ahead)
{
    for (size_t i = ahead->taken; i < ahead->made; i++)
        error_destroy(ahead->ring[i % CHUNK_COUNT].failure);
    pthread_cond_destroy(&ahead->has_changed);
    pthread_mutex_destroy(&ahead->lock);
    free(ahead);
}

static void destroy(void *state)
{
    struct read_ahead *ahead = state;
    pthread_mutex_lock(&ahead->lock);
    ahead->is_cancelled = true;
    pthread_cond_signal(&ahead->has_changed);
    pthread_mutex_unlock(&ahead->lock);

    pthread_join(ahead->thread, NULL);
    release(ahead);
}

struct error *read_ahead(struct source **source)
{
    static const struct decoder DECODER = {produce, destroy};

    struct read_ahead *ahead;
    TRY(ALLOCATE(&ahead, 1));
    ahead->inner = *source;
    ahead->lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
    ahead->has_changed = (pthread_cond_t)PTHREAD_COND_INITIALIZER;

    if (pthread_create(&ahead->thread, NULL, make_chunks, ahead) == 0)
        return source_decode(source, &DECODER, ahead);
    release(ahead);
    return NULL;
}
