"""Seeded snapshots of every generation, with names and layouts chosen to trip a reader."""

from __future__ import annotations

import random
from typing import Any

from support import Record

FILENAMES = [
    "/home/dev/net/train.py",
    "/venv/lib/python3.12/site-packages/torch/nn/modules/module.py",
    "C:\\work\\net\\blocks.py",
    "/data/模型/層.py",
    "/odd/semi;colon.py",
    "/trailing/slash/",
    "<stdin>",
    "??",
    "",
    "/src/aten/native/Linear.cpp",
    "/src/build/RegisterCUDA.cpp",
    "/src/aten/RedispatchFunctions.cpp",
    "/src/aten/core/boxing/impl.h",
    *("/py/" + name for name in ("pythonrun.c", "Modules/main.c", "ceval.c", "pycore_ceval.h")),
    *("/py/" + name for name in ("Objects/call.c", "Objects/methodobject.c", "cpython/abstract.h")),
]
NAMES = [
    *("forward", "<module>", "", "_start", "on_epoch_start", "_start_worker", "__libc_start_main"),
    *("_PyEval_Vector", "PyObject_Call", "_PyFunction_Vectorcall", "torch::unwind::unwind()"),
    *("torch::CapturedTraceback::gather(bool)", "gather_with_cpp()", "a;b", "two\nlines"),
    *("tab\there", "nul\0byte", "ends in\r", "layer 12", "scale 0.5", "tab\t7", "v2 beta", "x 1 2"),
    *('say "hi"', "back\\slash\\", "\\u0041", "naïve", "損失", "fire🔥", "}]},[{", "frames"),
    "at::native::mm(" + ", ".join(["at::Tensor const&"] * 20) + ")",
]
LINES = [0, 1, 127, 128, 255, 256, 65535, 65536, 1 << 31, (1 << 64) - 1]
STATES = ["active_allocated", "active_pending_free", "active_awaiting_free", "inactive", "inactive"]
UNKNOWN_VALUES = [
    *(None, True, False, -1, -70000, -(1 << 40), (1 << 64) - 1, 0.25, 1e300, "", 'q"\\', "é🔥"),
    *([], {}, (), (1, 2, 3), [[[], [None]], {"segments": [1], "size": "?"}]),
    {"frames": [{"filename": 1}], "blocks": {"history": 2.5}},
]
GENERATIONS = ["bare", "bare history", "history", "current", "npu", "xpu", "host"]


class Generator:
    def __init__(self, generation: str, seed: int, shuffled: bool = False) -> None:
        self.generation = generation
        self.shuffled = shuffled
        self.random = random.Random(f"{generation} {seed}")
        self.address = (1 << 64) - (1 << 50) + 1 if generation == "xpu" else 0x7F00_0000_0000
        self.frames = [self._frame() for _ in range(60)]
        self.stacks = [self._new_stack() for _ in range(12)]

    def snapshot(self, segment_count: int = 8) -> Any:
        segments = [self.segment(self.random.randrange(2)) for _ in range(segment_count)]
        if self.generation.startswith("bare"):
            return segments
        root = {"segments": segments, "device_traces": [self.events(20), []]}
        if self.generation == "host":
            root["host_segments"] = [self.segment(-1) for _ in range(3)]
            root["host_traces"] = self.events(3)
        return self._record(root)

    def events(self, count: int) -> list[Record]:
        return [
            self._record({"action": "alloc", "addr": 512 * i, "size": 512, "frames": self._stack()})
            for i in range(count)
        ]

    def segment(self, device: int, block_count: int = 0) -> Record:
        blocks = [self._block() for _ in range(block_count or self.random.randint(1, 6))]
        streams = {"xpu": [(1 << 63) + 9, (1 << 53) + 1], "npu": [1_800_000_123]}
        fields = {
            "device": device,
            "address": self.address,
            "total_size": sum(block["size"] for block in blocks),
            "stream": self.random.choice(streams.get(self.generation, [0, 94_000_000_000_016])),
            "blocks": blocks,
        }
        if self.generation in ("current", "npu", "xpu", "host"):
            fields.update(segment_pool_id=(0, 0), is_expandable=False, frames=self._stack())
        self.address += fields["total_size"]
        return self._record(fields)

    def _block(self) -> Record:
        size = 512 * self.random.choice([1, 3, 128, 4097, (1 << 23) + 1])
        fields: Record = {"size": size, "state": self.random.choice(STATES)}
        if not self.generation.startswith("bare"):
            # Freeing leaves a stale request behind, which may exceed the block.
            extra = [0, -1, -511] + [70_000] * (fields["state"] == "inactive")
            fields["requested_size"] = size + self.random.choice(extra)
        if "history" in self.generation:
            if self.random.random() < 0.8:
                fields["history"] = [self._entry(size) for _ in range(self.random.randint(1, 3))]
        elif self.generation != "bare":
            fields["frames"] = self._stack()
        return self._record(fields)

    def _entry(self, size: int) -> Record:
        fields: Record = {"addr": self.address, "real_size": self.random.randint(1, size)}
        if self.random.random() < 0.8:
            fields["frames"] = self._stack()
        return self._record(fields)

    def _stack(self) -> list[Record]:
        """An earlier list itself, an equal list, an equal list of equal frames, or a new one."""
        known = self.random.choice(self.stacks)
        return self.random.choice([known, list(known), list(map(dict, known)), self._new_stack()])

    def _new_stack(self) -> list[Record]:
        return self.random.choices(self.frames, k=self.random.choice([0, 1, 1, 2, 5, 12]))

    def _frame(self) -> Record:
        filenames = self.random.choice([FILENAMES, FILENAMES[:4]])
        choices = {"filename": filenames, "name": NAMES, "line": LINES}
        return self._record({key: self.random.choice(values) for key, values in choices.items()})

    def _record(self, fields: Record) -> Record:
        if not self.shuffled:
            return fields
        pairs = list(fields.items())
        if self.random.random() < 0.5:
            key = self.random.choice(["future", "sizes", "", "clé"])
            pairs.append((key, self.random.choice(UNKNOWN_VALUES)))
        self.random.shuffle(pairs)
        return dict(pairs)
