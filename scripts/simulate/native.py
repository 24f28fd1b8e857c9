"""The C and C++ parts of stacks: (function, file) pairs, innermost first."""

from __future__ import annotations

from functools import cache

Native = tuple[tuple[str, str], ...]

_CACHING = "c10::cuda::CUDACachingAllocator::Native::"
_ENGINE = "torch::autograd::Engine::"
_TENSOR = "at::Tensor const&"
_SHAPE = "c10::ArrayRef<long>"
_TASK = "std::shared_ptr<torch::autograd::GraphTask>"
_QUEUE = "std::shared_ptr<torch::autograd::ReadyQueue> const&"
_TENSORS = "std::vector<at::Tensor, std::allocator<at::Tensor> >"
_UNBOXED_CALL = f"c10::callUnboxedKernelFunction<at::Tensor, {_TENSOR}, {_TENSOR}>"


def _stripped(*names: str) -> Native:
    """Frames of a library without debug information."""
    return tuple((name, "??") for name in names)


UNWINDER: Native = (
    *_stripped("torch::unwind::unwind()", "torch::CapturedTraceback::gather(bool, bool, bool)"),
    ("torch::cuda::(anonymous namespace)::gather_with_cpp()", "memory_snapshot.cpp"),
)
_INTERPRETER_LOOP: Native = (
    ("_PyEval_EvalFrameDefault", "Python/ceval.c"),
    ("_PyEval_EvalFrame", "Include/internal/pycore_ceval.h"),
    ("_PyEval_Vector", "Python/ceval.c"),
    ("_PyFunction_Vectorcall", "Objects/call.c"),
)
_CALL_INSTRUCTION: Native = (
    ("_PyObject_VectorcallTstate", "Include/cpython/abstract.h"),
    ("PyObject_Vectorcall", "Include/cpython/abstract.h"),
    ("call_function", "Python/ceval.c"),
)
METHOD_CALL: Native = (
    *_INTERPRETER_LOOP,
    ("_PyObject_VectorcallTstate", "Include/cpython/abstract.h"),
    ("method_vectorcall", "Objects/classobject.c"),
    *_CALL_INSTRUCTION,
)
OBJECT_CALL: Native = (
    *_INTERPRETER_LOOP,
    ("_PyObject_FastCallDictTstate", "Objects/call.c"),
    ("_PyObject_Call_Prepend", "Objects/call.c"),
    ("slot_tp_call", "Objects/typeobject.c"),
    ("_PyObject_MakeTpCall", "Objects/call.c"),
    *_CALL_INSTRUCTION,
)
MAIN_THREAD: Native = (
    *_INTERPRETER_LOOP[:-1],
    ("PyEval_EvalCode", "Python/ceval.c"),
    ("run_mod", "Python/pythonrun.c"),
    ("_PyRun_SimpleFileObject", "Python/pythonrun.c"),
    ("_PyRun_AnyFileObject", "Python/pythonrun.c"),
    ("Py_RunMain", "Modules/main.c"),
    ("Py_BytesMain", "Modules/main.c"),
    *_stripped("__libc_start_main", "_start"),
)
AUTOGRAD_THREAD: Native = (
    (f"torch::autograd::call_function({_TASK}&, torch::autograd::Node*)", "engine.cpp"),
    *_stripped(
        f"{_ENGINE}evaluate_function({_TASK}&, torch::autograd::Node*, "
        f"torch::autograd::InputBuffer&, {_QUEUE})",
        f"{_ENGINE}thread_main({_TASK} const&)",
        f"{_ENGINE}thread_init(int, {_QUEUE}, bool)",
    ),
    (f"torch::autograd::python::PythonEngine::thread_init(int, {_QUEUE}, bool)", ""),
    ("execute_native_thread_routine", "thread.cc"),
    *_stripped("start_thread", "__clone"),
)

_MALLOC: Native = (
    (
        f"{_CACHING}DeviceCachingAllocator::malloc(unsigned long, CUstream_st*)",
        "CUDACachingAllocator.cpp",
    ),
    (f"{_CACHING}NativeCachingAllocator::malloc(void**, signed char, unsigned long)", ""),
    (f"{_CACHING}NativeCachingAllocator::allocate(unsigned long)", ""),
)
_EMPTY = _stripped(
    f"at::detail::empty_generic({_SHAPE}, c10::Allocator*, c10::DispatchKeySet, c10::ScalarType)",
    f"at::detail::empty_cuda({_SHAPE}, c10::ScalarType, std::optional<c10::Device>)",
    f"at::detail::empty_cuda({_SHAPE}, c10::TensorOptions const&)",
    f"at::(anonymous namespace)::create_out({_SHAPE}, {_SHAPE}, c10::TensorOptions const&)",
    "at::TensorIteratorBase::allocate_or_resize_outputs()",
    "at::TensorIteratorBase::build(at::TensorIteratorConfig&)",
)
_DESTROY_TENSOR: Native = (
    ("c10::StorageImpl::~StorageImpl()", ""),
    ("c10::intrusive_ptr<c10::StorageImpl>::reset_()", ""),
    ("c10::TensorImpl::~TensorImpl()", "TensorImpl.cpp"),
    ("c10::intrusive_ptr<c10::TensorImpl, c10::UndefinedTensorImpl>::reset_()", ""),
    ("at::TensorBase::~TensorBase()", ""),
)
_FREE: Native = (
    (
        f"{_CACHING}DeviceCachingAllocator::free({_CACHING}Block*)",
        "CUDACachingAllocator.cpp",
    ),
    (f"{_CACHING}NativeCachingAllocator::free(void*)", ""),
    (f"{_CACHING}local_raw_delete(void*)", ""),
    *_DESTROY_TENSOR,
)
_DROP_REFERENCE: Native = (
    ("THPVariable_clear(THPVariable*)", "python_variable.cpp"),
    *_stripped("THPVariable_subclass_dealloc(_object*)"),
)

PYTHON_FREE = _FREE + _DROP_REFERENCE
ENGINE_FREE: Native = (*_FREE, (f"{_TENSORS}::~vector()", ""))
BLAS_WORKSPACE = _MALLOC + _stripped("at::cuda::getCurrentCUDABlasHandle()")
EMPTY_CACHE: Native = (
    (f"{_CACHING}NativeCachingAllocator::emptyCache()", ""),
    *_stripped("THCPModule_emptyCache(_object*, _object*)"),
)
PIN_MEMORY: Native = (
    ("at::cuda::CUDACachingHostAllocator::allocate(unsigned long)", "CachingHostAllocator.cpp"),
    *_stripped(f"at::native::_pin_memory({_TENSOR}, std::optional<c10::Device>)"),
)
UNPIN_MEMORY: Native = (
    ("at::cuda::CUDACachingHostAllocator::free(void*)", "CachingHostAllocator.cpp"),
    *_DESTROY_TENSOR,
    *_DROP_REFERENCE,
)


def _kernel_wrapper(function: str) -> str:
    """The dispatcher's template instance, a name of several hundred bytes."""
    arguments = f"c10::DispatchKeySet, {_TENSOR}, {_TENSOR}"
    return (
        "c10::impl::wrap_kernel_functor_unboxed_<c10::impl::detail::WrapFunctionIntoFunctor_<"
        f"c10::CompileTimeFunctionPointer<at::Tensor ({arguments}), &{function}>, at::Tensor, "
        f"c10::guts::typelist::typelist<{arguments}> >, at::Tensor ({arguments})>"
        f"::call(c10::OperatorKernel*, {arguments})"
    )


def _dispatch(operator: str) -> Native:
    kernel = f"at::(anonymous namespace)::wrapper_CUDA_{operator}"
    tracked = f"torch::autograd::VariableType::(anonymous namespace)::{operator}"
    return (
        *_MALLOC,
        *_EMPTY,
        (f"{kernel}({_TENSOR}, {_TENSOR})", "RegisterCUDA_0.cpp"),
        (_kernel_wrapper(kernel), "RegisterCUDA_0.cpp"),
        (_UNBOXED_CALL, "aten/src/ATen/core/boxing/KernelFunction_impl.h"),
        *_stripped(f"at::_ops::{operator}::redispatch(c10::DispatchKeySet, {_TENSOR}, {_TENSOR})"),
        (f"{tracked}(c10::DispatchKeySet, {_TENSOR}, {_TENSOR})", "VariableType_1.cpp"),
        (_kernel_wrapper(tracked), "VariableType_1.cpp"),
        (_UNBOXED_CALL, "aten/src/ATen/core/boxing/KernelFunction_impl.h"),
        *_stripped(f"at::_ops::{operator}::call({_TENSOR}, {_TENSOR})"),
    )


@cache
def from_python(operator: str) -> Native:
    """An operator that Python called allocates its result."""
    binding = f"torch::autograd::THPVariable_{operator}(_object*, _object*, _object*)"
    return (
        *_dispatch(operator),
        (binding, "python_torch_functions_0.cpp"),
        ("cfunction_call", "Objects/methodobject.c"),
        ("_PyObject_MakeTpCall", "Objects/call.c"),
    )


@cache
def from_node(node: str, operator: str) -> Native:
    """An operator that an autograd node called allocates a gradient."""
    return (
        *_dispatch(operator),
        *_stripped(f"torch::autograd::generated::{node}::apply({_TENSORS}&&)"),
        (f"torch::autograd::Node::operator()({_TENSORS}&&)", ""),
    )


@cache
def release_saved(node: str) -> Native:
    """An autograd node drops a tensor that the forward pass saved for it."""
    return (
        *_FREE,
        *_stripped("torch::autograd::SavedVariable::reset_data()"),
        (f"torch::autograd::generated::{node}::release_variables()", ""),
    )
