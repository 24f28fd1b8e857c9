"""Finds which blocks are parameters, gradients and optimizer state. It keeps none of them alive."""

from __future__ import annotations

import gc
import time
from collections import defaultdict
from itertools import chain, compress
from typing import Any, Iterator
from weakref import WeakValueDictionary

from .guard import is_from_signal_handler

KINDS = ("parameters", "gradients", "optimizer_state")
TIME_SHARE = 0.005  # The most of the job's time that goes into looking after its steps.


def _ids_of_subclasses(base: type) -> set[int]:
    return {id(base)}.union(*map(_ids_of_subclasses, type.__subclasses__(base)))


def _instances_of(type_ids: set[int]) -> list[Any]:
    """Lists all objects, picks from them and drops them, with no bytecode in between.

    So no other thread runs meanwhile. The collector's list has the tuples that other threads are
    still building, and such a thread fails if it goes on while the list holds its tuple.
    """
    objects: list[Any] = []
    found: list[Any] = []
    is_wanted = map(type_ids.__contains__, map(id, map(type, objects)))
    fill = map(objects.extend, map(gc.get_objects, [None]))
    pick = map(found.extend, [compress(objects, is_wanted)])
    list(chain(fill, pick, map(list.clear, [objects])))
    return found


def _until_fault(items: Iterator[Any]) -> Iterator[Any]:
    """An owner may be half built, and a tensor may have no storage."""
    try:
        yield from items
    except Exception as error:
        if is_from_signal_handler(error):
            raise


class Tensors:
    def __init__(self, torch: Any) -> None:
        self._torch = torch
        self._owners: WeakValueDictionary[int, Any] = WeakValueDictionary()
        self._after_steps: list[tuple[int, dict[tuple[int, str], set[int]]]] = []
        self._next_look = 0.0

    def note_step(self, optimizer: object) -> None:
        """Gradients are often gone by the dump. This keeps the first step's and a recent one's."""
        start = time.monotonic()
        if start < self._next_look:
            return
        is_new = id(optimizer) not in self._owners
        if is_new:
            self._owners[id(optimizer)] = optimizer
            self._find_owners()

        # The log's clock is only close to this one, so the moment is far from any event.
        before = time.time_ns()
        addresses = self._find_addresses()
        self._after_steps[1:] = [((before + time.time_ns()) // 2000, addresses)]
        if len(self._after_steps) > 1:
            self._next_look = start + (time.monotonic() - start) / TIME_SHARE

    def describe(self) -> dict[int, list[dict[str, Any]]]:
        """The entries of each device. The last is of this moment."""
        self._find_owners()
        entries: dict[int, list[dict[str, Any]]] = defaultdict(list)
        for time_us, found in [*self._after_steps, (0, self._find_addresses())]:
            moment = {"time_us": time_us} if time_us else {}
            for device in {device for device, _ in found}:
                kinds = {kind: sorted(found.get((device, kind), ())) for kind in KINDS}
                entries[device].append({**moment, **kinds})
        return entries

    def _find_owners(self) -> None:
        bases = (self._torch.nn.Module, self._torch.optim.Optimizer)
        for owner in _instances_of(set().union(*map(_ids_of_subclasses, bases))):
            self._owners[id(owner)] = owner

    def _find_addresses(self) -> dict[tuple[int, str], set[int]]:
        """By device and kind."""
        owners = (reference() for reference in self._owners.valuerefs())
        values = {
            (kind, id(value)): value
            for owner in owners
            for kind, value in _until_fault(self._values_of(owner))
        }

        found = defaultdict(set)
        for (kind, _), value in values.items():
            for device, address in _until_fault(self._blocks_in(value)):
                found[device, kind].add(address)
        return found

    def _values_of(self, owner: Any) -> Iterator[tuple[str, object]]:
        if isinstance(owner, self._torch.nn.Module):
            parameters = [*owner._parameters.values(), *owner._buffers.values()]
        else:
            parameters = [each for group in owner.param_groups for each in group["params"]]
            yield "optimizer_state", list(owner.state.values())

        for parameter in parameters:
            if parameter is not None:
                yield "parameters", parameter
                if parameter.is_leaf:  # PyTorch warns of a look at any other's gradient.
                    yield "gradients", parameter.grad

    def _blocks_in(self, value: Any) -> Iterator[tuple[int, int]]:
        """The device and the address of each."""
        if isinstance(value, dict):
            parts = list(value.values())
        elif isinstance(value, (list, tuple)):
            parts = list(value)
        elif not isinstance(value, self._torch.Tensor):
            return
        elif hasattr(value, "__tensor_flatten__"):  # It wraps others, as a shard of FSDP does.
            parts = [getattr(value, name) for name in value.__tensor_flatten__()[0]]
        else:
            storage = value.untyped_storage()
            if storage.device.type == "cuda" and storage.nbytes():
                yield storage.device.index, storage.data_ptr()
            return
        for part in parts:
            yield from self._blocks_in(part)
