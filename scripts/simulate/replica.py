"""One device's copy of the model: what each phase of a training step allocates and frees."""

from __future__ import annotations

from collections import deque

from . import native, transformer
from .allocator import DeviceAllocator
from .blocks import Block
from .native import Native
from .options import Options
from .recording import DEFAULT_POOL, Frames, PoolId, Recorder
from .sizes import KIB, MIB
from .stacks import Calls, StackTable, library, user
from .transformer import BACKWARD, FP32, Operation

INT64 = 8
BLAS_WORKSPACE_SIZE = 8 * MIB + 128 * KIB
GRAPH_POOL: PoolId = (1, 0)
FIRST_SIDE_STREAM = 0x55D0_C3A1_7E40
COPY_US = 400
ALL_REDUCE_US = 1500

AUTOGRAD_THREAD: Calls = ()
SCRIPT = user("train.py", 142, "<module>")
STEP = SCRIPT + user("train.py", 131, "main") + user("trainer.py", 164, "fit")
BUILD_MODEL = SCRIPT + user("train.py", 118, "main") + user("train.py", 64, "build_model")
CAPTURE_GRAPH = SCRIPT + user("train.py", 124, "main") + user("sample.py", 47, "capture_decoder")
NEXT_BATCH = SCRIPT + user("train.py", 131, "main") + user("trainer.py", 162, "fit")
SKIP_BATCH = SCRIPT + user("train.py", 131, "main") + user("trainer.py", 167, "fit")
REDUCE_HOOK = user("parallel.py", 52, "on_gradients_ready")


def _train_step(line: int) -> Calls:
    return STEP + user("trainer.py", line, "train_step")


def _adam(line: int) -> Calls:
    wrapper = library("optim/optimizer.py", 517, "wrapper")
    no_grad = library("optim/optimizer.py", 82, "_use_grad")
    return _train_step(109) + wrapper + no_grad + library("optim/adam.py", line, "step")


class Replica:
    def __init__(
        self,
        options: Options,
        recorder: Recorder,
        stacks: StackTable,
        allocator: DeviceAllocator,
        host: DeviceAllocator | None,
    ) -> None:
        self.allocator = allocator
        self._options = options
        self._recorder = recorder
        self._stacks = stacks
        self._host = host
        self._side_stream = FIRST_SIDE_STREAM + 0x1D0 * allocator.device
        self._weights = transformer.weights(options.shape)
        self._threads_with_workspace: set[bool] = set()
        self._moments: list[Block] = []
        self._gradients: list[Block] = []
        self._gradients_made = 0  # in this backward pass
        self._unreduced = 0  # bytes of gradients made since the last all-reduce
        self._inputs: list[Block] = []
        self._outputs: list[Block] = []
        self._queue: deque[Block] = deque()
        self._leaked: Block | None = None
        self._tape: list[tuple[Operation, Block | None]] = []
        self._flowing: Block | None = None  # the gradient on its way back through the tape
        self._step_tensors: dict[int, Block] = {}  # by address; what an exception would free

    # Setting up.

    def build_model(self) -> None:
        for weight in self._weights:
            calls = BUILD_MODEL + weight.calls
            self._keep("parameters", weight.size, calls, native.from_python("empty"))
        tables = BUILD_MODEL + user("model.py", 155, "__init__")
        tables += user("attention.py", 14, "rotary_tables")
        for operator in ("cos", "sin"):
            size = self._options.sequence * transformer.HEAD_WIDTH * FP32
            self._keep("parameters", size, tables, native.from_python(operator))

    def capture_graph(self) -> None:
        """A CUDA graph keeps its output, and leaves its scratch space inactive in its own pool."""
        previous = None
        plan = transformer.operations(self._options.shape, 1, self._options.sequence, ())
        for operation in plan:
            calls = CAPTURE_GRAPH + operation.calls[1:]
            if operation.calls[1].name == "next_token_loss":
                break
            frames = self._capture(calls, native.from_python(operation.operator))
            result = self.allocator.malloc(operation.size, frames, self._side_stream, GRAPH_POOL)
            if previous:
                self.allocator.free(previous, self._capture(calls, native.PYTHON_FREE))
            previous = result

    # The phases of a step.

    def load_batch(self, length: int) -> None:
        for line in (71, 72):  # tokens, then targets
            calls = NEXT_BATCH + user("data.py", 96, "__next__")
            calls += user("data.py", line, "move_batch")
            size = self._options.batch * length * INT64
            self._inputs.append(self._new("inputs", size, calls, native.from_python("_to_copy")))
            if self._host:
                frames = self._capture(calls, native.PIN_MEMORY)
                staging = self._host.malloc(size, frames, category="inputs")
                self._host.record_stream(staging, COPY_US)
                self._host.free(staging, self._capture(calls, native.UNPIN_MEMORY))

    def forward(self, length: int) -> None:
        shape, batch = self._options.shape, self._options.batch
        temporary = None
        for operation in transformer.operations(shape, batch, length, _train_step(103)):
            calls = operation.calls
            category = "activations" if operation.saved else "temporaries"
            inner = native.from_python(operation.operator)
            result = self._new(category, operation.size, calls, inner)
            self._ensure_workspace(operation, calls)
            if temporary:
                self._drop(temporary, calls)
            temporary = None if operation.saved else result
            self._tape.append((operation, result if operation.saved else None))
        self._gradients_made = 0
        if self._options.keep_outputs:
            self._replace_outputs()

    def backward(self, layers_left: int = 0) -> None:
        """Unwind the tape, or only until `layers_left` layers are still on it."""
        layers = sum(operation.ends_layer for operation, _ in self._tape)
        while self._tape:
            if self._tape[-1][0].ends_layer:
                self._all_reduce()
                if layers == layers_left:
                    return
                layers -= 1
            self._run_node(*self._tape.pop())
        self._all_reduce()

    def update_weights(self) -> None:
        clip = _train_step(107) + library("nn/utils/clip_grad.py", 219, "clip_grad_norm_")
        clip += library("nn/utils/clip_grad.py", 91, "_get_total_norm")
        self._scratch([FP32] * len(self._weights), clip, "_foreach_norm")
        self._create_moments()
        update = _adam(247) + library("optim/adam.py", 953, "adam")
        update += library("optim/adam.py", 773, "_multi_tensor_adam")
        self._scratch([weight.size for weight in self._weights], update, "_foreach_sqrt")

    def zero_gradients(self) -> None:
        calls = _train_step(110) + library("optim/optimizer.py", 1035, "zero_grad")
        while self._gradients:
            self._drop(self._gradients.pop(), calls)

    def finish_step(self, step: int) -> None:
        if self._options.leak and step % self._options.leak_every == 0:
            self._leak()
        if self._options.queue:
            self._enqueue()
        while self._inputs:
            self._drop(self._inputs.pop(), STEP)

    def skip_batch(self) -> None:
        """Recover from an OOM: unwinding frees the step's tensors, then the cache is emptied."""
        for block in list(self._step_tensors.values()):
            self._drop(block, SKIP_BATCH)
        self._inputs, self._outputs, self._tape, self._gradients = [], [], [], []
        self._flowing, self._unreduced = None, 0
        calls = SKIP_BATCH + library("cuda/memory.py", 224, "empty_cache")
        self.allocator.empty_cache(self._capture(calls, native.EMPTY_CACHE))

    # Parts of phases.

    def _replace_outputs(self) -> None:
        """`loss, logits = ...` frees the last step's pair only once the new one exists."""
        previous, last = self._outputs, self._tape[-2:]
        self._outputs = [block for _, block in last if block]
        self._tape[-2:] = [(operation, None) for operation, _ in last]
        for block in previous:
            self._drop(block, _train_step(103))

    def _leak(self) -> None:
        calls = _train_step(112) + user("metrics.py", 38, "record_step")
        previous = self._leaked if self._options.leak_by_cat else None
        size = self._options.leak + (previous.requested if previous else 0)
        operator = "cat" if self._options.leak_by_cat else "clone"
        self._leaked = self._keep("other", size, calls, native.from_python(operator))
        if previous:
            self.allocator.free(previous, self._capture(calls, native.PYTHON_FREE))

    def _enqueue(self) -> None:
        calls = _train_step(113) + user("memory_bank.py", 24, "push")
        size = self._inputs[0].requested // INT64 * self._options.width * FP32
        self._queue.append(self._keep("other", size, calls, native.from_python("clone")))
        if len(self._queue) > self._options.queue:
            self.allocator.free(self._queue.popleft(), self._capture(calls, native.PYTHON_FREE))

    def _run_node(self, operation: Operation, saved: Block | None) -> None:
        node, operator = BACKWARD[operation.operator]
        inner = native.from_node(node, operator)
        incoming, self._flowing = self._flowing, None
        if self._tape:
            self._flowing = self._new("temporaries", self._tape[-1][0].size, AUTOGRAD_THREAD, inner)
        self._ensure_workspace(operation, AUTOGRAD_THREAD)
        if operation.weight:
            self._add_gradient(operation.weight.size, inner)
        if saved:
            self._drop(saved, AUTOGRAD_THREAD, native.release_saved(node))
        if incoming:
            self._drop(incoming, AUTOGRAD_THREAD, native.ENGINE_FREE)

    def _add_gradient(self, size: int, inner: Native) -> None:
        """The first gradient of a weight becomes its `.grad`; later ones are added and freed."""
        if self._gradients_made < len(self._gradients):
            addend = self._new("temporaries", size, AUTOGRAD_THREAD, inner)
            self._drop(addend, AUTOGRAD_THREAD, native.ENGINE_FREE)
        else:
            self._gradients.append(self._new("gradients", size, AUTOGRAD_THREAD, inner))
        self._gradients_made += 1
        self._unreduced += size

    def _all_reduce(self) -> None:
        """Send new gradients in half precision. The side stream still reads the freed bucket."""
        size, self._unreduced = self._unreduced // 2, 0
        if not size:
            return
        flatten = REDUCE_HOOK + user("parallel.py", 31, "flatten_bucket")
        reduce = REDUCE_HOOK + user("parallel.py", 40, "reduce_bucket")
        bucket = self._new("communication", size, flatten, native.from_python("cat"))
        inner = native.from_python("empty_like")
        received = self._new("communication", size, reduce, inner, self._side_stream)
        self.allocator.record_stream(bucket, ALL_REDUCE_US)
        self._drop(received, reduce)
        self._drop(bucket, REDUCE_HOOK)

    def _create_moments(self) -> None:
        """Adam makes two averages per weight on first use, and resumes if an OOM stopped it."""
        for index in range(len(self._moments), 2 * len(self._weights)):
            calls = _adam(237) + library("optim/adam.py", (177, 181)[index % 2], "_init_group")
            size = self._weights[index // 2].size
            inner = native.from_python("zeros_like")
            self._moments.append(self._keep("optimizer_state", size, calls, inner))

    def _ensure_workspace(self, operation: Operation, calls: Calls) -> None:
        """cuBLAS takes a workspace at each thread's first matrix product and never returns it."""
        on_main_thread = bool(calls)
        if operation.operator == "mm" and on_main_thread not in self._threads_with_workspace:
            self._keep("other", BLAS_WORKSPACE_SIZE, calls, native.BLAS_WORKSPACE)
            self._threads_with_workspace.add(on_main_thread)

    def _scratch(self, sizes: list[int], calls: Calls, operator: str) -> None:
        inner = native.from_python(operator)
        for block in [self._new("temporaries", size, calls, inner) for size in sizes]:
            self._drop(block, calls)

    # Calls into the allocator.

    def _keep(self, category: str, size: int, calls: Calls, inner: Native) -> Block:
        """Allocate a tensor that outlives the step."""
        return self.allocator.malloc(size, self._capture(calls, inner), category=category)

    def _new(self, category: str, size: int, calls: Calls, inner: Native, stream: int = 0) -> Block:
        frames = self._capture(calls, inner)
        block = self.allocator.malloc(size, frames, stream, DEFAULT_POOL, category)
        self._step_tensors[block.address] = block
        return block

    def _drop(self, block: Block, calls: Calls, inner: Native = native.PYTHON_FREE) -> None:
        del self._step_tensors[block.address]
        self.allocator.free(block, self._capture(calls, inner))

    def _capture(self, calls: Calls, inner: Native) -> Frames | None:
        return self._stacks.capture(calls, inner) if self._recorder.enabled else None
