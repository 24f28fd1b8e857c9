/* Events. One is complete after a wait, or after a fixed number of queries. */
#include "streams.h"

#include <stdlib.h>

cudaError_t cudaEventCreate(cudaEvent_t *ret)
{
    *ret = calloc(1, sizeof(**ret));
    return *ret ? cudaSuccess : mock_fail(cudaErrorMemoryAllocation);
}

cudaError_t cudaEventCreateWithFlags(cudaEvent_t *ret, unsigned flags)
{
    return cudaEventCreate(ret);
}

cudaError_t cudaEventDestroy(cudaEvent_t event)
{
    free(event);
    return cudaSuccess;
}

cudaError_t cudaEventElapsedTime(float *ret_milliseconds, cudaEvent_t start, cudaEvent_t end)
{
    *ret_milliseconds = 1;
    return cudaSuccess;
}

cudaError_t cudaEventRecord(cudaEvent_t event, cudaStream_t stream)
{
    LOCK_UNTIL_RETURN;
    stream = stream_resolve(stream);
    stream->submitted++;
    *event = (struct CUevent_st){
        .stream = stream,
        .position = stream->submitted,
        .capture = stream->capture,
    };
    return cudaSuccess;
}

cudaError_t cudaEventRecordWithFlags(cudaEvent_t event, cudaStream_t stream, unsigned flags)
{
    return cudaEventRecord(event, stream);
}

static bool is_pending(const struct CUevent_st *event)
{
    return event->stream && event->stream->done < event->position;
}

cudaError_t cudaEventSynchronize(cudaEvent_t event)
{
    LOCK_UNTIL_RETURN;
    if (is_pending(event))
        event->stream->done = event->position;
    return cudaSuccess;
}

cudaError_t cudaEventQuery(cudaEvent_t event)
{
    LOCK_UNTIL_RETURN;
    if (is_pending(event) && event->queries < mock_settings()->event_queries) {
        event->queries++;
        return cudaErrorNotReady;
    }
    return cudaEventSynchronize(event);
}
