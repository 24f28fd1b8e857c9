"""-o writes all or nothing, and no command crashes on a full disk, a closed pipe or Ctrl-C."""

from __future__ import annotations

import errno
import os
import resource
import signal
import stat
import subprocess
import sys
import tempfile
import time
import unittest
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

import traces
from scripted_log import with_holes
from support import HANG_SECONDS, HAVE_ZSTD, MEMVIZ, CliTest, Picture, Result, block, frame, json_of

SNAPSHOT = json_of(block(512, frame("a.py", 1, "f")))
FOLDED = "stream_0;active_allocated;a.py:1:f 512\n"
TRACE = traces.trace(
    traces.operator("aten::mm", 0, 9), traces.memory(1, 512), traces.memory(2, 512)
)

# Each command that reads files, with its arguments and the extension of each thing it can write.
GRAPHS = ("svg", "folded", "txt", "speedscope.json", "pb.gz")
TABLES = ("txt", "json", "csv", "md")
WRITERS = {
    "memory trace": GRAPHS,
    "segments snapshot": GRAPHS,
    "folded trace": ("folded",),
    "render stacks": ("svg", "txt"),
    "diff snapshot trace": ("svg", "folded", *TABLES),
    "compare snapshot moved": GRAPHS,
    "stats trace": TABLES,
    "top trace": TABLES,
    "allocations trace": TABLES,
    "timeline trace": ("svg", "txt", "json", "csv"),
    "trace trace": ("txt", "json", "csv"),
    "oom trace": ("txt", "json", "md"),
    "whatif log": ("txt", "json", "md"),
    "leaks trace": TABLES,
    "report trace": ("html", "md"),
    "check --max-peak=1GiB trace": ("txt", "json", "md", "xml"),
    "profile trace": GRAPHS,
    "convert snapshot": ("json", "msgpack", "json.gz", *(["json.zst"] if HAVE_ZSTD else [])),
}
INPUTS = {
    "snapshot": SNAPSHOT,
    "moved": SNAPSHOT.replace("4096", "8192"),
    "trace": TRACE,
    "stacks": FOLDED,
    "log": with_holes().json(),
}


def allow_files_of_10_bytes() -> None:
    resource.setrlimit(resource.RLIMIT_FSIZE, (10, 10))
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))


def accept_ctrl_c() -> None:
    """A shell starts background jobs with it ignored."""
    signal.signal(signal.SIGINT, signal.SIG_DFL)


@contextmanager
def closed_pipe() -> Iterator[BinaryIO]:
    read_end, write_end = os.pipe()
    os.close(read_end)
    with open(write_end, "wb") as pipe:
        yield pipe


class OutputTest(CliTest):
    def save(self, name: str, *options: str, command: str = "memory") -> str:
        self.assertEqual(self.output(command, "--output", name, *options, stdin=SNAPSHOT), "")
        return (self.dir / name).read_text("utf-8")

    def files(self) -> dict[str, str]:
        return {path.name: path.read_text("utf-8") for path in self.dir.iterdir()}

    def start(self, *args: str, **options) -> subprocess.Popen:
        streams = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
        return subprocess.Popen([MEMVIZ, *args], cwd=self.dir, **{**streams, **options})

    def finish(self, process: subprocess.Popen) -> Result:
        out, err = process.communicate(SNAPSHOT.encode(), timeout=HANG_SECONDS)
        return Result(process.returncode, out or b"", err.decode())


class Format(OutputTest):
    def test_the_extension_picks_the_format(self):
        self.assertIn("a.py:1:f", Picture(self.save("out.svg")).names)
        self.assertEqual(self.save("out.folded"), FOLDED)

    def test_txt_is_the_commands_plain_text(self):
        tree = self.output("memory", "--format", "tree", stdin=SNAPSHOT)
        self.assertEqual(self.save("tree.txt"), tree)
        self.assertEqual(self.save("folded.txt", command="folded"), FOLDED)

    def test_an_unknown_extension_gives_the_default(self):
        self.assertIn("a.py:1:f", Picture(self.save("out.rank0")).names)

    def test_format_outranks_the_extension(self):
        self.assertEqual(self.save("out.svg", "--format", "folded"), FOLDED)

    def test_a_format_that_the_command_lacks_is_refused(self):
        for name in ("out.csv", "out.md", "out.msgpack"):
            self.assert_refused(self.memviz("memory", "-o", name, stdin=SNAPSHOT), name)
        self.assertEqual(self.files(), {})


class AllOrNothing(OutputTest):
    def test_bad_input_creates_no_file(self):
        self.assert_refused(self.memviz("memory", "-o", "new.svg", stdin=SNAPSHOT[:-1]))
        self.assertEqual(self.files(), {})

    def test_bad_input_keeps_the_old_file(self):
        self.write("old.svg", "old")
        for command in ("memory", "render"):
            self.assert_refused(self.memviz(command, "-o", "old.svg", stdin="?"))
        self.assertEqual(self.files(), {"old.svg": "old"})

    def test_a_failed_write_keeps_the_old_file(self):
        def limit_file_size():
            resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000))

        self.write("old.svg", "old")
        result = self.finish(self.start("memory", "-o", "old.svg", preexec_fn=limit_file_size))
        self.assertEqual(result.status, 2)
        self.assertIn("old.svg: cannot write", result.err)
        self.assertEqual(self.files(), {"old.svg": "old"})

    def test_termination_leaves_nothing_behind(self):
        with self.start("memory", "-o", "new.svg") as process:
            # More than a pipe holds, so the write returns only once the program is reading.
            process.stdin.write(b'{"x": "' + b"x" * (2 << 20))
            process.stdin.flush()
            process.terminate()
            process.wait(HANG_SECONDS)
        self.assertEqual(self.files(), {})

    def test_a_reader_of_the_old_file_never_sees_the_new_one(self):
        with (self.dir / self.write("out.folded", "old")).open() as reader:
            self.save("out.folded")
            self.assertEqual(reader.read(), "old")
        self.assertEqual(self.files(), {"out.folded": FOLDED})

    def test_the_input_is_not_replaced(self):
        self.write("in", SNAPSHOT)
        self.assert_refused(self.memviz("folded", "in", "-o", "./in"), "replace the input")
        self.assertEqual(self.files(), {"in": SNAPSHOT})

    def test_modes_follow_the_old_file_or_the_umask(self):
        (self.dir / self.write("old", "")).chmod(0o604)
        for name, mode in (("old", 0o604), ("new", 0o640)):
            self.assertEqual(self.finish(self.start("folded", "-o", name, umask=0o027)).status, 0)
            self.assertEqual(stat.S_IMODE((self.dir / name).stat().st_mode), mode)


class Destinations(OutputTest):
    def test_standard_output_by_name(self):
        for name in ("-", "/dev/stdout"):
            self.assertEqual(self.output("folded", "-o", name, stdin=SNAPSHOT), FOLDED)

    def test_a_named_pipe_is_written_and_stays_a_pipe(self):
        os.mkfifo(self.dir / "pipe")
        with open(os.open(self.dir / "pipe", os.O_RDONLY | os.O_NONBLOCK)) as reader:
            self.output("folded", "-o", "pipe", stdin=SNAPSHOT)
            self.assertEqual(reader.read(), FOLDED)
        self.assertTrue((self.dir / "pipe").is_fifo())

    def test_a_link_stays_and_its_target_is_replaced(self):
        (self.dir / "link").symlink_to(self.write("target", "old"))
        self.save("link", command="folded")
        self.assertTrue((self.dir / "link").is_symlink())
        self.assertEqual(self.files(), {"link": FOLDED, "target": FOLDED})

    def test_a_link_to_a_file_not_yet_made_stays_too(self):
        (self.dir / "link").symlink_to("target")
        self.save("link", command="folded")
        self.assertEqual(self.files(), {"link": FOLDED, "target": FOLDED})

    def test_an_svg_under_the_name_of_another_picture_gets_a_hint(self):
        for name in ("out.png", "out.JPG", "out.pdf", "out.svg", "out.flame"):
            result = self.memviz("memory", "-o", name, stdin=SNAPSHOT)
            self.assertIn("<svg", self.files()[name])
            self.assertEqual("is SVG" in result.err, name not in ("out.svg", "out.flame"))
        self.assertIn("is SVG", self.memviz("watch", "--plot", "host.png", "--", "true").err)

    def test_places_that_cannot_be_written(self):
        for name in ("missing/out.svg", "."):
            result = self.memviz("memory", "-o", name, stdin=SNAPSHOT)
            self.assert_refused(result, f"{name}: cannot write")

    @unittest.skipUnless(os.path.exists("/dev/full"), "needs /dev/full")
    def test_a_full_disk_is_reported_with_a_way_out(self):
        self.assert_refused(self.memviz("folded", "-o", "/dev/full", stdin=SNAPSHOT), "No space")
        with open("/dev/full", "wb") as full:
            result = self.finish(self.start("folded", stdout=full))
        self.assert_refused(result, "standard output", "No space")

    def test_a_reader_that_leaves_causes_no_message(self):
        read_end, write_end = os.pipe()
        os.close(read_end)
        process = self.start("memory", stdout=write_end)
        os.close(write_end)
        self.assertEqual(self.finish(process).err, "")


class EveryCommand(OutputTest):
    def setUp(self) -> None:
        super().setUp()
        directory = tempfile.TemporaryDirectory()
        self.addCleanup(directory.cleanup)
        self.inputs = Path(directory.name)
        for name, text in INPUTS.items():
            (self.inputs / name).write_text(text)

    def arguments(self, line: str) -> list[str]:
        command, *rest = line.split()
        return [command, *(word if word[0] == "-" else str(self.inputs / word) for word in rest)]

    def attempt(self, line: str, *args: str, **options) -> Result:
        return self.finish(self.start(*self.arguments(line), "--quiet", *args, **options))

    @contextmanager
    def keeping(self, name: str) -> Iterator[None]:
        """An older file of this name stays as it is, and alone."""
        self.write(name, "old")
        try:
            yield
            self.assertEqual(self.files(), {name: "old"})
        finally:
            for path in self.dir.iterdir():
                path.unlink()


class FailedWrites(EveryCommand):
    def test_no_command_is_left_out(self):
        groups = [part for part in self.output("--help").split("\n\n") if "?\n" in part]
        self.assertCountEqual(
            [line.split()[0] for group in groups for line in group.splitlines()[1:]],
            [line.split()[0] for line in (*WRITERS, "watch", "record", "browse")],
        )

    def test_a_file_that_cannot_grow_keeps_the_old_one(self):
        for line, extensions in WRITERS.items():
            for name in (f"old.{extension}" for extension in extensions):
                with self.subTest(line, name=name), self.keeping(name):
                    result = self.attempt(line, "-o", name, preexec_fn=allow_files_of_10_bytes)
                    self.assert_refused(result, f"{name}: cannot write", "too large")

    def test_standard_output_that_cannot_grow(self):
        with open(self.dir / "out", "wb") as out:
            result = self.attempt("memory trace", stdout=out, preexec_fn=allow_files_of_10_bytes)
        self.assert_refused(result, "standard output: cannot write", "too large")

    @unittest.skipUnless(os.path.exists("/dev/full"), "needs /dev/full")
    def test_a_full_disk(self):
        for line in WRITERS:
            with self.subTest(line), open("/dev/full", "wb") as full:
                self.assert_refused(self.attempt(line, "-o", "/dev/full"), "/dev/full", "No space")
                self.assert_refused(self.attempt(line, stdout=full), "standard output", "No space")

    @unittest.skipUnless(os.path.exists("/dev/full"), "needs /dev/full")
    def test_help_on_a_full_disk(self):
        for line in ("--help", "--version", "memory --help"):
            with self.subTest(line), open("/dev/full", "wb") as full:
                self.assert_refused(self.finish(self.start(*line.split(), stdout=full)), "No space")

    def test_a_closed_pipe_ends_it_quietly(self):
        for line in WRITERS:
            with self.subTest(line), closed_pipe() as pipe:
                result = self.attempt(line, stdout=pipe)
                self.assertEqual((result.status, result.err), (-signal.SIGPIPE, ""))

    def test_an_error_into_a_closed_pipe_keeps_the_old_file(self):
        for line in WRITERS:
            with self.subTest(line), closed_pipe() as pipe, self.keeping("old"):
                args = (*self.arguments(line), "--max-input=1", "-o", "old")
                with self.start(*args, stderr=pipe) as process:
                    self.assertIn(process.wait(HANG_SECONDS), (2, -signal.SIGPIPE))


@unittest.skipUnless(sys.platform == "linux", "watch needs Linux")
class FailedWritesOfWatch(EveryCommand):
    def watch(self, *args: str) -> Result:
        """The command outlasts the first tick, whose start is all that the log has room for."""
        script = "until [ -s log ]; do sleep 0.01; done; exit 7"
        command = ("watch", "-o", "log", *args, "--", "sh", "-c", script)
        result = self.finish(self.start(*command, preexec_fn=allow_files_of_10_bytes))
        (self.dir / "log").unlink()
        return result

    def test_a_plot_that_cannot_grow_keeps_the_old_one(self):
        with self.keeping("old.svg"):
            result = self.watch("--plot", "old.svg")
            self.assertEqual(result.status, 7)
            self.assertIn("old.svg: cannot write", result.err)

    def test_a_log_that_cannot_grow_does_not_lose_the_commands_status(self):
        result = self.watch()
        self.assertEqual(result.status, 7)
        self.assertIn("log: cannot write", result.err)


class CtrlC(EveryCommand):
    def open_once_read(self, path: Path, process: subprocess.Popen) -> int:
        deadline = time.monotonic() + HANG_SECONDS
        while process.poll() is None and time.monotonic() < deadline:
            try:
                return os.open(path, os.O_WRONLY | os.O_NONBLOCK)
            except OSError as error:
                if error.errno != errno.ENXIO:
                    raise
                time.sleep(0.002)
        self.fail(f"the program did not open {path.name}")

    def interrupt(self, line: str, *held_back: str) -> None:
        """Sends SIGINT while the program waits for the rest of each of these named pipes."""
        for name in held_back:
            (self.inputs / name).unlink(missing_ok=True)
            os.mkfifo(self.inputs / name)

        args = (*self.arguments(line), "--quiet", "-o", "old")
        with self.keeping("old"), self.start(*args, preexec_fn=accept_ctrl_c) as process:
            try:
                for name in held_back:
                    pipe = self.open_once_read(self.inputs / name, process)
                    self.addCleanup(os.close, pipe)
                    os.write(pipe, b"{")
                process.send_signal(signal.SIGINT)
                self.assertEqual(self.finish(process), Result(-signal.SIGINT, b"", ""))
            finally:
                process.kill()

    def test_while_the_last_input_is_awaited(self):
        for line in WRITERS:
            with self.subTest(line):
                self.interrupt(line.rpartition(" ")[0] + " slow", "slow")

    def test_while_two_threads_wait(self):
        commands = ("memory", "segments", "folded", "stats", "leaks", "report", "check --no-oom")
        for command in commands:
            with self.subTest(command):
                self.interrupt(f"{command} -j2 snapshot slow slower", "slow", "slower")

    def test_while_a_baseline_is_awaited(self):
        for command in ("report", "check --max-growth=0"):
            with self.subTest(command):
                self.interrupt(f"{command} trace --baseline slow", "slow")
