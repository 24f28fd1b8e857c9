"""`watch` follows real Python processes, which the tests steer between its ticks."""

from __future__ import annotations

import ctypes
import fcntl
import json
import mmap
import os
import pty
import re
import select
import signal
import socket
import statistics
import subprocess
import sys
import termios
import time
import unittest
from pathlib import Path
from typing import Any

from support import HANG_SECONDS, MEMVIZ, SVG, TESTDATA, CliTest, Picture, Record, environment

MIB = 1 << 20
SLACK = 10 * MIB  # Python's own needs, and its share of libraries as other programs come and go
PASSED_ON = [
    signal.Signals[f"SIG{name}"] for name in ("HUP", "INT", "QUIT", "TERM", "USR1", "USR2", "ALRM")
]
MANUAL = (TESTDATA.parent / "docs" / "host-memory.md").read_text("utf-8")
(HANDLER,) = re.findall(r"^```python\n(.*?)^```", MANUAL, re.DOTALL | re.MULTILINE)

SET_PIPE_SIZE = 1031  # fcntl.F_SETPIPE_SZ from Python 3.10 on
LONG_LABEL = "L" * 2 * mmap.PAGESIZE
FIGURES = ("rss", "pss", "tree_rss", "tree_pss")

PUPPET = r"""
import json, mmap, os, signal, sys

held = []

def grow(mib):
    held.append(mmap.mmap(-1, mib << 20, mmap.MAP_PRIVATE))
    write_to(held[-1])

def write_to(pages):
    pages[:: mmap.PAGESIZE] = bytes(len(pages) // mmap.PAGESIZE)

def fork(channel):
    if not os.fork():
        serve(channel)

def fork_twice(channel):
    if not os.fork():
        fork(channel)
        os._exit(0)
    os.wait()

def fork_for_a_moment():
    if not os.fork():
        os._exit(0)
    os.wait()

def rename(name):
    with open("/proc/self/comm", "wb") as file:
        file.write(name)

def catch(*numbers):
    global deliveries
    deliveries, writer = os.pipe2(os.O_NONBLOCK)
    signal.set_wakeup_fd(writer)
    for number in numbers:
        signal.signal(number, lambda *_: None)

def caught():
    try:
        return list(os.read(deliveries, 100))
    except BlockingIOError:
        return []

def serve(channel):
    for request in open(channel):
        os.write(channel, json.dumps(eval(request)).encode() + b"\n")
    os._exit(0)

serve(int(sys.argv[1]))
"""


def setUpModule():
    if sys.platform != "linux":
        raise unittest.SkipTest("watch needs Linux")


def wait_until_readable(descriptor: int) -> None:
    if not select.select([descriptor], [], [], HANG_SECONDS)[0]:
        raise TimeoutError


class Puppet:
    """A Python process that evaluates what it is sent, and ends when its channel is closed."""

    def __init__(self) -> None:
        self.ours, self.theirs = socket.socketpair()
        self.ours.settimeout(HANG_SECONDS)
        self.channel = self.theirs.fileno()
        self.pid = 0

    def tell(self, expression: str) -> None:
        self.ours.sendall(f"{expression}\n".encode())

    def ask(self, expression: str) -> Any:
        self.tell(expression)
        with self.ours.makefile() as replies:
            return json.loads(replies.readline())

    def greet(self) -> None:
        self.pid = self.ask("os.getpid()")

    def fork(self, worker: Puppet, how: str = "fork") -> None:
        self.ask(f"{how}({worker.channel})")
        worker.greet()

    def end_child(self, worker: Puppet, *, reap: bool = True) -> None:
        worker.tell("os._exit(0)")
        self.ask(f"os.waitid(os.P_PID, {worker.pid}, {os.WEXITED | (0 if reap else os.WNOWAIT)})")

    def close(self) -> None:
        self.ours.close()
        self.theirs.close()


class Watch:
    """A `memviz watch` that ticks only when a test lets it.

    Its label makes each line longer than the pipe to the test holds. So it stands still in the
    middle of a line, and sees whatever the processes do meanwhile as one change.
    """

    def __init__(self, *args: object, **popen: Any) -> None:
        reader, writer = os.pipe()
        fcntl.fcntl(writer, SET_PIPE_SIZE, mmap.PAGESIZE)
        command = [MEMVIZ, "watch", "--interval", "1ms", "--label", LONG_LABEL, *map(str, args)]
        stream = "stderr" if "--" in args else "stdout"
        self.process = subprocess.Popen(command, env=environment(), **{stream: writer}, **popen)
        os.close(writer)
        self.log = open(reader, "rb", buffering=0)  # noqa: SIM115
        self.unread = b""
        self.lines: list[str] = []
        wait_until_readable(reader)

    def _read_more(self) -> bool:
        wait_until_readable(self.log.fileno())
        more = self.log.read(mmap.PAGESIZE)
        self.unread += more
        return bool(more)

    def _take_line(self) -> bool:
        while b"\n" not in self.unread:
            if not self._read_more():
                return False
        line, _, self.unread = self.unread.partition(b"\n")
        self.lines.append(line.decode().replace(LONG_LABEL, "label"))
        return True

    def line(self) -> str:
        """That of the first tick from now on. The one before it is under way already."""
        if not (self._take_line() and self._take_line()):
            raise EOFError(self.lines)
        if not self.unread:
            self._read_more()
        return self.lines[-1]

    def tick(self) -> Record:
        return json.loads(self.line())

    def finish(self) -> int:
        deadline = time.monotonic() + HANG_SECONDS
        while self._take_line():
            if time.monotonic() > deadline:
                raise TimeoutError
        return self.process.wait(HANG_SECONDS)

    @property
    def summary(self) -> Record:
        return json.loads(self.lines[-1])

    def close(self) -> None:
        self.log.close()
        self.process.kill()
        self.process.wait()


def default_signals() -> None:
    """The tests may run with some ignored, as in the background of a script."""
    for number in PASSED_ON:
        signal.signal(number, signal.SIG_DFL)


class WatchTest(CliTest):
    def setUp(self):
        super().setUp()
        self.write("train.py", PUPPET)
        self.job, self.worker, self.other = puppets = Puppet(), Puppet(), Puppet()
        for puppet in puppets:
            self.addCleanup(puppet.close)
        self.command = [sys.executable, "-S", "train.py", str(self.job.channel)]
        self.popen = {
            "cwd": self.dir,
            "pass_fds": [puppet.channel for puppet in puppets],
            "stdin": subprocess.DEVNULL,
            "preexec_fn": default_signals,
            "start_new_session": True,
        }

    def spawn(self, *command: str, **popen: Any) -> subprocess.Popen:
        process = subprocess.Popen(command, env=environment(), **{**self.popen, **popen})
        self.addCleanup(process.communicate)
        self.addCleanup(process.kill)
        self.job.greet()
        return process

    def start(self, *args: object, format: str = "json", **popen: Any) -> Watch:
        watch = Watch("--format", format, *args, **{**self.popen, **popen})
        self.addCleanup(watch.close)
        return watch

    def watch_command(self, *options: object, **more: Any) -> Watch:
        """It has seen the job ready and idle."""
        watch = self.start(*options, "--", *self.command, **more)
        self.job.greet()
        watch.line()
        return watch

    def watch_pid(self, *options: object, **more: Any) -> Watch:
        """Its first tick is of the job ready and idle."""
        if not self.job.pid:
            self.spawn(*self.command)
        return self.start(*options, self.job.pid, **more)

    def end(self, watch: Watch) -> None:
        self.job.tell("os._exit(0)")
        self.assertEqual(watch.finish(), 0, watch.lines[-3:])

    def assert_about(self, size: float, mib: int) -> None:
        self.assertAlmostEqual(size, mib * MIB, delta=SLACK)

    def assert_names(self, growth: Record | None, puppet: Puppet, mib: int) -> None:
        self.assertIsNotNone(growth)
        self.assertEqual(growth["pid"], puppet.pid)
        self.assert_about(growth["bytes"], mib)


class FromGrowthToTheLine(WatchTest):
    def test_the_manuals_handler_and_diff_name_the_leaking_line(self):
        leak = "    cache.append(b'x' * (64 << 20))"
        source = f"{HANDLER}\ncache = []\ndef step():\n{leak}\n{PUPPET}"
        site = f"train.py:{source.splitlines().index(leak) + 1}"
        self.write("train.py", source)

        watch = self.watch_command("--signal", "USR1")
        for count in (1, 2, 3):
            self.job.ask("step()")
            self.assertIs(watch.tick()["signalled"], True)
            self.job.ask("None")  # It answers once its handler has returned.
            self.assertEqual(len(list(self.dir.glob("host-*.pickle"))), count)
        self.end(watch)

        pair = ("diff", "host-0.pickle", "host-1.pickle", "--format")
        first = json.loads(self.output(*pair, "json"))["rows"][0]
        self.assertEqual(first["site"], site)
        self.assertAlmostEqual(first["delta"], 64 * MIB, delta=1024)
        self.assertRegex(self.output(*pair, "text"), rf"\+64\.0 MiB .* {site}\n")
        self.assertIn(
            f"{site} keeps growing, by 64.0 MiB a checkpoint",
            self.output("leaks", "host-0.pickle", "host-1.pickle", "host-2.pickle"),
        )


class Figures(WatchTest):
    def test_a_tick_has_the_kernels_figures_and_their_change(self):
        started = time.time()
        watch = self.watch_pid()
        self.job.ask("grow(32)")
        tick = watch.tick()
        kernel = Path(f"/proc/{self.job.pid}/smaps_rollup").read_text()
        rss, pss = (int(kib) << 10 for kib in re.findall(r"^[RP]ss: +(\d+)", kernel, re.MULTILINE))
        self.assertAlmostEqual(tick["rss"], rss, delta=MIB)
        self.assertAlmostEqual(tick["pss"], pss, delta=SLACK)
        self.assertEqual((tick["tree_rss"], tick["tree_pss"]), (tick["rss"], tick["pss"]))
        self.assert_about(tick["rss_change"], 32)
        self.assertTrue(started - 1 <= tick["time"] <= time.time() + 1)

        first = json.loads(watch.lines[0])
        for key in FIGURES:
            self.assertEqual(first[f"{key}_change"], 0)
            self.assertEqual(tick.pop(f"{key}_change"), tick.pop(key) - first[key])
        self.assertGreater(tick.pop("seconds"), first["seconds"])
        del tick["time"]
        expected = {"schema": 1, "type": "tick", "label": "label", "pid": self.job.pid}
        del tick["memory_limit"]  # the machine's
        self.assertEqual(tick, {**expected, "processes": 1, "growth": None, "signalled": False})

    def test_rss_counts_shared_pages_again_and_pss_does_not(self):
        watch = self.watch_command()
        self.job.ask("grow(64)")
        alone = watch.tick()
        self.job.fork(self.worker)
        self.worker.fork(self.other)
        tick = watch.tick()
        self.assertEqual(tick["processes"], 3)
        self.assertGreater(tick["tree_rss_change"], 128 * MIB)
        self.assert_about(tick["tree_pss_change"], 0)
        self.assert_about(tick["rss_change"], 0)
        self.assertAlmostEqual(tick["pss"], alone["pss"] / 3, delta=SLACK)

    def test_the_text_of_a_tick_and_of_the_summary(self):
        watch = self.watch_pid("--signal", "USR1", format="text")
        self.job.ask("catch(signal.SIGUSR1), rename(b'trainer'), grow(64)")
        size, change = r" +[\d.]+ MiB", r" +\+6\d\.\d MiB"
        self.assertRegex(
            watch.line(),
            rf"\A\d\d:\d\d:\d\d  label  RSS{size}{change} \| tree of 1: RSS{size}{change}"
            rf"  PSS{size} +\+[\d.]+ MiB( \| \S+ of limit \S+ \S+)?"
            rf"  GROWTH: pid {self.job.pid} \(trainer\){change}"
            r"; sent SIGUSR1\Z",
        )
        self.assertNotIn("GROWTH", watch.line())
        self.end(watch)
        lines = [line for line in watch.lines if "cgroup" not in line]
        self.assertRegex(
            "\n".join(lines[-3:]),
            rf"\Asummary:  label  {len(lines) - 3} ticks in .*, 1 flagged\.\n"
            rf"summary:  label  The peak was{size} PSS, .* The growth rate was .* a minute\.\n"
            rf"summary:  label  The worst process was pid {self.job.pid} \(trainer\), "
            r"which grew by 6\d\.\d MiB\.\Z",
        )

    def test_the_summary_follows_from_the_ticks(self):
        watch = self.watch_pid()
        self.job.fork(self.worker)
        for change in ("None", "grow(16)", "grow(64)", "held.pop().close()"):
            self.worker.ask(change)
            watch.tick()
        self.job.ask("grow(32)")
        watch.tick()
        self.end(watch)

        *ticks, summary = map(json.loads, watch.lines)
        for key in FIGURES:
            self.assertEqual(summary.pop(f"peak_{key}"), max(tick[key] for tick in ticks))
        peak = max(ticks, key=lambda tick: tick["tree_pss"])
        self.assertEqual(summary.pop("peak_seconds"), peak["seconds"])
        self.assertEqual(summary.pop("seconds"), ticks[-1]["seconds"])
        self.assertEqual(summary.pop("memory_limit"), ticks[-1]["memory_limit"])
        self.assert_names(summary.pop("worst"), self.worker, 80)

        # Ticks give their time to the millisecond, which the fit is sensitive to.
        mean = statistics.mean(tick["seconds"] for tick in ticks)
        slope = sum((tick["seconds"] - mean) * tick["tree_pss"] for tick in ticks)
        slope /= sum((tick["seconds"] - mean) ** 2 for tick in ticks)
        self.assertAlmostEqual(summary.pop("bytes_per_second"), slope, delta=abs(slope) / 10)

        expected = {"schema": 1, "type": "summary", "label": "label", "pid": self.job.pid}
        self.assertEqual(
            summary, {**expected, "ticks": len(ticks), "flagged": 1, "exit_status": None}
        )

    def test_rss_stands_in_where_the_system_withholds_pss(self):
        def drop_capabilities():
            # From the bounding set, so that root has none after exec. Others have none anyway.
            for capability in range(64):
                ctypes.CDLL(None).prctl(24, capability, 0, 0, 0)

        self.spawn(*self.command)
        self.job.ask("__import__('ctypes').CDLL(None).prctl(4, 0, 0, 0, 0)")  # not dumpable
        probe = ["cat", f"/proc/{self.job.pid}/smaps_rollup"]
        if not subprocess.run(probe, preexec_fn=drop_capabilities, capture_output=True).returncode:
            self.skipTest("this user may look into any process")

        as_json = self.watch_pid(preexec_fn=drop_capabilities)
        as_text = self.watch_pid(preexec_fn=drop_capabilities, format="text")
        self.job.ask("grow(64)")
        tick = as_json.tick()
        self.assertEqual({tick[key] for key in tick if "pss" in key}, {None})
        self.assert_names(tick["growth"], self.job, 64)
        self.assertIn("GROWTH", as_text.line())
        self.job.fork(self.worker)
        after_fork = as_json.tick()
        self.end(as_text)
        self.assertNotIn("PSS", "".join(as_text.lines))
        self.assertIsNone(after_fork["growth"])


class Growth(WatchTest):
    def test_the_default_is_50_mib_since_the_last_tick(self):
        watch = self.watch_command()
        for _ in range(2):
            self.job.ask("grow(40)")
            self.assertIsNone(watch.tick()["growth"])
        self.job.ask("grow(51)")
        self.assert_names(watch.tick()["growth"], self.job, 51)
        self.assertIsNone(watch.tick()["growth"])

    def test_another_threshold_and_a_fall(self):
        watch = self.watch_pid("--growth", "20MiB")
        self.job.ask("grow(24)")
        self.assert_names(watch.tick()["growth"], self.job, 24)
        self.job.ask("held.pop().close()")
        tick = watch.tick()
        self.assert_about(tick["rss_change"], -24)
        self.assertIsNone(tick["growth"])

    def test_the_worker_that_grew_most_is_named(self):
        watch = self.watch_command()
        self.job.fork(self.worker)
        self.job.fork(self.other)
        watch.tick()
        for puppet, mib in ((self.job, 16), (self.worker, 64), (self.other, 32)):
            puppet.ask(f"grow({mib})")
        tick = watch.tick()
        self.assert_names(tick["growth"], self.worker, 64)
        self.assert_about(tick["rss_change"], 16)
        self.assert_about(tick["tree_rss_change"], 112)

    def test_workers_that_pass_the_threshold_only_together(self):
        watch = self.watch_command()
        self.job.fork(self.worker)
        self.job.fork(self.other)
        watch.tick()
        self.worker.ask("grow(24)")
        self.other.ask("grow(40)")
        self.assert_names(watch.tick()["growth"], self.other, 40)

    def test_a_new_worker_is_named_for_what_it_did_not_inherit(self):
        watch = self.watch_command()
        self.job.ask("grow(32)")
        watch.tick()
        self.job.fork(self.worker)
        self.worker.ask("grow(64)")
        self.assert_names(watch.tick()["growth"], self.worker, 64)

    def test_growth_is_not_hidden_by_a_worker_that_ends(self):
        watch = self.watch_command()
        self.job.fork(self.worker)
        self.worker.ask("grow(64)")
        watch.tick()
        self.job.end_child(self.worker)
        self.job.ask("grow(64)")
        tick = watch.tick()
        self.assert_about(tick["tree_pss_change"], 0)
        self.assert_names(tick["growth"], self.job, 64)


class SharedPages(WatchTest):
    """The job has 128 MiB before the watch begins."""

    def setUp(self):
        super().setUp()
        self.spawn(*self.command)
        self.job.ask("grow(64), grow(64)")

    def test_neither_a_fork_nor_its_end_is_growth(self):
        watch = self.watch_pid()
        self.job.fork(self.worker)
        watch.tick()
        self.job.end_child(self.worker)
        watch.tick()
        self.end(watch)
        self.assertEqual(watch.summary["flagged"], 0)
        self.assert_about((watch.summary["worst"] or {"bytes": 0})["bytes"], 0)

    def test_nor_are_they_in_the_middle_of_a_tick(self):
        watch = self.watch_pid()
        self.job.tell("[fork_for_a_moment() for _ in range(25)], os._exit(0)")
        watch.finish()
        self.assertEqual([line for line in watch.lines if '"growth": {' in line][:1], [])

    def test_nor_is_the_end_of_a_worker_that_is_left_out(self):
        self.job.fork(self.worker)
        watch = self.watch_pid("--no-children")
        self.job.end_child(self.worker)
        self.assertIsNone(watch.tick()["growth"])

    def test_a_worker_does_not_grow_when_the_job_lets_go_of_their_pages(self):
        self.job.fork(self.worker)
        watch = self.watch_pid()
        self.job.ask("held.clear()")
        self.assertIsNone(watch.tick()["growth"])
        self.end(watch)
        self.assert_about((watch.summary["worst"] or {"bytes": 0})["bytes"], 0)

    def copy_on_write(self, *workers: Puppet) -> None:
        for worker in workers:
            self.job.fork(worker)
        watch = self.watch_pid()
        workers[-1].ask("write_to(held[0])")
        self.job.ask("grow(1)")
        tick = watch.tick()
        self.assert_about(tick["tree_rss_change"], 0)
        self.assert_about(tick["tree_pss_change"], 64)
        self.assert_names(tick["growth"], workers[-1], 64)
        self.end(watch)
        self.assert_names(watch.summary["worst"], workers[-1], 64)

    def test_a_worker_that_writes_to_inherited_pages_is_named(self):
        self.copy_on_write(self.other, self.worker)

    def test_so_is_an_only_worker_though_its_parent_is_left_with_as_many(self):
        self.copy_on_write(self.worker)


class Tree(WatchTest):
    def test_processes_come_and_go(self):
        watch = self.watch_command()
        counts = []
        for change in (
            lambda: self.job.fork(self.worker),
            lambda: self.worker.fork(self.other),
            lambda: self.job.ask("fork_for_a_moment()"),
            lambda: self.worker.end_child(self.other),
            lambda: self.job.end_child(self.worker, reap=False),
        ):
            change()
            counts.append(watch.tick()["processes"])
        self.assertEqual(counts, [2, 3, 3, 2, 1])
        self.end(watch)

    def test_a_worker_stays_in_the_tree_after_its_parent_has_ended(self):
        watch = self.watch_pid()
        self.job.fork(self.other)
        self.other.fork(self.worker)
        watch.tick()
        self.job.end_child(self.other)
        self.worker.ask("grow(64)")
        tick = watch.tick()
        self.assertEqual(tick["processes"], 2)
        self.assert_names(tick["growth"], self.worker, 64)

    def test_a_commands_worker_whose_parent_ended_before_any_tick_saw_it(self):
        watch = self.watch_command()
        self.job.fork(self.worker, "fork_twice")
        self.assertEqual(watch.tick()["processes"], 2)

    def test_the_watch_ends_with_the_command_though_a_worker_lives_on(self):
        watch = self.watch_command()
        self.job.fork(self.worker)
        self.worker.ask("os.close(2)")
        watch.tick()
        self.end(watch)
        self.assertEqual(self.worker.ask("1 + 1"), 2)

    def test_parents_and_siblings_are_not_in_the_tree(self):
        self.spawn(*self.command)
        self.job.fork(self.worker)
        self.job.fork(self.other)
        tick = self.start(self.worker.pid).tick()
        self.assertEqual((tick["pid"], tick["processes"]), (self.worker.pid, 1))

    def test_no_children(self):
        as_json = self.watch_pid("--no-children")
        as_text = self.watch_pid("--no-children", format="text")
        self.job.fork(self.worker)
        self.worker.ask("grow(64)")
        tick = as_json.tick()
        self.assertEqual((tick["processes"], tick["growth"]), (1, None))
        self.assertEqual(tick["tree_rss"], tick["rss"])
        self.assertNotIn("tree", as_text.line())

    def test_a_job_that_keeps_replacing_its_program_is_followed_to_its_end(self):
        self.write("again.sh", "[ $1 = 0 ] && : > done || exec sh again.sh $(($1 - 1))")
        watch = self.watch_pid()
        self.job.tell("os.execvp('sh', ['sh', 'again.sh', '300'])")
        self.assertEqual(watch.finish(), 0)
        self.assertTrue((self.dir / "done").exists())

    def test_a_name_with_brackets_and_control_characters(self):
        name = 'a) S 1 (\n\x1b[m"<&'
        as_json = self.watch_pid()
        as_text = self.watch_pid(format="text")
        self.job.fork(self.worker)
        as_text.line()
        self.worker.ask(f"rename({name.encode()}), grow(64)")
        growth = as_json.tick()["growth"]
        self.assert_names(growth, self.worker, 64)
        self.assertEqual(growth["name"], name)

        shown = rf'pid {self.worker.pid} \(a\) S 1 \(.+\[m"<&\)'
        self.assertRegex(as_text.line(), f"GROWTH: {shown}")
        self.end(as_text)
        self.assertRegex(as_text.lines[-1], shown)
        self.assertTrue("".join(as_text.lines).isprintable())

    def test_a_name_that_the_kernel_cut_inside_a_character(self):
        watch = self.watch_pid()
        self.job.ask(f"rename({'é'.encode() * 8}), grow(64)")
        self.assertEqual(watch.tick()["growth"]["name"], "é" * 7 + "\N{REPLACEMENT CHARACTER}")


class SignalOnGrowth(WatchTest):
    def test_the_job_gets_one_for_each_flagged_tick_whoever_grew(self):
        watch = self.watch_command("--signal", "USR2")
        self.job.fork(self.worker)
        for puppet in (self.job, self.worker):
            puppet.ask("catch(signal.SIGUSR2)")
        for puppet in (self.job, self.worker):
            puppet.ask("grow(64)")
            self.assertEqual([watch.tick()["signalled"] for _ in range(2)], [True, False])
            self.assertEqual(self.job.ask("caught()"), [signal.SIGUSR2])
        self.assertEqual(self.worker.ask("caught()"), [])

    def test_none_is_sent_unless_asked_for(self):
        watch = self.watch_command()
        self.job.ask(f"catch(*{list(map(int, PASSED_ON))}), grow(64)")
        tick = watch.tick()
        self.assert_names(tick["growth"], self.job, 64)
        self.assertEqual((tick["signalled"], self.job.ask("caught()")), (False, []))

    def test_it_is_held_back_until_there_is_a_handler(self):
        as_json = self.watch_pid("--signal", "USR1")
        as_text = self.watch_pid("--signal", "USR1", format="text")
        self.job.ask("grow(64)")
        tick = as_json.tick()
        self.assert_names(tick["growth"], self.job, 64)
        self.assertIs(tick["signalled"], False)
        self.assertRegex(as_text.line(), r"GROWTH: .*; no handler yet for SIGUSR1\Z")

        self.job.ask("catch(signal.SIGUSR1), grow(64)")
        self.assertIs(as_json.tick()["signalled"], True)
        self.assertEqual(self.job.ask("caught()"), [signal.SIGUSR1])

    def test_a_signal_that_means_to_stop_needs_no_handler(self):
        for number in (signal.SIGTERM, signal.SIGKILL):
            with self.subTest(number.name):
                watch = self.watch_command("--signal", number.name[3:])
                self.job.ask("grow(64)")
                self.assertEqual(watch.finish(), 128 + number)

    def test_names_and_numbers(self):
        spellings = {"SIGUSR1": signal.SIGUSR1, "usr2": signal.SIGUSR2}
        spellings[str(int(signal.SIGRTMIN))] = signal.SIGRTMIN
        watches = [self.watch_pid("--signal", spelling) for spelling in spellings]
        self.job.ask(f"catch(*{list(map(int, spellings.values()))}), grow(64)")
        for watch, number in zip(watches, spellings.values()):
            watch.tick()
            self.assertEqual(self.job.ask("caught()"), [number])


class SignalsToTheWatch(WatchTest):
    def test_each_is_passed_on_once(self):
        watch = self.watch_command()
        self.job.ask(f"catch(*{list(map(int, PASSED_ON))})")
        for number in PASSED_ON:
            watch.process.send_signal(number)
            watch.tick()
            watch.tick()
            self.assertEqual(self.job.ask("caught()"), [number])
        self.end(watch)

    def test_a_long_interval_delays_neither_a_signal_nor_the_end(self):
        process = self.spawn(
            MEMVIZ, "watch", "--interval", "1000m", "-o", "log", "--", *self.command
        )
        process.terminate()
        self.assertEqual(process.wait(HANG_SECONDS), 128 + signal.SIGTERM)
        self.assertIn("The command was ended by SIGTERM.", (self.dir / "log").read_text())

    def on_terminal(self) -> tuple[int, dict[str, Any]]:
        keyboard, terminal = pty.openpty()
        self.addCleanup(os.close, keyboard)
        self.addCleanup(os.close, terminal)

        def take_terminal():
            default_signals()
            fcntl.ioctl(0, termios.TIOCSCTTY, 0)

        return keyboard, {"stdin": terminal, "preexec_fn": take_terminal}

    def press(self, keyboard: int, key: bytes) -> None:
        """The terminal sends its signal before it echoes the key."""
        os.write(keyboard, key)
        wait_until_readable(keyboard)
        os.read(keyboard, 100)

    def test_a_key_reaches_the_command_once(self):
        keyboard, popen = self.on_terminal()
        watch = self.watch_command(**popen)
        self.job.ask("catch(signal.SIGINT, signal.SIGQUIT)")
        for key, number in ((b"\x03", signal.SIGINT), (b"\x1c", signal.SIGQUIT)):
            self.press(keyboard, key)
            self.assertEqual(self.job.ask("caught()"), [number])
            watch.tick()
            self.assertEqual(self.job.ask("caught()"), [])
        self.end(watch)

    def test_ctrl_c_reaches_a_command_that_leads_its_own_group_as_timeout_does(self):
        keyboard, popen = self.on_terminal()
        watch = self.watch_command(**popen)
        self.job.ask("catch(signal.SIGINT), os.setpgid(0, 0)")
        self.press(keyboard, b"\x03")
        watch.tick()
        self.assertEqual(self.job.ask("caught()"), [signal.SIGINT])

    def test_one_that_was_ignored_stays_so_as_under_nohup(self):
        watch = self.watch_command(preexec_fn=lambda: signal.signal(signal.SIGHUP, signal.SIG_IGN))
        self.assertIs(self.job.ask("signal.getsignal(signal.SIGHUP) == signal.SIG_IGN"), True)
        self.job.ask("catch(signal.SIGHUP)")
        watch.process.send_signal(signal.SIGHUP)
        watch.tick()
        self.assertEqual(self.job.ask("caught()"), [])

    def test_with_a_pid_they_end_the_watch_and_leave_the_job_alone(self):
        self.spawn(*self.command)
        self.job.ask(f"catch(*{list(map(int, PASSED_ON))})")
        for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
            with self.subTest(number.name):
                watch = self.watch_pid()
                watch.process.send_signal(number)
                self.assertEqual(watch.finish(), 0)
                self.assertEqual((watch.summary["type"], watch.summary["ticks"]), ("summary", 1))
                self.assertEqual(self.job.ask("caught()"), [])


class Command(WatchTest):
    def test_standard_input_and_output_are_the_commands(self):
        data = bytes(range(256)) * 1000
        result = self.memviz("watch", "--interval", "1ms", "--", "cat", stdin=data)
        self.assertEqual((result.status, result.data), (0, data))
        self.assertIn("The command exited with status 0.", result.err)

    def test_its_arguments_are_not_taken_for_options(self):
        words = ["--help", "--", "-o", "two words", "", "$HOME"]
        self.assertEqual(self.output("watch", "--", "printf", "%s|", *words), "|".join(words) + "|")

    def test_it_inherits_no_file_and_no_signal_setting_of_the_watch(self):
        def signals_of(status: str) -> list[int]:
            """The C library keeps those from 32 up for itself."""
            masks = re.findall(r"^Sig(?:Blk|Ign):\s(\w+)", status, re.MULTILINE)
            return [int(mask, 16) % (1 << 31) for mask in masks]

        watch = ("watch", "-o", "log", "--plot", "host.svg", "--")
        for command, read in (
            (["cat", "/proc/self/status"], signals_of),
            (["ls", "/dev/fd/"], str),
        ):
            direct = subprocess.run(command, capture_output=True, text=True, check=True).stdout
            self.assertEqual(read(self.output(*watch, *command)), read(direct))

    def test_its_status_is_returned(self):
        endings = {
            "exit 0": (0, "exited with status 0."),
            "exit 2": (2, "exited with status 2."),
            "exit 255": (255, "exited with status 255."),
            "kill -KILL $$": (137, "was ended by SIGKILL."),
        }
        for script, (status, words) in endings.items():
            with self.subTest(script):
                result = self.memviz("watch", "--", "sh", "-c", script)
                self.assertEqual((result.status, result.out), (status, ""))
                self.assertIn(f"The command {words}", result.err)
                result = self.memviz("watch", "--format", "json", "--", "sh", "-c", script)
                self.assertEqual(json.loads(result.err.splitlines()[-1])["exit_status"], status)

    def test_one_that_cannot_start(self):
        self.assert_refused(self.memviz("watch", "--", "./absent"), "./absent", "No such file")
        self.assert_refused(self.memviz("watch", "--", "./train.py"), "Permission denied")

    def test_it_is_still_looked_after_when_the_log_is_closed(self):
        watch = self.watch_command()
        watch.log.close()
        self.job.ask("signal.signal(signal.SIGTERM, lambda *_: os._exit(7)) and None")
        watch.process.terminate()
        self.assertEqual(watch.process.wait(HANG_SECONDS), 7)

    def test_or_when_the_disk_is_full(self):
        result = self.memviz("watch", "-o", "/dev/full", "--", "sh", "-c", "echo done; exit 7")
        self.assertEqual((result.status, result.out), (7, "done\n"))
        self.assertRegex(result.err, r"\Amemviz: /dev/full: .*No space left[^\n]*\n\Z")


class Pid(WatchTest):
    def test_the_watch_ends_with_the_process_whatever_its_status(self):
        watch = self.watch_pid()
        self.job.tell("os._exit(7)")  # It is not reaped yet.
        self.assertEqual(watch.finish(), 0)
        self.assertEqual((watch.summary["type"], watch.summary["exit_status"]), ("summary", None))

    def test_a_closed_log_ends_the_watch_quietly_and_leaves_the_job_alone(self):
        with open(self.dir / "errors", "w") as errors:
            watch = self.watch_pid(stderr=errors)
        watch.log.close()
        self.assertEqual(watch.process.wait(HANG_SECONDS), -signal.SIGPIPE)
        self.assertEqual(((self.dir / "errors").read_text(), self.job.ask("1 + 1")), ("", 2))

    def test_one_that_no_process_has(self):
        result = self.memviz("watch", "--plot", "host.svg", 2**31 - 1)
        self.assert_refused(result, f"no running process has the pid {2**31 - 1}")
        self.assertEqual(os.listdir(self.dir), ["train.py"])


class Files(WatchTest):
    """These watches run freely, and the tests follow their logs as `tail -f` would."""

    def start_logging(self, name: str, *options: str) -> None:
        self.log = self.dir / name
        command = [MEMVIZ, "watch", "--interval", "5ms", "-o", name, *options, "--", *self.command]
        self.process = self.spawn(*command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
        self.await_tick()

    def await_tick(self) -> None:
        wanted = self.log.read_bytes().count(b"\n") + 2
        deadline = time.monotonic() + HANG_SECONDS
        while self.log.read_bytes().count(b"\n") < wanted:
            self.assertLess(time.monotonic(), deadline)
            time.sleep(0.005)

    def finish(self, ending: str = "os._exit(0)", status: int = 0) -> list[str]:
        self.job.tell(ending)
        self.assertEqual(self.process.wait(HANG_SECONDS), status)
        self.assertEqual(self.process.stdout.read(), b"")
        return self.log.read_text("utf-8").splitlines()

    def logged(self, name: str, *options: str) -> list[str]:
        self.start_logging(name, *options)
        return self.finish()

    def plotted(self) -> str:
        picture = Picture((self.dir / "host.svg").read_text("utf-8"))
        self.assertEqual(picture.root.tag, f"{SVG}svg")
        self.assertNotRegex(picture.source, r"\b(nan|inf)\b")
        return " ".join(picture.texts)

    def test_lines_reach_the_file_as_they_come_and_its_name_picks_json(self):
        self.assertRegex(self.logged("host.log")[0], r"\A\d\d:\d\d:\d\d  RSS ")
        for name in ("host.json", "host.jsonl"):
            *ticks, summary = map(json.loads, self.logged(name))
            self.assertEqual({(tick["type"], tick["label"]) for tick in ticks}, {("tick", None)})
            self.assertEqual(summary["ticks"], len(ticks))

    def test_the_label_is_on_every_line(self):
        label = 'rank "3" é\n\x1b[m'
        records = map(json.loads, self.logged("host.json", "--label", label))
        self.assertEqual({record["label"] for record in records}, {label})
        for line in self.logged("host.log", "--label", label):
            self.assertRegex(line, r'\A\S+  rank "3" é[^\x1b]+\[m  ')

    def test_the_plot_of_a_killed_job_has_the_summary_and_a_legend(self):
        self.start_logging("host.log", "--plot", "host.svg", "--growth", "1", "--label", "<\x01>")
        self.job.fork(self.worker)
        self.await_tick()
        self.worker.ask(r"rename(b'a<&\x1b\xff'), grow(32)")
        self.await_tick()
        self.job.end_child(self.worker)
        self.assertFalse((self.dir / "host.svg").exists())
        lines = self.finish("os.kill(os.getpid(), signal.SIGKILL)", 137)

        texts = self.plotted()
        self.assertIn(re.search(r"The peak was \S+ MiB PSS", "".join(lines))[0], texts)
        self.assertIn(f"The worst process was pid {self.worker.pid} (a<&", texts)
        self.assertIn("PSS of its descendants", texts)
        self.assertNotIn("OOM", texts)
        self.assertEqual(sorted(os.listdir(self.dir)), ["host.log", "host.svg", "train.py"])

    def test_a_plot_of_one_tick_after_ctrl_c(self):
        watch = self.watch_pid("--plot", "host.svg")
        watch.process.send_signal(signal.SIGINT)
        self.assertEqual(watch.finish(), 0)
        self.assertIn("PSS of the process", self.plotted())
        self.assertNotIn("descendants", self.plotted())

    def test_a_brief_peak_stays_in_a_plot_of_more_ticks_than_it_has_room_for(self):
        watch = self.watch_pid("--plot", "host.svg")
        self.job.ask("grow(64)")
        watch.tick()
        self.job.ask("held.clear()")
        while watch.tick()["seconds"] < 1.1:
            pass
        self.end(watch)
        marked = float(re.search(r"peak ([\d.]+) MiB", self.plotted())[1])
        self.assertAlmostEqual(marked, watch.summary["peak_tree_pss"] / MIB, delta=0.1)


class CgroupLimit(WatchTest):
    """In a mount namespace of its own, the watch is shown a made-up cgroup for the job."""

    def watched(self, limit: object, *options: str) -> list[str]:
        (self.dir / "job").mkdir(exist_ok=True)
        self.write("job/memory.max", f"{limit}\n")
        self.write("groups", "0::/job\n")
        self.write("mounts", f"30 25 0:26 / {self.dir} rw - cgroup2 cgroup2 rw\n")
        self.spawn(*self.command)
        self.job.ask("grow(64)")

        script = f"mount --bind groups /proc/{self.job.pid}/cgroup"
        script += ' && mount --bind mounts /proc/$$/mountinfo && exec "$@"'
        shell = ["unshare", "--map-root-user", "--mount", "sh", "-c", script, "sh"]
        if subprocess.run([*shell, "true"], cwd=self.dir, capture_output=True).returncode:
            self.skipTest("this user may not make a mount namespace")

        command = [*shell, MEMVIZ, "watch", "--plot", "host.svg", *options, str(self.job.pid)]
        with subprocess.Popen(command, cwd=self.dir, stdout=subprocess.PIPE, text=True) as watch:
            first = watch.stdout.readline()
            watch.terminate()
            return (first + watch.stdout.read()).splitlines()

    def test_in_the_text_and_the_plot(self):
        lines = self.watched(200 * MIB)
        self.assertRegex(lines[0], r" \| 3\d\.\d% of limit 200\.0 MiB\Z")
        self.assertRegex(lines[-2], r"memory limit is 200\.0 MiB\. The peak was 3\d\.\d% of it\.")
        self.assertIn("cgroup limit 200.0 MiB", Picture((self.dir / "host.svg").read_text()).texts)

    def test_in_json(self):
        records = map(json.loads, self.watched(200 * MIB, "--format", "json"))
        self.assertEqual({record["memory_limit"] for record in records}, {200 * MIB})

    def test_no_limit_is_not_mentioned(self):
        self.assertNotIn("limit", "".join(self.watched("max")))


class Refusals(CliTest):
    def test_anything_but_one_pid_or_a_command(self):
        own = os.getpid()
        for args in (
            [],
            ["--"],
            ["python3", "train.py"],
            [0],
            [2**31],
            [own, own],
            [own, "--", "a"],
        ):
            with self.subTest(args):
                self.assert_refused(self.memviz("watch", *args), "one pid, or -- and a command")

    def refuse(self, *options: str, phrases: tuple[str, ...]) -> None:
        with self.subTest(options):
            self.assert_refused(self.memviz("watch", *options, "--", "touch", "ran"), *phrases)
            self.assertEqual(os.listdir(self.dir), [])

    def test_bad_values_keep_the_command_from_starting(self):
        values = {
            "--interval": ("0", "-1s", "0.5ms", "nan", "soon"),
            "--growth": ("-1", "much"),
            "--signal": ("0", "-10", "65", "SIG", "USR3", ""),
            "--format": ("csv",),
        }
        for option, bad in values.items():
            for value in bad:
                self.refuse(option, value, phrases=(option, f"'{value}'"))

    def test_so_do_files_that_cannot_be_written(self):
        for option in ("-o", "--plot"):
            self.refuse(option, "absent/host", phrases=("absent/host", "cannot write"))
        self.refuse("-o", "host.svg", phrases=("cannot write svg",))
