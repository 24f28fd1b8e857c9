/* The settings, the lock, and each thread's device and last error. */
#include "mock.h"

#include <stdlib.h>
#include <string.h>

static struct mock_settings settings;
static _Thread_local int current_device;
static _Thread_local cudaError_t last_error;

static long number_from(const char *variable, long fallback)
{
    const char *text = getenv(variable);
    return text ? strtol(text, NULL, 10) : fallback;
}

int mock_peek_device_count(void)
{
    long count = number_from("MOCK_CUDA_DEVICES", 1);
    if (count < 1)
        return 1;
    return count > MAX_DEVICES ? MAX_DEVICES : (int)count;
}

static void read_settings(void)
{
    const char *direction = getenv("MOCK_CUDA_ADDRESSES");
    settings = (struct mock_settings){
        .device_count = mock_peek_device_count(),
        .capacity = (size_t)number_from("MOCK_CUDA_MIB", 81920) * MIB,
        .context_size = (size_t)number_from("MOCK_CUDA_CONTEXT_MIB", 0) * MIB,
        .event_queries = number_from("MOCK_CUDA_EVENT_QUERIES", 3),
        .architecture = (int)number_from("MOCK_CUDA_ARCH", 80),
        .addresses_rise = direction && strcmp(direction, "up") == 0,
    };
}

const struct mock_settings *mock_settings(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, read_settings);
    return &settings;
}

pthread_mutex_t *mock_lock(void)
{
    static pthread_mutex_t mutex = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;
    pthread_mutex_lock(&mutex);
    return &mutex;
}

void mock_unlock(pthread_mutex_t **mutex)
{
    pthread_mutex_unlock(*mutex);
}

int mock_current_device(void)
{
    return current_device;
}

cudaError_t cudaGetDevice(int *ret)
{
    *ret = current_device;
    return cudaSuccess;
}

cudaError_t cudaSetDevice(int device)
{
    if (device < 0 || device >= mock_settings()->device_count)
        return mock_fail(cudaErrorInvalidDevice);
    current_device = device;
    return cudaSuccess;
}

cudaError_t mock_fail(cudaError_t error)
{
    last_error = error;
    return error;
}

cudaError_t cudaPeekAtLastError(void)
{
    return last_error;
}

cudaError_t cudaGetLastError(void)
{
    cudaError_t error = last_error;
    last_error = cudaSuccess;
    return error;
}
