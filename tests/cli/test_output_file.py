"""-o writes all or nothing."""

from __future__ import annotations

import os
import resource
import stat
import subprocess
import unittest

from support import HANG_SECONDS, MEMVIZ, CliTest, Picture, Result, block, frame, json_of

SNAPSHOT = json_of(block(512, frame("a.py", 1, "f")))
FOLDED = "stream_0;active_allocated;a.py:1:f 512\n"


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
