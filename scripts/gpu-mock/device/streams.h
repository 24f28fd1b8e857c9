/* Streams. Their work is a count of recorded events, which is done when someone waits for it. */
#ifndef STREAMS_H
#define STREAMS_H

#include "mock.h"

#include <stdint.h>

/* CUDA's headers declare the names of these two structs. */

struct CUstream_st {
    int device;
    uint64_t submitted, done; /* Counts of events. */
    uint64_t capture;         /* The graph capture that it is part of, or 0. */
    struct CUstream_st *next;
};

struct CUevent_st {
    struct CUstream_st *stream; /* NULL until it is recorded. */
    uint64_t position;          /* It is complete once the stream has done so many events. */
    uint64_t capture;           /* The stream's, when it was recorded. */
    long queries;               /* How often it has said "not ready". */
};

/* The caller of these holds the lock. */

/** Turns a handle of the default stream into the current device's own. */
INTERNAL struct CUstream_st *stream_resolve(cudaStream_t stream);

/** The list of all streams. None is ever freed. */
INTERNAL struct CUstream_st *stream_list(void);

#endif
