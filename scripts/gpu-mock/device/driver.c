/* The driver's contexts, and the look-up of its functions by name. */
#include "mock.h"

#include <dlfcn.h>

CUresult cuDeviceGet(CUdevice *ret, int ordinal)
{
    *ret = ordinal;
    return CUDA_SUCCESS;
}

CUresult cuCtxGetCurrent(CUcontext *ret)
{
    static char context;
    *ret = (CUcontext)&context;
    return CUDA_SUCCESS;
}

CUresult cuDevicePrimaryCtxRetain(CUcontext *ret, CUdevice device)
{
    return cuCtxGetCurrent(ret);
}

CUresult cuDevicePrimaryCtxGetState(CUdevice device, unsigned *ret_flags, int *ret_is_active)
{
    *ret_flags = 0;
    *ret_is_active = 1;
    return CUDA_SUCCESS;
}

CUresult cuGetErrorString(CUresult error, const char **ret)
{
    *ret = "an error of the mock device";
    return CUDA_SUCCESS;
}

static CUresult unsupported(void)
{
    return CUDA_ERROR_NOT_SUPPORTED;
}

cudaError_t cudaGetDriverEntryPoint(const char *name, void **ret, unsigned long long flags,
                                    enum cudaDriverEntryPointQueryResult *ret_status)
{
    void *function = dlsym(RTLD_DEFAULT, name);
    *ret = function ? function : (void *)unsupported;
    if (ret_status)
        *ret_status = cudaDriverEntryPointSuccess;
    return cudaSuccess;
}

cudaError_t cudaGetDriverEntryPointByVersion(const char *name, void **ret, unsigned version,
                                             unsigned long long flags,
                                             enum cudaDriverEntryPointQueryResult *ret_status)
{
    return cudaGetDriverEntryPoint(name, ret, flags, ret_status);
}

/* PyTorch 2.5 needs the next two to exist. Only sharing between processes calls them. */

CUresult cuMemExportToShareableHandle(void *ret, CUmemGenericAllocationHandle handle,
                                      CUmemAllocationHandleType type, unsigned long long flags)
{
    return unsupported();
}

CUresult cuMemImportFromShareableHandle(CUmemGenericAllocationHandle *ret, void *shared,
                                        CUmemAllocationHandleType type)
{
    return unsupported();
}
