"""Jobs written out allocation by allocation, for the shapes of log that no recording has.

The order of events and the stacks follow what PyTorch logs with stacks="python".
"""

from __future__ import annotations

import json
import pickle
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from support import CliTest, Record, block, frame, segment

MIB = 1 << 20
TORCH = "/venv/lib/python3.12/site-packages/torch/"
WEIGHT_SIZES = (12 * MIB, 12 * MIB, 5 * MIB, 3 * MIB)
MODEL_BYTES = sum(WEIGHT_SIZES)


@dataclass
class Tensor:
    address: int
    size: int
    frames: list[Record]
    device: int


class Job:
    """Each tensor has a segment of its own, so its block is just as large as its request."""

    def __init__(self, *, records: bool = True, annotates: bool = True) -> None:
        self.records, self.annotates = records, annotates
        self.device = 0
        self.label = ""
        self.stack: list[Record] = []
        self.live: dict[int, Tensor] = {}
        self.events: list[list[Record]] = [[]]
        self.annotations: list[Record] = []
        self._clock = 1_700_000_000_000_000
        self._address = 1 << 40

    @contextmanager
    def at(self, file: str, line: int, function: str) -> Iterator[None]:
        self.stack.append(frame(file if file.startswith("/") else "/job/" + file, line, function))
        yield
        self.stack.pop()

    def line(self, number: int):
        return self.at("train.py", number, "<module>")

    @contextmanager
    def autograd_thread(self) -> Iterator[None]:
        main, self.stack = self.stack, []
        yield
        self.stack = main

    @contextmanager
    def annotation(self, name: str) -> Iterator[None]:
        self._annotate(name, "START")
        yield
        self._annotate(name, "END")

    def _annotate(self, name: str, stage: str) -> None:
        if self.records and self.annotates:
            self.annotations.append(
                {"name": name, "stage": stage, "device": 0, "time_us": self._now()}
            )

    def _now(self) -> int:
        self._clock += 1000
        return self._clock

    def log(self, action: str, tensor: Tensor, **fields: object) -> None:
        while len(self.events) <= tensor.device:
            self.events.append([])
        event = {"action": action, "addr": tensor.address, "size": tensor.size, "stream": 0}
        event |= {"time_us": self._now(), "frames": self.stack[::-1], "user_metadata": self.label}
        if self.records:
            self.events[tensor.device].append(event | fields)

    def new(self, size: int) -> Tensor:
        tensor = Tensor(self._address, size, self.stack[:] if self.records else [], self.device)
        self._address += size + 2 * MIB
        self.live[tensor.address] = tensor
        self.log("segment_alloc", tensor)
        self.log("alloc", tensor)
        return tensor

    def free(self, *tensors: Tensor | None) -> None:
        for tensor in filter(None, tensors):
            del self.live[tensor.address]
            for action in ("free_requested", "free_completed", "segment_free"):
                self.log(action, tensor)

    def run_out(self, size: int) -> None:
        self.log("oom", Tensor(0, size, [], self.device), device_free=0)

    def dump(self, last: int | None = None) -> bytes:
        """`last` wraps the log to so many events."""
        segments = [
            segment(block(t.size, *t.frames), address=t.address, device=t.device)
            for t in self.live.values()
        ]
        logs = [events[-last:] if last else events for events in self.events]
        return pickle.dumps(
            {"segments": segments, "device_traces": logs, "external_annotations": self.annotations}
        )


class Trainer(Job):
    """A model with a layer for each weight. Each method is one line of the script."""

    def __init__(self, *, state_copies: int = 2, function: str = "forward", **options: bool):
        super().__init__(**options)
        self.state_copies, self.function = state_copies, function
        self.inputs: Tensor | None = None
        self.saved: list[Tensor] = []
        self.gradients: list[Tensor] = []
        self.state: list[Tensor] = []
        with self.line(3), self.at("model.py", 5, "__init__"):
            self.weights = [self.new(size) for size in WEIGHT_SIZES]

    def load(self, batch: int = 8, line: int = 10) -> None:
        with self.line(line):
            old, self.inputs = self.inputs, self.new(batch * 1024)
            self.free(old)

    def forward(self, batch: int = 8, line: int = 12, saves: bool = True) -> Tensor:
        """Returns the output, which is the caller's to free."""
        hidden = []
        with self.line(line):
            for _ in self.weights:
                with self.at("model.py", 20, self.function):
                    with self.at("model.py", 9, self.function):
                        product = self.new(batch * 256 * 1024)
                    with self.at("model.py", 10, self.function):
                        hidden.append(self.new(batch * 256 * 1024))
                        self.free(product, *([] if saves else hidden[-2:-1]))
            with self.at("model.py", 21, self.function):
                output = self.new(batch * 896 * 1024)
            self.free(*([] if saves else hidden[-1:]))
        self.saved += hidden if saves else []
        return output

    def backward(self, line: int = 14) -> None:
        with self.line(line), self.at(TORCH + "_tensor.py", 630, "backward"):
            one = self.new(512)
            with self.autograd_thread():
                made = []
                for weight in self.weights:
                    passed_on = self.new(MIB // 4)
                    made.append(self.new(weight.size))
                    self.free(passed_on, self.saved.pop(), *made[-1:] if self.gradients else [])
                self.gradients = self.gradients or made
            self.free(one)

    def optimize(self, line: int = 16) -> None:
        """With fewer than two copies of state it is SGD, which makes no temporaries."""
        file = TORCH + ("optim/adam.py" if self.state_copies >= 2 else "optim/sgd.py")
        with self.line(line), self.annotation("Optimizer.step#Any.step"), self.at(file, 1, "step"):
            with self.at(file, 178, "_init_group"):
                sizes = () if self.state else WEIGHT_SIZES * self.state_copies
                self.state += [self.new(size) for size in sizes]
            if self.state_copies >= 2:
                with self.at(file, 791, "_multi_tensor_adam"):
                    self.free(*[self.new(size) for size in WEIGHT_SIZES])

    def zero_grad(self, line: int = 11) -> None:
        with self.line(line), self.at(TORCH + "optim/optimizer.py", 1058, "zero_grad"):
            self.free(*self.gradients)
        self.gradients = []

    def micro_batch(self, batch: int = 8) -> None:
        self.load(batch)
        output = self.forward(batch)
        self.backward()
        with self.line(15):
            self.free(output)

    def step(self, batch: int = 8, micro_batches: int = 1, zeroes: bool = True) -> None:
        if zeroes:
            self.zero_grad(9)
        for _ in range(micro_batches):
            self.micro_batch(batch)
        self.optimize()

    def evaluate(self, batch: int = 8) -> Tensor:
        self.load(batch, line=30)
        return self.forward(batch, line=31, saves=False)

    def new_at(self, line: int, size: int) -> Tensor:
        with self.line(line):
            return self.new(size)

    def free_at(self, line: int, *tensors: Tensor | None) -> None:
        with self.line(line):
            self.free(*tensors)


def trained(steps: int, **options) -> Trainer:
    job = Trainer(**options)
    for _ in range(steps):
        job.step()
    return job


class ScriptedTest(CliTest):
    def ask(self, job: Job | bytes, *args: object) -> Record:
        data = job.dump() if isinstance(job, Job) else job
        return json.loads(self.output(*args, "--format", "json", stdin=data))

    def say(self, job: Job, *args: object) -> str:
        """The text on one line, so that a phrase is found wherever it wraps."""
        return " ".join(self.output(*args, stdin=job.dump()).split())

    def by(self, job: Job | bytes, dimension: str, *args: object) -> dict[str, int]:
        rows = self.ask(job, "top", "--by", dimension, "-n", 1000, *args)["rows"]
        return {row["site"]: row["bytes"] for row in rows}

    def steps(self, job: Job | bytes) -> list[Record]:
        return self.ask(job, "stats")["files"][0]["devices"][0]["steps"]
