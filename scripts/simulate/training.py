"""The training loop: data-parallel replicas in one process, run until the moment of the dump."""

from __future__ import annotations

import random
from collections.abc import Callable, Iterator
from itertools import count

from .allocator import OutOfMemoryError
from .machine import Machine
from .options import Options
from .recording import Record, Recorder
from .replica import Replica
from .stacks import StackTable


class NoDumpError(Exception):
    """The run ended without reaching the moment that was asked for."""


def simulate(options: Options) -> tuple[Record, Record]:
    """Return a snapshot and its true figures."""
    job = Training(options)
    job.run()
    return job.snapshot(), job.truth()


class Training(Machine):
    def __init__(self, options: Options) -> None:
        recorder = Recorder(options.seed, options.max_entries)
        super().__init__(recorder, options.settings, options.devices, options.host)
        self.options = options
        stacks = StackTable(with_cpp=options.stacks == "all")
        self._replicas = [
            Replica(options, self.recorder, stacks, device, self.host) for device in self.devices
        ]
        self._random = random.Random(options.seed)
        self._open_ranges: list[str] = []

    def run(self) -> None:
        try:
            self._set_up()
            self._train()
        except OutOfMemoryError:
            return  # a fatal OOM is dumped where it happens, as an OOM observer would do it
        if self.options.dump_at == "oom":
            raise NoDumpError("memory never ran out: lower --capacity or raise --steps")

    def _set_up(self) -> None:
        self.recorder.enabled = self.options.record_from_step == 0
        for replica in self._replicas:
            replica.build_model()
            if self.options.private_pool:
                replica.capture_graph()

    def _train(self) -> None:
        stop_at = "end" if self.options.dump_at == "oom" else self.options.dump_at
        for step in count(1):
            self.recorder.enabled = step >= self.options.record_from_step
            for moment in self._step_or_skip(step):
                if moment in (stop_at, "skipped") and self._has_run_enough(step):
                    return
            if self.options.snapshot_every and step % self.options.snapshot_every == 0:
                for device in self.devices:
                    device.log_snapshot()

    def _has_run_enough(self, step: int) -> bool:
        if self.options.events is None:
            return step >= self.options.steps
        return sum(device.ledger.recorded for device in self.devices) >= self.options.events

    def _step_or_skip(self, step: int) -> Iterator[str]:
        """Run a step, pausing at each moment that can be dumped. An OOM costs only the batch."""
        try:
            self._begin(f"ProfilerStep#{step}")
            yield from self._step(step)
            self._end()
            yield "end"
        except OutOfMemoryError:
            if self.options.dump_at == "oom":
                raise
            while self._open_ranges:
                self._end()
            self._on_all(Replica.skip_batch)
            yield "skipped"

    def _step(self, step: int) -> Iterator[str]:
        lengths = {replica: self._batch_length() for replica in self._replicas}
        self._on_all(lambda replica: replica.load_batch(lengths[replica]))
        self._phase("forward", lambda replica: replica.forward(lengths[replica]))
        yield "forward"
        self._begin("backward")
        half = (self.options.shape.layers + 1) // 2
        self._on_all(lambda replica: replica.backward(layers_left=half))
        yield "backward"
        self._on_all(Replica.backward)
        self._end()
        if step % self.options.accumulate == 0:
            self._phase("Optimizer.step#AdamW.step", Replica.update_weights)
            yield "optimizer"
            self._phase("Optimizer.zero_grad#AdamW.zero_grad", Replica.zero_gradients)
        self._on_all(lambda replica: replica.finish_step(step))

    def _phase(self, name: str, work: Callable[[Replica], None]) -> None:
        self._begin(name)
        self._on_all(work)
        self._end()

    def _on_all(self, work: Callable[[Replica], None]) -> None:
        for replica in self._replicas:
            work(replica)

    def _begin(self, name: str) -> None:
        self._open_ranges.append(name)
        self.recorder.annotate("START", name)

    def _end(self) -> None:
        self.recorder.annotate("END", self._open_ranges.pop())

    def _batch_length(self) -> int:
        """Batches are padded to their longest text, so sizes vary and the cache fragments."""
        longest = self.options.sequence
        return longest - int(self._random.random() * longest * self.options.length_spread / 100)
