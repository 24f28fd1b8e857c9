"""Every command of each fuzz target survives the seeds, and the inputs that once broke it."""

from __future__ import annotations

import os
import subprocess
import tempfile
import unittest
from pathlib import Path

from seeds import write_corpus
from support import HANG_SECONDS

REPLAY = Path(os.environ["MEMVIZ_BUILD_DIR"]).resolve() / "tests" / "fuzz_replay"
REGRESSIONS = Path(__file__).parent / "regressions"


class Replay(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        directory = tempfile.TemporaryDirectory()
        cls.addClassCleanup(directory.cleanup)
        cls.corpus = Path(directory.name)
        write_corpus(cls.corpus)

    def statuses(self, target: str, path: Path) -> str:
        """A character for each command: its exit status, or "-" if it did not run."""
        done = subprocess.run(
            [REPLAY, target],
            input=path.read_bytes(),
            stdout=subprocess.DEVNULL,
            stderr=subprocess.PIPE,
            cwd=self.corpus,
            timeout=HANG_SECONDS,
        )
        messages = done.stderr.decode(errors="replace")
        self.assertEqual(done.returncode, 0, f"{path.name}: {messages}")
        return messages.splitlines()[-1]

    def test_the_seeds_take_each_command_to_its_end(self):
        for directory in filter(Path.is_dir, self.corpus.iterdir()):
            with self.subTest(directory.name):
                seeds = sorted(directory.iterdir())
                seeds = seeds[:: 1 + len(seeds) // 20]
                by_command = zip(*(self.statuses(directory.name, seed) for seed in seeds))
                stuck = [n for n, each in enumerate(by_command) if not {"0", "1"} & set(each)]
                self.assertEqual(stuck, [])

    def test_regressions(self):
        paths = sorted(REGRESSIONS.glob("*/*"))
        self.assertTrue(paths)
        for path in paths:
            with self.subTest(path.name):
                self.assertRegex(self.statuses(path.parent.name, path), r"^[012]+$")
