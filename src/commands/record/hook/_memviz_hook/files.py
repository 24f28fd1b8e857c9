"""Names and writes the snapshots of one process. read/file_names.c reads the names."""

from __future__ import annotations

import contextlib
import gc
import itertools
import os
import pickle
import re
from typing import Callable, Iterator

from .marks import HOOK_FOLDER, create, path_of_process

FOLDER = os.path.dirname(HOOK_FOLDER)
PROTOCOL = 4  # The highest that PyTorch's viewer reads.


def _name_process() -> str:
    """A container can have the same host name and pid in each run."""
    host = re.sub(r"[^A-Za-z0-9]", "-", os.uname().nodename)
    hosts = itertools.chain([host], (f"{host}-run{run}" for run in itertools.count(2)))
    names = (f"{each}-pid{os.getpid()}" for each in hosts)
    files = os.listdir(FOLDER)
    return next(name for name in names if not any(file.startswith(f"{name}-") for file in files))


@contextlib.contextmanager
def _without_collector() -> Iterator[None]:
    """A dump's many dicts would set it off, which is slow, and frees tensors of the job."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()


class Files:
    def __init__(self) -> None:
        self._process = _name_process()
        self._count = 0
        create(path_of_process("running"))

    def write(self, make: Callable[[], object], reason: str, rank: int | None, step: int) -> None:
        """memviz waits while the temporary file is there, so that comes before the slow part."""
        self._count += 1
        of_rank = "" if rank is None else f"-rank{rank}"
        name = f"{self._process}{of_rank}-step{step}-{self._count}-{reason}.pickle"
        temporary = path_of_process("writing")
        try:
            with open(temporary, "wb") as file, _without_collector():
                pickle.dump(make(), file, PROTOCOL)
            os.replace(temporary, os.path.join(FOLDER, name))
        except BaseException:
            with contextlib.suppress(OSError):
                os.unlink(temporary)
            raise

    def end(self) -> None:
        with contextlib.suppress(OSError):
            os.unlink(path_of_process("running"))
