"""Every encoding in which a snapshot can arrive."""

from __future__ import annotations

import base64
import gzip
import json
import pickle
import struct
import subprocess
from collections import Counter
from collections.abc import Callable
from functools import partial
from typing import Any

from support import HAVE_ZSTD


class LibtorchPickler:
    """Protocol 2 as libtorch's C++ code writes it.

    Strings are shared by value. A container is filled under a single MARK, even when empty, and
    only then memoised, if it is used again. Integers from 2^63 up wrap to negative numbers.
    """

    def __init__(self, root: Any) -> None:
        self.uses: Counter[int] = Counter()
        self.slots: dict[str | int, int] = {}
        self.out = bytearray(b"\x80\x02")
        self._count_uses(root)
        self._write(root)
        self.out += pickle.STOP

    def _count_uses(self, value: Any) -> None:
        if isinstance(value, (dict, list, tuple)):
            self.uses[id(value)] += 1
            if self.uses[id(value)] == 1:
                for item in _members(value):
                    self._count_uses(item)

    def _write(self, value: Any) -> None:
        if not isinstance(value, (str, dict, list, tuple)):
            self.out += _libtorch_scalar(value)
            return
        key = value if isinstance(value, str) else id(value)
        if key in self.slots:
            self._write_slot(pickle.BINGET, pickle.LONG_BINGET, self.slots[key])
            return
        self._write_new(value)
        if isinstance(value, str) or self.uses[id(value)] > 1:
            self.slots[key] = len(self.slots)
            self._write_slot(pickle.BINPUT, pickle.LONG_BINPUT, self.slots[key])

    def _write_new(self, value: Any) -> None:
        if isinstance(value, str):
            text = raw_bytes(value)
            self.out += pickle.BINUNICODE + struct.pack("<I", len(text)) + text
            return
        if isinstance(value, tuple):
            opening, closing = (b"", pickle.TUPLE2) if len(value) == 2 else (b"(", pickle.TUPLE)
        else:
            opening, closing = (b"}(", b"u") if isinstance(value, dict) else (b"](", b"e")
        self.out += opening
        for item in _members(value):
            self._write(item)
        self.out += closing

    def _write_slot(self, short: bytes, long: bytes, slot: int) -> None:
        self.out += short + bytes([slot]) if slot < 256 else long + struct.pack("<I", slot)


def _members(container: Any) -> list[Any]:
    if isinstance(container, dict):
        return [part for pair in container.items() for part in pair]
    return list(container)


def _libtorch_scalar(value: Any) -> bytes:
    if value is None or isinstance(value, bool):
        return {None: pickle.NONE, True: pickle.NEWTRUE, False: pickle.NEWFALSE}[value]
    if isinstance(value, float):
        return pickle.BINFLOAT + struct.pack(">d", value)
    if 0 <= value < 1 << 8:
        return pickle.BININT1 + struct.pack("<B", value)
    if 0 <= value < 1 << 16:
        return pickle.BININT2 + struct.pack("<H", value)
    if -(1 << 31) <= value < 1 << 31:
        return pickle.BININT + struct.pack("<i", value)
    return pickle.LONG1 + b"\x08" + struct.pack("<Q", value % (1 << 64))


def raw_bytes(text: str) -> bytes:
    """U+DC80 to U+DCFF stand for bytes that are not UTF-8, as in Python's file names."""
    return text.encode(errors="surrogateescape")


def libtorch_pickle(value: Any) -> bytes:
    return bytes(LibtorchPickler(value).out)


def msgpack(value: Any, wide: bool = False) -> bytes:
    """With `wide`, every number and length takes its longest form instead of its shortest."""
    if value is None or isinstance(value, bool):
        return {None: b"\xc0", False: b"\xc2", True: b"\xc3"}[value]
    if isinstance(value, float):
        return b"\xcb" + struct.pack(">d", value)
    if isinstance(value, int):
        if -32 <= value < 128 and not wide:
            return struct.pack("b", value)
        return (
            _tagged(value, 0xD0, "bhiq", wide) if value < 0 else _tagged(value, 0xCC, "BHIQ", wide)
        )
    if isinstance(value, str):
        text = raw_bytes(value)
        is_fixed = len(text) < 32 and not wide
        header = bytes([0xA0 | len(text)]) if is_fixed else _tagged(len(text), 0xD9, "BHI", wide)
        return header + text
    fixed, tag = (0x80, 0xDE) if isinstance(value, dict) else (0x90, 0xDC)
    is_fixed = len(value) < 16 and not wide
    header = bytes([fixed | len(value)]) if is_fixed else _tagged(len(value), tag, "HI", wide)
    return header + b"".join(msgpack(item, wide) for item in _members(value))


def _tagged(number: int, first_tag: int, codes: str, wide: bool) -> bytes:
    """MessagePack numbers its widths consecutively, narrowest first."""
    for tag, code in enumerate(codes, first_tag):
        limit = 1 << 8 * struct.calcsize(">" + code)
        if -limit // 2 <= number < limit and (not wide or code == codes[-1]):
            return struct.pack(">B" + code, tag, number)
    raise OverflowError(number)


def json_text(value: Any, **options: Any) -> bytes:
    return raw_bytes(json.dumps(value, **options))


def windows_json(value: Any) -> bytes:
    """As an editor on Windows saves it."""
    return b"\xef\xbb\xbf" + json_text(value, indent="\t").replace(b"\n", b"\r\n") + b"\r\n"


def gzipped(data: bytes) -> bytes:
    return gzip.compress(data, compresslevel=1, mtime=0)


def zstd(data: bytes) -> bytes:
    return subprocess.run(["zstd", "-qc"], input=data, capture_output=True, check=True).stdout


def in_members(compress: Callable[[bytes], bytes], data: bytes) -> bytes:
    """Compressed files joined by `cat`: one holds a single byte, and one nothing."""
    middle = len(data) // 2
    return b"".join(map(compress, [data[:1], data[1:middle], b"", data[middle:]]))


def plot_page(pickled: bytes) -> bytes:
    """The layout of a trace_plot page, which pads the pickle with one to three zeros."""
    padded = pickled + bytes(3 - len(pickled) % 3)
    files = json.dumps([{"name": "snapshot.pickle", "base64": base64.b64encode(padded).decode()}])
    return f"\n<!DOCTYPE html>\n<script>\nconst local_files = {files}\n</script>\n".encode()


Writer = Callable[[Any], bytes]

PICKLES: dict[str, Writer] = {
    **{f"pickle {number}": partial(pickle.dumps, protocol=number) for number in range(6)},
    "libtorch pickle": libtorch_pickle,
}

PLAIN: dict[str, Writer] = {
    **PICKLES,
    "JSON": json_text,
    "compact JSON": partial(json_text, separators=(",", ":"), ensure_ascii=False),
    "sorted JSON": partial(json_text, indent=2, sort_keys=True),
    "Windows JSON": windows_json,
    "MessagePack": msgpack,
    "wide MessagePack": partial(msgpack, wide=True),
}

WRAPPED: dict[str, Writer] = {
    "gzip pickle": lambda value: gzipped(pickle.dumps(value, 4)),
    "gzip JSON in members": lambda value: in_members(gzipped, json_text(value)),
    "page": lambda value: plot_page(pickle.dumps(value, 4)),
    "gzip page": lambda value: gzipped(plot_page(pickle.dumps(value, 4))),
}
if HAVE_ZSTD:
    WRAPPED["zstd MessagePack"] = lambda value: zstd(msgpack(value))
    WRAPPED["zstd pickle in frames"] = lambda value: in_members(zstd, pickle.dumps(value, 2))

ALL = {**PLAIN, **WRAPPED}

# One writer for each of the program's decoders.
DECODERS = {name: ALL[name] for name in ("pickle 4", "JSON", "MessagePack")}
