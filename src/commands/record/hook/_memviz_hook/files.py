"""Names and writes the snapshots of one process."""

from __future__ import annotations

import contextlib
import os
import pickle
import re
from typing import Callable

from .marks import HOOK_FOLDER, leave_mark

FOLDER = os.path.dirname(HOOK_FOLDER)
PROTOCOL = 4  # The highest that PyTorch's viewer reads.


class Files:
    def __init__(self) -> None:
        host = re.sub(r"[^A-Za-z0-9]", "-", os.uname().nodename)
        self._process = f"{host}-pid{os.getpid()}"
        self._count = 0
        leave_mark(self._process)

    def write(self, make: Callable[[], object], reason: str, rank: int | None, step: int) -> None:
        """memviz waits while the temporary file is there, so that comes before the slow part."""
        temporary = os.path.join(FOLDER, f".{self._process}.tmp")
        try:
            with open(temporary, "wb") as file:
                pickle.dump(make(), file, PROTOCOL)
            name = self._unused_name(reason, rank, step)
            os.replace(temporary, os.path.join(FOLDER, name))
        except BaseException:
            with contextlib.suppress(OSError):
                os.unlink(temporary)
            raise
        leave_mark(self._process, f"{name}\n")

    def end(self) -> None:
        leave_mark(self._process, "end\n")

    def _unused_name(self, reason: str, rank: int | None, step: int) -> str:
        """A container can have the same host name and pid in each run."""
        of_rank = "" if rank is None else f"-rank{rank}"
        while True:
            self._count += 1
            name = f"{self._process}{of_rank}-step{step}-{reason}-{self._count}.pickle"
            if not os.path.lexists(os.path.join(FOLDER, name)):
                return name
