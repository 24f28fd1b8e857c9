"""The rules for folded lines, stated again in Python and sharing nothing with the program."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from support import Record
from writers import raw_bytes

NOISY_NAME = re.compile(
    r"Py(Eval|Object|Function)_|unwind::unwind|CapturedTraceback::gather|gather_with_cpp"
    r"|__libc_start_main"
)
NOISY_FILE = re.compile(
    r"/Re(gister|dispatch)|core/boxing|Objects/(call|methodobject)\.c|Modules/main\.c"
    r"|(pythonrun|ceval)\.c|(pycore_ceval|cpython/abstract)\.h"
)


@dataclass(frozen=True)
class Reference:
    view: str = "memory"
    compat: bool = False
    host: bool = False
    signed: bool = False  # the writer stored numbers from 2^63 up as negative ones

    def arguments(self) -> list[str]:
        flags = ["--compat"] * self.compat + ["--device", "-1"] * self.host
        return ["folded", "--view", self.view, *flags]

    def folded(self, root: Any) -> bytes:
        key = "host_segments" if self.host else "segments"
        lines = (
            f"{self._prefix(segment)};{block['state']};{path} {weight}\n"
            for segment in (root if isinstance(root, list) else root[key])
            for block in segment["blocks"]
            for path, weight in self._weigh(block)
        )
        return raw_bytes("".join(lines))

    def _as_stored(self, number: int) -> int:
        return number - (1 << 64) if self.signed and number >= 1 << 63 else number

    def _prefix(self, segment: Record) -> str:
        stream = f"stream_{self._as_stored(segment['stream'])}"
        address = self._as_stored(segment["address"]) if self.compat else segment["address"]
        return stream if self.view == "memory" else f"{stream};seg_{address}"

    def _weigh(self, block: Record) -> Iterator[tuple[str, int]]:
        left = block["size"]
        for path, claim in self._claims(block):
            weight = claim if self.compat else min(claim, left)
            left -= weight
            yield path, weight
        if left:
            yield "<gaps>", left

    def _claims(self, block: Record) -> list[tuple[str, int]]:
        if "history" in block:
            return [
                (self._path(e["frames"]) if "frames" in e else "<no-context>", e["real_size"])
                for e in block["history"]
            ]
        is_stale = block["state"] == "inactive" and "requested_size" in block and not self.compat
        claim = 0 if is_stale else block.get("requested_size", block["size"])
        return [(self._path(block.get("frames", [])), claim)]

    def _path(self, frames: list[Record]) -> str:
        kept = [self._label(frame) for frame in frames[::-1] if not self._is_noise(frame)]
        return ";".join(kept) if kept or (frames and self.compat) else "<non-python>"

    def _is_noise(self, frame: Record) -> bool:
        name, filename = frame["name"], frame["filename"]
        is_exact = filename.endswith(".py") and not self.compat
        is_entry_point = name == "_start" if is_exact else "_start" in name
        return is_entry_point or bool(NOISY_NAME.search(name) or NOISY_FILE.search(filename))

    def _label(self, frame: Record) -> str:
        base = re.split("/" if self.compat else r"[/\\]", frame["filename"])[-1]
        label = f"{base}:{self._as_stored(frame['line'])}:{frame['name']}"
        return label if self.compat else _harmless(label)


def _harmless(label: str) -> str:
    label = re.sub(r"[\x00-\x1f\x7f]", " ", label.replace(";", ":"))
    label = re.sub("[\udc80-\udcff]", "\ufffd", label)
    return re.sub(r" (?=[0-9]+(\.[0-9]*)?\Z)", "_", label)
