/*
 * A place in a JSON or MessagePack document. A syntax supplies a scanner that finds where values
 * end, and a decoder for them.
 */
#pragma once

#include "base/buffer.h"
#include "read/containers.h"
#include "read/schema.h"
#include "read/stack_cache.h"

enum shape {
    SHAPE_LIST,
    SHAPE_MAP,
    SHAPE_SCALAR,
};

/** A list or map that the walk is inside. */
struct container {
    enum shape shape;
    uint64_t visited;
    uint64_t length; /* Used by a syntax that states lengths. */
};

struct recent_pair {
    char bytes[64];
    size_t length;
    struct value value;
};

struct document {
    const struct syntax *syntax;
    struct source *in;
    struct schema *schema;
    struct profiler_trace *profiler_trace; /* Used if the document is one. */
    unsigned depth;                        /* How many containers the walk is inside. */
    struct value_stack stack;              /* Decoded values, until their container is complete. */
    struct stack_cache cache;
    struct stack_cache traceback_cache;
    struct recent_pair recent_pair;
    struct buffer scratch; /* For the syntax. */
};

struct syntax {
    /** Tells what comes next, without consuming it. */
    struct error *(*peek)(struct document *document, enum shape *ret);
    /** Consumes the start of the container that peek() saw. */
    struct error *(*enter)(struct document *document, struct container *container);
    /** Moves to the next item or member. After the last, it consumes the container's end. */
    struct error *(*next)(struct document *document, const struct container *container, bool *ret);
    /** Consumes a member's key. Sets `ret` to KEY_COUNT if the schema does not know it. If `ret`
     * is NULL, it pushes the key instead. */
    struct error *(*key)(struct document *document, enum key *ret);
    /** Consumes a value. `ret` borrows its bytes; if `ret` is NULL they are never all in memory. */
    struct error *(*take)(struct document *document, struct slice *ret);
    /** Decodes a value that take() gave, and pushes it on the document's stack. */
    struct error *(*decode)(struct document *document, struct slice value);
    /** Checks what follows the root. */
    struct error *(*finish)(struct document *document);
};

extern const struct syntax JSON_SYNTAX;
extern const struct syntax MSGPACK_SYNTAX;

/** For a syntax: the schema's key with this text, or KEY_COUNT. */
enum key document_find_key(const struct document *document, struct slice text);

/* The steps of a walk. */

/** Enters the container that peek() saw. */
MUST_CHECK struct error *document_enter(struct document *document, enum shape shape,
                                        struct container *ret);
/** Returns false at the container's end, and on failure, when it sets `*err`. */
bool document_advance(struct document *document, struct container *container, struct error **err);
/** Consumes a value, decodes it, and pushes it. */
MUST_CHECK struct error *document_read_whole(struct document *document);
/** The same for a value that repeats. If it is of `kind`, its bytes are decoded only once. */
MUST_CHECK struct error *document_read_cached(struct document *document, enum value_kind kind);

static inline struct value document_pop(struct document *document)
{
    return document->stack.values.items[--document->stack.values.count];
}
