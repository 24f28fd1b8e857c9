"""Writes plain data in the two forms of torch.save()."""

from __future__ import annotations

import io
import pickle
import zipfile
from typing import Any


class _Pipe(io.BytesIO):
    """Where zipfile cannot seek, it puts a member's length after the member, as PyTorch does."""

    def seek(self, *_: Any) -> int:
        raise OSError


def torch_zip(pickled: bytes, streamed: bool = True) -> bytes:
    data = _Pipe() if streamed else io.BytesIO()
    with zipfile.ZipFile(data, "w") as archive:
        first = zipfile.ZipInfo("snapshot/data.pkl")
        first.extra = b"FB\4\0ZZZZ"
        archive.writestr(first, pickled)
        archive.writestr(zipfile.ZipInfo("snapshot/version"), "3\n")
    return data.getvalue()


def torch_legacy(value: Any) -> bytes:
    system = {"protocol_version": 1001, "little_endian": True, "type_sizes": {"int": 4}}
    parts = (0x1950A86A20F9469CFC6C, 1001, system, value, [])
    return b"".join(pickle.dumps(part, 2) for part in parts)
