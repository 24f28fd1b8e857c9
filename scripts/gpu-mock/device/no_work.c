/* Calls that have no work to do on the mock: kernel launches, cuBLAS, NVML and some others. */
#include "mock.h"

#include <stdatomic.h>
#include <stdint.h>

/* Exports `target` as `name`, whatever the headers declare under that name. */
#define ALIAS(name, target)                                                                        \
    extern __typeof__(target) alias_##name __asm__(#name) __attribute__((alias(#target)))

#define SUCCEEDS(name) ALIAS(name, succeed)

/** Success is 0 in each of the libraries. */
static int succeed(void)
{
    return 0;
}

/* Kernels. */

int __cudaPopCallConfiguration(dim3 *ret_grid, dim3 *ret_block, size_t *ret_shared_size,
                               void **ret_stream)
{
    *ret_grid = *ret_block = (dim3){1, 1, 1};
    *ret_shared_size = 0;
    *ret_stream = NULL;
    return 0;
}

void **__cudaRegisterFatBinary(void *binary)
{
    static void *handle;
    return &handle;
}

SUCCEEDS(__cudaPushCallConfiguration);
SUCCEEDS(__cudaRegisterFatBinaryEnd);
SUCCEEDS(__cudaRegisterFunction);
SUCCEEDS(__cudaRegisterVar);
SUCCEEDS(__cudaUnregisterFatBinary);

/* The rest of the runtime, and of the driver. */

SUCCEEDS(cudaLaunchKernel);
SUCCEEDS(cudaLaunchKernelExC);
SUCCEEDS(cudaFuncSetAttribute);
SUCCEEDS(cudaMemset);
SUCCEEDS(cudaMemsetAsync);
SUCCEEDS(cudaMemcpyPeerAsync);
SUCCEEDS(cudaMemcpyToSymbol);
SUCCEEDS(cudaHostRegister);
SUCCEEDS(cudaHostUnregister);
SUCCEEDS(cudaDeviceEnablePeerAccess);
SUCCEEDS(cudaStreamQuery);
SUCCEEDS(cudaStreamDestroy);
SUCCEEDS(cudaThreadExchangeStreamCaptureMode);
SUCCEEDS(cudaGraphLaunch);
SUCCEEDS(cudaGraphDestroy);
SUCCEEDS(cudaGraphExecDestroy);
SUCCEEDS(cuInit);
SUCCEEDS(cuCtxSetCurrent);
SUCCEEDS(cuMemMap);
SUCCEEDS(cuMemUnmap);
SUCCEEDS(cuMemSetAccess);

/* cuBLAS. */

/** Handles must differ, as PyTorch keeps a workspace for each pair of handle and stream. */
static int create_handle(void **ret)
{
    static atomic_uintptr_t count;
    *ret = (void *)(16 * ++count);
    return 0;
}

static int get_default_mode(void *handle, int *ret)
{
    *ret = 0;
    return 0;
}

int cublasLtMatmulAlgoGetHeuristic(void *handle, void *operation, void *a, void *b, void *c,
                                   void *d, void *preference, int wanted, void *results,
                                   int *ret_count)
{
    *ret_count = 1;
    return 0;
}

ALIAS(cublasCreate_v2, create_handle);
ALIAS(cublasLtCreate, create_handle);
ALIAS(cublasLtMatmulDescCreate, create_handle);
ALIAS(cublasLtMatmulPreferenceCreate, create_handle);
ALIAS(cublasLtMatrixLayoutCreate, create_handle);
ALIAS(cublasGetMathMode, get_default_mode);
ALIAS(cublasGetPointerMode_v2, get_default_mode);
SUCCEEDS(cublasDestroy_v2);
SUCCEEDS(cublasSetStream_v2);
SUCCEEDS(cublasSetWorkspace_v2);
SUCCEEDS(cublasSetMathMode);
SUCCEEDS(cublasSetPointerMode_v2);
SUCCEEDS(cublasGemmEx);
SUCCEEDS(cublasSgemmEx);
SUCCEEDS(cublasGemmStridedBatchedEx);
SUCCEEDS(cublasDotEx);
SUCCEEDS(cublasSgemm_v2);
SUCCEEDS(cublasSgemv_v2);
SUCCEEDS(cublasSdot_v2);
SUCCEEDS(cublasSgemmStridedBatched);
SUCCEEDS(cublasDgemm_v2);
SUCCEEDS(cublasDgemv_v2);
SUCCEEDS(cublasDdot_v2);
SUCCEEDS(cublasDgemmStridedBatched);
SUCCEEDS(cublasLtMatmul);
SUCCEEDS(cublasLtMatmulDescDestroy);
SUCCEEDS(cublasLtMatmulDescSetAttribute);
SUCCEEDS(cublasLtMatmulPreferenceDestroy);
SUCCEEDS(cublasLtMatmulPreferenceSetAttribute);
SUCCEEDS(cublasLtMatrixLayoutDestroy);
SUCCEEDS(cublasLtMatrixLayoutSetAttribute);

/* NVML, which PyTorch's OOM message asks for the other processes. */

int nvmlDeviceGetComputeRunningProcesses(void *device, unsigned *ret_count, void *processes)
{
    *ret_count = 0;
    return 0;
}

int nvmlDeviceGetCount_v2(unsigned *ret)
{
    *ret = (unsigned)mock_peek_device_count();
    return 0;
}

SUCCEEDS(nvmlInit);
SUCCEEDS(nvmlInit_v2);
SUCCEEDS(nvmlDeviceGetHandleByPciBusId_v2);
SUCCEEDS(nvmlDeviceGetNvLinkRemoteDeviceType);
SUCCEEDS(nvmlDeviceGetNvLinkRemotePciInfo_v2);
SUCCEEDS(nvmlSystemGetCudaDriverVersion_v2);
SUCCEEDS(nvmlDeviceGetGpuFabricInfoV);
