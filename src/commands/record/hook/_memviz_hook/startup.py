"""Waits for the job to import torch. Until then, the hook loads next to nothing."""

from __future__ import annotations

import sys

from .guard import attempt
from .marks import leave_mark

TYPE_CHECKING = False
if TYPE_CHECKING:
    from importlib.machinery import ModuleSpec
    from types import ModuleType
    from typing import Any


def _attach(torch: ModuleType) -> None:
    from .recorder import attach

    attach(torch)


class TorchLoader:
    """Stands in for torch's own loader, until that has run."""

    def __init__(self, spec: ModuleSpec) -> None:
        self._loader: Any = spec.loader

    def __getattr__(self, name: str) -> Any:
        return getattr(object.__getattribute__(self, "_loader"), name)

    def exec_module(self, module: Any) -> None:
        module.__loader__ = module.__spec__.loader = self._loader
        self._loader.exec_module(module)
        if _finder in sys.meta_path:
            sys.meta_path.remove(_finder)
            attempt("prepare to record", _attach, module)


class TorchFinder:
    """It stays until torch is loaded, as a library may look for torch without importing it."""

    def __init__(self) -> None:
        self._is_searching = False

    def find_spec(self, name: str, path: object = None, target: object = None) -> ModuleSpec | None:
        if name != "torch" or self._is_searching:
            return None

        from importlib.util import find_spec

        self._is_searching = True
        try:
            spec: Any = find_spec(name)
        finally:
            self._is_searching = False
        if spec and spec.loader:
            spec.loader = TorchLoader(spec)
        return spec  # type: ignore[no-any-return]


_finder = TorchFinder()
leave_mark("python")
if "torch" in sys.modules:  # A .pth file has imported it.
    attempt("prepare to record", _attach, sys.modules["torch"])
else:
    sys.meta_path.insert(0, _finder)
