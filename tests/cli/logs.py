"""Writes PyTorch's out-of-memory messages, and the logs that hold them."""

from __future__ import annotations

import re

HINT = (
    " If reserved but unallocated memory is large try setting"
    " PYTORCH_CUDA_ALLOC_CONF=expandable_segments:True to avoid fragmentation."
)
SHARED = (
    "Process 71 has 1.00 GiB memory in use. "
    "Including non-PyTorch memory, this process has 21.50 GiB memory in use. "
)
TORCH = "/env/lib/python3.12/site-packages/torch"


def modern(
    request="2.00 GiB",
    free="1.00 GiB",
    allocated="18.00 GiB",
    unallocated="3.00 GiB",
    *,
    platform="CUDA",
    device="0",
    capacity="24.00 GiB",
    processes="",
    allowed=None,
    pools=None,
):
    """The wording from PyTorch 2.1 on."""
    limit = f"{allowed} allowed; " if allowed else ""
    private = f"with {pools} allocated in private pools (e.g., CUDA Graphs), " if pools else ""
    return (
        f"{platform} out of memory. Tried to allocate {request}. GPU {device} has a total capacity "
        f"of {capacity} of which {free} is free. {processes}{limit}Of the allocated memory "
        f"{allocated} is allocated by PyTorch, {private}and {unallocated} is reserved by PyTorch "
        f"but unallocated.{HINT}"
    )


def old(last="21.00 GiB reserved in total by PyTorch", platform="CUDA", active="", free="1.00 GiB"):
    """The wordings up to PyTorch 2.0, with the figures of modern()."""
    unit = "NPU" if platform == "NPU" else "GPU"
    return (
        f"{platform} out of memory. Tried to allocate 2.00 GiB ({unit} 0; 24.00 GiB total capacity;"
        f" 18.00 GiB already allocated; {active}{free} free; {last})"
    )


def malloc_async(allocated="23.00 GiB", free="64.00 MiB", limit="17179869184.00 GiB"):
    return (
        "Allocation on device 2 would exceed allowed memory. (out of memory)\n"
        f"Currently allocated     : {allocated}\n"
        "Requested               : 2.00 GiB\n"
        "Device limit            : 24.00 GiB\n"
        f"Free (according to CUDA): {free}\n"
        "PyTorch limit (set by user-supplied memory fraction)\n"
        f"                        : {limit}"
    )


# Each with its kind.
OTHER_WORDINGS = {
    old("3.00 GiB cached"): "allocator",
    old(platform="NPU", active="20.50 GiB current active; "): "allocator",
    "CUDA out of memory. Tried to allocate 20.00 MiB. GPU ": "allocator",
    "RuntimeError: XPU out of memory, please use `empty_cache`": "allocator",
    "CUDA out of memory. Tried to allocate more than 1EB memory.": "exabyte",
    "torch.OutOfMemoryError: Allocation on device ": "cuda_malloc_async",
    "NPU out of memory. NPUWorkspaceAllocator tried to allocate 3.00 GiB"
    "(NPU 1; 60.00 GiB total capacity; 1.00 GiB free).": "npu_workspace",
    "RuntimeError: CUDA error: out of memory": "driver",
    "RuntimeError: HIP error: out of memory": "driver",
    "RuntimeError: cuda runtime error (2) : out of memory at THCGeneral.cpp:50": "driver",
    "backend failed with error: 39 (UR_RESULT_ERROR_OUT_OF_DEVICE_MEMORY)": "driver",
    "RuntimeError: CUDA error: CUBLAS_STATUS_ALLOC_FAILED when calling `cublasCreate`": "library",
    "RuntimeError: cuDNN error: CUDNN_STATUS_ALLOC_FAILED": "library",
    "DefaultCPUAllocator: can't allocate memory: you tried to allocate 4096 bytes.": "host",
}


def traceback(message, line=31, script="/job/train.py"):
    return (
        "Traceback (most recent call last):\n"
        f'  File "{script}", line 90, in <module>\n'
        "    main()\n"
        f'  File "{script}", line {line}, in step\n'
        "    loss = net(batch)\n"
        "           ^^^^^^^^^^\n"
        f'  File "{TORCH}/nn/modules/linear.py", line 125, in forward\n'
        "    return F.linear(input, self.weight, self.bias)\n"
        f"torch.OutOfMemoryError: {message}\n"
    )


def prefixed(prefix, text):
    return "".join(prefix + line + "\n" for line in text.splitlines())


def colored(text):
    """As Python 3.13 colours a traceback, and rich a message."""
    return re.sub(r'"[^"\n]*"|\b\d+(\.\d+)?\b|Error', lambda m: f"\x1b[1;35m{m[0]}\x1b[0m", text)


def summary(rank, failure):
    """What torchrun prints of a rank that recorded its error."""
    return (
        f"[{rank}]:\n  host      : node7\n  rank      : {rank} (local_rank: 0)\n"
        "  exitcode  : 1 (pid: 4242)\n  error_file: /run/error.json\n"
        f"  traceback : {prefixed('  ', failure).lstrip()}"
    )
