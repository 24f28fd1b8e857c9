#include "streams.h"

#include <stdlib.h>

static struct CUstream_st default_streams[MAX_DEVICES];
static struct CUstream_st *streams;

static void add_stream(struct CUstream_st *stream, int device)
{
    *stream = (struct CUstream_st){.device = device, .next = streams};
    streams = stream;
}

__attribute__((constructor)) static void add_default_streams(void)
{
    for (int device = 0; device < MAX_DEVICES; device++)
        add_stream(&default_streams[device], device);
}

struct CUstream_st *stream_list(void)
{
    return streams;
}

struct CUstream_st *stream_resolve(cudaStream_t stream)
{
    bool is_default = (uintptr_t)stream <= (uintptr_t)cudaStreamPerThread;
    return is_default ? &default_streams[mock_current_device()] : stream;
}

cudaError_t cudaStreamCreate(cudaStream_t *ret)
{
    LOCK_UNTIL_RETURN;
    *ret = malloc(sizeof(**ret));
    if (!*ret)
        return mock_fail(cudaErrorMemoryAllocation);
    add_stream(*ret, mock_current_device());
    return cudaSuccess;
}

cudaError_t cudaStreamCreateWithPriority(cudaStream_t *ret, unsigned flags, int priority)
{
    return cudaStreamCreate(ret);
}

cudaError_t cudaStreamGetPriority(cudaStream_t stream, int *ret)
{
    *ret = 0;
    return cudaSuccess;
}

cudaError_t cudaDeviceGetStreamPriorityRange(int *ret_least, int *ret_greatest)
{
    *ret_least = 0;
    *ret_greatest = -5;
    return cudaSuccess;
}

cudaError_t cudaStreamSynchronize(cudaStream_t stream)
{
    LOCK_UNTIL_RETURN;
    stream = stream_resolve(stream);
    stream->done = stream->submitted;
    return cudaSuccess;
}

cudaError_t cudaDeviceSynchronize(void)
{
    LOCK_UNTIL_RETURN;
    for (struct CUstream_st *stream = streams; stream; stream = stream->next) {
        if (stream->device == mock_current_device())
            stream->done = stream->submitted;
    }
    return cudaSuccess;
}
