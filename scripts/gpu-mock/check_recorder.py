"""Tests `memviz record` on PyTorch's real allocator. `run recorder` starts this."""

from __future__ import annotations

import importlib.util
import os
import pickle
import signal
import socket
import subprocess
import sys
import tempfile
import time
import unittest
from collections.abc import Callable
from pathlib import Path

from recorded_runs import HANG_SECONDS, JOB, PYTHON, Run, finish, record, start

from job import CONTEXT_MIB, MIB, Record

MEMVIZ = os.environ["MEMVIZ"]
KINDS = ("parameters", "gradients", "optimizer_state")
OOM = ("--first-batch", "4", "--batch", "64")


def torchrun() -> tuple[str, ...]:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    place = ("--master-addr=127.0.0.1", f"--master-port={port}")
    return (str(Path(sys.executable).with_name("torchrun")), "--nproc-per-node=2", *place, *JOB)


def requested_at(events: list[Record], time_us: int) -> dict[int, int]:
    """The live blocks by address, from a whole log."""
    live = {}
    for event in (each for each in events if each["time_us"] <= time_us):
        if event["action"] == "alloc":
            live[event["addr"]] = event["size"]
        elif event["action"] == "free_requested":
            del live[event["addr"]]
    return live


class RecorderTest(unittest.TestCase):
    def setUp(self) -> None:
        directory = tempfile.TemporaryDirectory()
        self.addCleanup(directory.cleanup)
        self.folder = Path(directory.name, "snapshots")
        self.other_file = Path(directory.name, "other")

    def record(self, *arguments: str) -> Run:
        return record(MEMVIZ, self.folder, *arguments)

    def start_and_wait(self, *command: str, processes: int = 1) -> subprocess.Popen[str]:
        process = start(MEMVIZ, self.folder, "--", *command, "--waits")
        self.addCleanup(process.terminate)
        assert process.stdout
        truths = (line for line in process.stdout if line.startswith("truth "))
        for _ in range(processes):
            next(truths)
        return process

    def wait_until(self, condition: Callable[[], bool]) -> None:
        deadline = time.monotonic() + HANG_SECONDS
        while not condition():
            self.assertLess(time.monotonic(), deadline)
            time.sleep(0.1)

    def assert_run(self, run: Run, status: int, *names: str) -> None:
        self.assertEqual((run.status, run.names()), (status, sorted(names)), run.err)
        self.assertEqual(sorted(self.folder.iterdir()), run.paths)
        self.assertNotIn("memviz: warning", run.err)
        self.assertNotIn("Missing rank", run.err)

    def assert_truth(self, run: Run) -> None:
        """Each process's last file has a whole log, and the figures that it counted itself."""
        self.assertTrue(run.truths)
        for truth in run.truths:
            paths = self.folder.glob(f"*-pid{truth['pid']}-*")
            last = max(paths, key=lambda path: int(path.stem.split("-")[-2]))
            snapshot = pickle.loads(last.read_bytes())
            (device,) = snapshot["memviz"]["devices"]
            self.assertEqual(device["lifetime"]["allocated"], truth["peak"])

            tensors = [each for each in device["tensors"] if "time_us" in each][-1]
            live = requested_at(snapshot["device_traces"][device["device"]], tensors["time_us"])
            for kind in KINDS:
                self.assertEqual(sum(live[address] for address in tensors[kind]), truth[kind], kind)

    def test_training_that_resets_its_peaks(self) -> None:
        run = self.record("--", *PYTHON, "--first-batch", "16", "--resets-peaks")
        self.assert_run(run, 0, "step4-1-exit")
        self.assert_truth(run)

        (device,) = run.snapshots()[0]["memviz"]["devices"]
        stats = device["memory_stats"]
        self.assertLess(stats["allocated_bytes.all.peak"], device["lifetime"]["allocated"])
        outside = device["total_memory"] - device["driver_free"]
        self.assertEqual(outside - stats["reserved_bytes.all.current"], CONTEXT_MIB * MIB)

    def test_oom_ends_with_its_cause_and_a_cure(self) -> None:
        run = self.record("--", *PYTHON, *OOM)
        self.assert_run(run, 1, "step1-1-oom")
        self.assertRegex(run.err, r"(?s)OutOfMemoryError.*! Out of memory.*Halve the batch")

    def test_oom_under_a_memory_fraction(self) -> None:
        run = self.record("--", *PYTHON, *OOM, "--fraction", "0.25")
        self.assert_run(run, 1, "step1-1-oom")
        self.assertEqual(run.snapshots()[0]["memviz"]["devices"][0]["memory_fraction"], 0.25)

    def test_thousands_of_caught_ooms(self) -> None:
        run = self.record("--", *PYTHON, "--caught-ooms", "2000")
        self.assert_run(run, 0, "step0-1-oom", "step0-2-oom", "step0-3-oom", "step4-4-exit")
        self.assertEqual(run.snapshots()[-1]["memviz"]["devices"][0]["lifetime"]["ooms"], 2000)

    def test_torchrun(self) -> None:
        run = self.record("--steps", "3", "--", *torchrun())
        ends = ("step3-1-steps", "step4-2-exit")
        self.assert_run(run, 0, *(f"rank{rank}-{end}" for rank in (0, 1) for end in ends))
        self.assert_truth(run)

    def test_torchrun_ends_the_other_rank_after_an_oom(self) -> None:
        run = self.record("--", *torchrun(), "--failing-rank", "1")
        self.assert_run(run, 1, "rank0-step4-1-sigterm", "rank1-step4-1-oom")
        self.assertRegex(run.err, r"(?s)OutOfMemoryError.*! Out of memory[^!]*rank\s1")

    def test_signal_reaches_every_rank(self) -> None:
        process = self.start_and_wait(*torchrun(), processes=2)
        process.send_signal(signal.SIGURG)
        self.wait_until(lambda: len(list(self.folder.glob("*.pickle"))) == 2)
        process.terminate()
        ends = ("step4-1-signal", "step4-2-sigterm")
        names = (f"rank{rank}-{end}" for rank in (0, 1) for end in ends)
        self.assert_run(finish(process, self.folder), 1, *names)

    def check_workers(self, method: str) -> None:
        run = self.record("--", *PYTHON, "--workers", "2", "--start-method", method)
        self.assert_run(run, 0, "step4-1-exit")
        self.assert_truth(run)

    def test_forked_data_loader_workers(self) -> None:
        self.check_workers("fork")

    def test_spawned_data_loader_workers(self) -> None:
        self.check_workers("spawn")

    def check_children(self, method: str) -> None:
        run = self.record("--", *PYTHON, "--processes", "2", "--start-method", method)
        self.assert_run(run, 0, "step4-1-exit", "step4-1-exit")
        self.assert_truth(run)

    def test_forked_children_that_train(self) -> None:
        self.check_children("fork")

    def test_spawned_children_that_train(self) -> None:
        self.check_children("spawn")

    def test_sigterm_to_a_shell_and_its_job(self) -> None:
        process = self.start_and_wait("sh", "-c", '"$@"; echo over', "sh", *PYTHON)
        os.killpg(process.pid, signal.SIGTERM)
        self.assert_run(finish(process, self.folder), -signal.SIGTERM, "step4-1-sigterm")

    def test_job_that_records_by_itself(self) -> None:
        run = self.record("--", *PYTHON, "--own-dump", str(self.other_file))
        self.assert_run(run, 0, "step4-1-exit")
        self.assert_truth(run)
        self.assertTrue(pickle.loads(self.other_file.read_bytes())["device_traces"][0])

    def test_compiled_optimizer(self) -> None:
        run = self.record("--", *PYTHON, "--compiles")
        self.assertEqual((run.status, len(run.paths)), (0, 1), run.err)
        self.assertNotIn("_memviz_hook", run.err)

    def test_leak_over_a_series(self) -> None:
        self.record("--steps", "2", "--max-entries", "9", "--", *PYTHON, "--leaks", "--steps", "7")
        leaks = subprocess.run([MEMVIZ, "leaks", self.folder], capture_output=True, text=True)
        self.assertRegex(leaks.stdout, r"common.py:\d+:raw")
        self.assertIn("64.0 MiB", leaks.stdout)

    def test_stacks_of_cpp(self) -> None:
        run = self.record("--stacks", "all", "--", *PYTHON, "--steps", "1")
        self.assert_run(run, 0, "step1-1-exit")
        events = run.snapshots()[0]["device_traces"][0]
        self.assertTrue(any("at::" in f["name"] for each in events for f in each["frames"]))

    def test_job_that_only_asks_about_the_device(self) -> None:
        run = self.record("--", sys.executable, "-c", "import torch; torch.cuda.get_device_name()")
        self.assert_run(run, 0)
        self.assertIn("no process used a GPU", run.err)

    def test_pytorchs_viewer_opens_the_files(self) -> None:
        (path,) = self.record("--", *PYTHON, *OOM).paths
        torch = importlib.util.find_spec("torch")
        assert torch and torch.origin
        viewer = Path(torch.origin).parent / "cuda" / "_memory_viz.py"

        # With -S, a class of PyTorch in the pickle could not be loaded.
        for action in ("stats", "trace", "trace_plot", "segment_plot"):
            output = ("-o", str(self.other_file)) if action.endswith("plot") else ()
            command = [sys.executable, "-S", "-I", str(viewer), action, str(path), *output]
            done = subprocess.run(command, capture_output=True, text=True)
            self.assertEqual(done.returncode, 0, done.stderr)


if __name__ == "__main__":
    unittest.main()
