"""The imaginary model: which tensors a decoder-only transformer makes, and from which line."""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple

from .stacks import MODULE_CALL, Calls, library, user

FP32 = 4
BF16 = 2
HEAD_WIDTH = 64

# For each operator: its autograd node, and the operator with which that node makes gradients.
BACKWARD = {
    "_softmax": ("SoftmaxBackward0", "_softmax_backward_data"),
    "_log_softmax": ("LogSoftmaxBackward0", "_log_softmax_backward_data"),
    "_to_copy": ("ToCopyBackward0", "_to_copy"),
    "add": ("AddBackward0", "clone"),
    "bmm": ("BmmBackward0", "bmm"),
    "cat": ("CatBackward0", "clone"),
    "embedding": ("EmbeddingBackward0", "embedding_dense_backward"),
    "mean": ("MeanBackward1", "div"),
    "mm": ("MmBackward0", "mm"),
    "mul": ("MulBackward0", "mul"),
    "native_dropout": ("NativeDropoutBackward0", "native_dropout_backward"),
    "nll_loss_forward": ("NllLossBackward0", "nll_loss_backward"),
    "pow": ("PowBackward0", "pow"),
    "silu": ("SiluBackward0", "silu_backward"),
}


@dataclass(frozen=True)
class Shape:
    layers: int
    width: int
    vocabulary: int

    @property
    def hidden(self) -> int:
        return self.width * 8 // 3

    @property
    def heads(self) -> int:
        return max(1, self.width // HEAD_WIDTH)


class Weight(NamedTuple):
    calls: Calls  # where it is created, below the model's constructor call
    size: int


class Operation(NamedTuple):
    calls: Calls
    operator: str
    size: int  # of the result
    saved: bool = False  # whether the backward pass needs the result
    weight: Weight | None = None
    ends_layer: bool = False


def operations(shape: Shape, batch: int, length: int, caller: Calls) -> list[Operation]:
    """One forward pass with its loss, in order. Each operation consumes the one before."""
    return _Pass(shape, batch, length).run(caller)


def weights(shape: Shape) -> list[Weight]:
    """In the order in which the forward pass uses them."""
    return [operation.weight for operation in operations(shape, 1, 1, ()) if operation.weight]


def _model(line: int, name: str) -> Calls:
    return user("model.py", line, name)


def _attention(line: int, name: str) -> Calls:
    return user("attention.py", line, name)


def _functional(line: int, name: str) -> Calls:
    return library("nn/functional.py", line, name)


class _Pass:
    """In each method, `at` is the calling stack and `made` is the module's constructor stack."""

    def __init__(self, shape: Shape, batch: int, length: int) -> None:
        self.shape = shape
        self.tokens = batch * length
        self.elements = self.tokens * shape.width
        self.scores = batch * shape.heads * length * length
        self.operations: list[Operation] = []

    def run(self, caller: Calls) -> list[Operation]:
        at = caller + user("trainer.py", 88, "compute_loss") + MODULE_CALL
        self.embed(at + _model(171, "forward"), _model(148, "__init__"))
        sequential = at + _model(174, "forward") + MODULE_CALL
        sequential += library("nn/modules/container.py", 250, "forward")
        for _ in range(self.shape.layers):
            self.layer(sequential + MODULE_CALL, _model(150, "__init__"))
        self.norm(at + _model(175, "forward"), _model(152, "__init__"))
        self.linear(
            at + _model(176, "forward") + _model(183, "project_logits"),
            _model(153, "__init__"),
            self.shape.width,
            self.shape.vocabulary,
        )
        self.loss(caller + user("trainer.py", 89, "compute_loss"))
        return self.operations

    def temporary(self, at: Calls, operator: str, size: int) -> None:
        self.operations.append(Operation(at, operator, size))

    def saved(self, at: Calls, operator: str, size: int) -> None:
        self.operations.append(Operation(at, operator, size, saved=True))

    def embed(self, at: Calls, made: Calls) -> None:
        made += library("nn/modules/sparse.py", 167, "__init__")
        table = Weight(made, self.shape.vocabulary * self.shape.width * FP32)
        at += MODULE_CALL + library("nn/modules/sparse.py", 192, "forward")
        at += _functional(2542, "embedding")
        self.operations.append(Operation(at, "embedding", self.elements * FP32, True, table))

    def layer(self, at: Calls, made: Calls) -> None:
        self.norm(at + _model(118, "forward"), made + _model(109, "__init__"))
        self.attend(at + _model(119, "forward") + MODULE_CALL, made + _model(110, "__init__"))
        self.saved(at + _model(120, "forward"), "add", self.elements * FP32)
        self.norm(at + _model(121, "forward"), made + _model(111, "__init__"))
        self.feed_forward(at + _model(122, "forward") + MODULE_CALL, made + _model(112, "__init__"))
        self.operations.append(
            Operation(
                at + _model(123, "forward"), "add", self.elements * FP32, True, ends_layer=True
            )
        )

    def norm(self, at: Calls, made: Calls) -> None:
        at += MODULE_CALL
        statistics = at + _model(34, "forward") + _model(27, "rms_norm")
        self.temporary(statistics, "pow", self.elements * FP32)
        self.saved(statistics, "mean", self.tokens * FP32)
        gain = Weight(made + _model(22, "__init__"), self.shape.width * FP32)
        self.operations.append(
            Operation(at + _model(35, "forward"), "mul", self.elements * BF16, True, gain)
        )

    def linear(
        self, at: Calls, made: Calls, inputs: int, outputs: int, saved: bool = False
    ) -> None:
        made += library("nn/modules/linear.py", 106, "__init__")
        at += MODULE_CALL + library("nn/modules/linear.py", 134, "forward")
        matrix = Weight(made, inputs * outputs * FP32)
        self.operations.append(Operation(at, "mm", self.tokens * outputs * BF16, saved, matrix))

    def attend(self, at: Calls, made: Calls) -> None:
        width = self.shape.width
        qkv = at + _attention(71, "forward")
        self.linear(qkv, made + _attention(58, "__init__"), width, 3 * width, saved=True)
        for line in (73, 74):  # queries, then keys
            rotary = at + _attention(line, "forward") + _attention(29, "apply_rotary")
            self.temporary(rotary + _attention(21, "rotate_half"), "cat", self.elements * BF16)
            self.saved(rotary, "mul", self.elements * BF16)
        self.causal_attention(at + _attention(76, "forward"))
        self.linear(at + _attention(78, "forward"), made + _attention(59, "__init__"), width, width)

    def causal_attention(self, at: Calls) -> None:
        self.temporary(at + _attention(41, "causal_attention"), "bmm", self.scores * BF16)
        softmax = at + _attention(43, "causal_attention") + _functional(2133, "softmax")
        self.saved(softmax, "_softmax", self.scores * FP32)
        dropout = at + _attention(44, "causal_attention") + _functional(1418, "dropout")
        self.saved(dropout, "native_dropout", self.scores * BF16)
        self.saved(at + _attention(45, "causal_attention"), "bmm", self.elements * BF16)

    def feed_forward(self, at: Calls, made: Calls) -> None:
        width, hidden = self.shape.width, self.shape.hidden
        self.linear(at + _model(91, "forward"), made + _model(84, "__init__"), width, hidden, True)
        self.linear(at + _model(92, "forward"), made + _model(85, "__init__"), width, hidden, True)
        gate = at + _model(93, "forward") + _model(76, "swiglu")
        self.saved(gate + _functional(2371, "silu"), "silu", self.tokens * hidden * BF16)
        self.saved(gate, "mul", self.tokens * hidden * BF16)
        self.linear(at + _model(94, "forward"), made + _model(86, "__init__"), hidden, width)

    def loss(self, at: Calls) -> None:
        logits = self.tokens * self.shape.vocabulary
        self.temporary(at + user("losses.py", 17, "next_token_loss"), "_to_copy", logits * FP32)
        at += user("losses.py", 18, "next_token_loss") + _functional(3458, "cross_entropy")
        self.saved(at, "_log_softmax", logits * FP32)
        self.saved(at, "nll_loss_forward", FP32)
