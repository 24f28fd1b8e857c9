/* Graph capture. A graph holds nothing; what matters is which streams are being captured. */
#include "streams.h"

static uint64_t capture_count;
static char any_graph;

cudaError_t cudaStreamBeginCapture(cudaStream_t stream, enum cudaStreamCaptureMode mode)
{
    LOCK_UNTIL_RETURN;
    stream_resolve(stream)->capture = ++capture_count;
    return cudaSuccess;
}

/** A stream joins a capture by waiting for one of its events. */
cudaError_t cudaStreamWaitEvent(cudaStream_t stream, cudaEvent_t event, unsigned flags)
{
    LOCK_UNTIL_RETURN;
    if (event->capture && event->capture == event->stream->capture)
        stream_resolve(stream)->capture = event->capture;
    return cudaSuccess;
}

cudaError_t cudaStreamEndCapture(cudaStream_t origin, cudaGraph_t *ret)
{
    LOCK_UNTIL_RETURN;
    uint64_t capture = stream_resolve(origin)->capture;
    for (struct CUstream_st *stream = stream_list(); stream; stream = stream->next) {
        if (stream->capture == capture)
            stream->capture = 0;
    }
    *ret = (cudaGraph_t)&any_graph;
    return cudaSuccess;
}

cudaError_t cudaStreamIsCapturing(cudaStream_t stream, enum cudaStreamCaptureStatus *ret)
{
    LOCK_UNTIL_RETURN;
    bool is_capturing = stream_resolve(stream)->capture != 0;
    *ret = is_capturing ? cudaStreamCaptureStatusActive : cudaStreamCaptureStatusNone;
    return cudaSuccess;
}

cudaError_t cudaStreamGetCaptureInfo(cudaStream_t stream, enum cudaStreamCaptureStatus *ret_status,
                                     unsigned long long *ret_id, cudaGraph_t *ret_graph,
                                     const cudaGraphNode_t **ret_nodes, size_t *ret_node_count)
{
    LOCK_UNTIL_RETURN;
    if (ret_id)
        *ret_id = stream_resolve(stream)->capture;
    if (ret_graph)
        *ret_graph = (cudaGraph_t)&any_graph;
    if (ret_nodes)
        *ret_nodes = NULL;
    if (ret_node_count)
        *ret_node_count = 0;
    return cudaStreamIsCapturing(stream, ret_status);
}

/** PyTorch warns of a graph that has no nodes. */
cudaError_t cudaGraphGetNodes(cudaGraph_t graph, cudaGraphNode_t *nodes, size_t *ret_count)
{
    *ret_count = 1;
    return cudaSuccess;
}

cudaError_t cudaGraphInstantiateWithFlags(cudaGraphExec_t *ret, cudaGraph_t graph,
                                          unsigned long long flags)
{
    *ret = (cudaGraphExec_t)&any_graph;
    return cudaSuccess;
}

cudaError_t cudaGraphInstantiate(cudaGraphExec_t *ret, cudaGraph_t graph, unsigned long long flags)
{
    return cudaGraphInstantiateWithFlags(ret, graph, flags);
}
