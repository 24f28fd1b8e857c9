"""Write a snapshot as pickle, JSON or MessagePack, gzipped or not, as its file name says."""

from __future__ import annotations

import gzip
import json
import pickle
import struct
from collections.abc import Iterator
from pathlib import Path
from typing import Any, Protocol

from .recording import Record

PICKLE_PROTOCOL = 4  # what PyTorch writes on Python 3.8 to 3.13


class Sink(Protocol):
    def write(self, data: bytes, /) -> int: ...


def write_snapshot(snapshot: Record, path: Path, protocol: int = PICKLE_PROTOCOL) -> None:
    with path.open("wb") as file:
        if path.suffix != ".gz":
            _encode(snapshot, path.suffix, protocol, file)
            return
        # No name and no time in the header, so that the same data gives the same bytes.
        with gzip.GzipFile(filename="", mode="wb", fileobj=file, mtime=0) as compressed:
            _encode(snapshot, path.with_suffix("").suffix, protocol, compressed)


def _encode(snapshot: Record, suffix: str, protocol: int, sink: Sink) -> None:
    if suffix == ".json":
        for text in json_chunks(snapshot):
            sink.write(text.encode())
    elif suffix == ".msgpack":
        for chunk in MessagePacker().chunks(snapshot):
            sink.write(chunk)
    else:
        pickle.dump(snapshot, sink, protocol)


def json_chunks(snapshot: Record) -> Iterator[str]:
    """The text of `json.dumps`, a record at a time: without sharing it can reach gigabytes."""
    yield "{"
    for index, (key, value) in enumerate(snapshot.items()):
        yield f"{', ' if index else ''}{json.dumps(key)}: "
        yield from _json_value_chunks(value)
    yield "}"


def _json_value_chunks(value: Any) -> Iterator[str]:
    if not isinstance(value, list):
        yield json.dumps(value)
        return
    yield "["
    for index, item in enumerate(value):
        if index:
            yield ", "
        yield from _json_value_chunks(item)
    yield "]"


class MessagePacker:
    """Encodes the types that a snapshot has, each in its shortest form."""

    def __init__(self) -> None:
        self._frames: dict[tuple[Any, ...], bytes] = {}

    def chunks(self, snapshot: Record) -> Iterator[bytes]:
        yield _map_header(len(snapshot))
        for key, value in snapshot.items():
            yield self.pack(key)
            yield from self._value_chunks(value)

    def pack(self, value: Any) -> bytes:
        if isinstance(value, dict):
            return self._pack_frame(value) if "filename" in value else self._pack_map(value)
        if isinstance(value, (list, tuple)):
            return _array_header(len(value)) + b"".join(map(self.pack, value))
        return _pack_scalar(value)

    def _value_chunks(self, value: Any) -> Iterator[bytes]:
        if not isinstance(value, list):
            yield self.pack(value)
            return
        yield _array_header(len(value))
        for item in value:
            yield from self._value_chunks(item)

    def _pack_map(self, record: Record) -> bytes:
        pairs = (self.pack(key) + self.pack(value) for key, value in record.items())
        return _map_header(len(record)) + b"".join(pairs)

    def _pack_frame(self, frame: Record) -> bytes:
        """Frames are nearly all of a snapshot, and few are distinct."""
        key = tuple(frame.values())
        if key not in self._frames:
            self._frames[key] = self._pack_map(frame)
        return self._frames[key]


def _pack_scalar(value: Any) -> bytes:
    if isinstance(value, str):
        text = value.encode()
        header = bytes([0xA0 | len(text)]) if len(text) < 32 else _tagged(len(text), 0xD9, "BHI")
        return header + text
    if isinstance(value, bool):
        return b"\xc3" if value else b"\xc2"
    if isinstance(value, int):
        if -32 <= value < 128:
            return struct.pack("b", value)
        return _tagged(value, 0xCC, "BHIQ") if value > 0 else _tagged(value, 0xD0, "bhiq")
    if isinstance(value, float):
        return struct.pack(">Bd", 0xCB, value)
    raise TypeError(f"a snapshot has no {type(value).__name__}")


def _array_header(length: int) -> bytes:
    return bytes([0x90 | length]) if length < 16 else _tagged(length, 0xDC, "HI")


def _map_header(length: int) -> bytes:
    return bytes([0x80 | length]) if length < 16 else _tagged(length, 0xDE, "HI")


def _tagged(number: int, first_tag: int, widths: str) -> bytes:
    """Use the first struct code in `widths` that holds the number. Their tags are consecutive."""
    for tag, width in enumerate(widths, first_tag):
        limit = 1 << (8 * struct.calcsize(">" + width))
        if -limit // 2 <= number < limit:
            return struct.pack(">B" + width, tag, number)
    raise OverflowError(f"{number} does not fit in MessagePack")
