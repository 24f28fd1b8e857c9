"""Whichever allocation fails, a command gives its whole result, or says so and leaves no file.

It tries a spread of each command's allocations. EVERY_ALLOCATION=1 tries them all.
"""

from __future__ import annotations

import os
import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from support import HANG_SECONDS, HAVE_ZSTD, CliTest, environment
from writers import gzipped

sys.path.append(str(Path(__file__).parents[1] / "fuzz"))
from seeds import make_seeds

STARVED = Path(os.environ["MEMVIZ_BUILD_DIR"]).resolve() / "tests" / "memviz_starved"
TRIES = sys.maxsize if os.environ.get("EVERY_ALLOCATION") else 30

# Only the slow unwinder sees through the C library, to the function that a suppression names.
SUPPRESSIONS = Path(__file__).with_name("libc_leaks.supp").resolve()
LSAN_OPTIONS = f"suppressions='{SUPPRESSIONS}':print_suppressions=0:fast_unwind_on_malloc=0"

COMMANDS = [
    "memory pickle --at peak --frames user --group-by category",
    "segments json.gz --format tree --rules rules",
    "folded msgpack --focus train",
    "memory html --format pprof",
    "memory pickle json.gz --format speedscope -j 1",
    "render folded",
    "diff pickle msgpack -j 1",
    "diff pickle json.gz --at peak --format json -j 1",
    "compare pickle msgpack -j 1",
    "stats pickle --map",
    "stats job -j 1",
    "top tracemalloc --format csv",
    "timeline pickle",
    "trace trace",
    "allocations pickle --pins --format csv",
    "allocations msgpack --all --format json",
    "oom msgpack job -j 1",
    "whatif msgpack -j 1 --batch 2:1 --ignore adam",
    "report msgpack --format text -j 1",
    "oom log log.utf16 --format json",
    "leaks job --format markdown -j 1",
    "report job --baseline pickle -j 1",
    "report trace --format markdown -j 1",
    "check job --no-leaks --max-peak 1 --baseline stats --max-growth 0 --format junit -j 1",
    "profile trace",
    "convert pickle",
    "convert pickle --redact",
    "convert json.gz --format msgpack",
]


class NoMemory(CliTest):
    def setUp(self):
        super().setUp()
        seeds = make_seeds()
        for name in ("pickle", "html", "folded"):
            self.write(name, seeds[name][0])
        self.write("json.gz", gzipped(seeds["json"][2]))
        self.write("msgpack", seeds["msgpack"][3])
        self.write("trace", seeds["trace"][1])
        self.write("tracemalloc", seeds["pickle"][-2])
        self.write("log", seeds["log"][0])
        self.write("log.utf16", seeds["log"][-1])
        self.write("rules", seeds["settings"][0])
        self.write("stats", seeds["settings"][2])
        (self.dir / "job").mkdir()
        for step in range(3):
            self.write(f"job/step{step}.pickle", seeds["pickle"][0])

    def starve(self, command: str, failing: str, name: str) -> tuple[int, str, dict[str, bytes]]:
        """The status, the messages, and the files that it left."""
        place = self.dir / f"out-{failing}"
        place.mkdir(exist_ok=True)
        done = subprocess.run(
            [STARVED, *command.split(), "-o", place / name],
            cwd=self.dir,
            env=environment(FAIL_ALLOCATION=failing, LSAN_OPTIONS=LSAN_OPTIONS),
            capture_output=True,
            text=True,
            timeout=HANG_SECONDS,
        )
        files = {path.name: path.read_bytes() for path in place.iterdir()}
        for left in files:
            (place / left).unlink()
        return done.returncode, done.stderr, files

    def check(self, command: str, name: str = "result"):
        status, messages, files = self.starve(command, "0", name)
        self.assertEqual((status < 2, list(files)), (True, [name]), messages)
        count = int(re.search(r"allocations: (\d+)", messages)[1])

        numbers = range(1, count + 1, 1 + count // TRIES)
        settings = [f"{number}{ending}" for number in numbers for ending in ("", "+")]
        with ThreadPoolExecutor(os.cpu_count()) as pool:
            results = list(pool.map(lambda each: self.starve(command, each, name), settings))

        for setting, (got, said, left) in zip(settings, results):
            if (got, left) != (status, files):
                self.assertEqual((got, list(left)), (2, []), f"{setting}: {said}")
                self.assertRegex(said, r"out of memory|Cannot allocate memory", setting)
        self.assertIn(2, [got for got, _, _ in results])

    def test_commands(self):
        for command in COMMANDS:
            with self.subTest(command):
                self.check(command)

    def test_compression(self):
        for name in ("result.gz", "result.zst")[: 1 + HAVE_ZSTD]:
            with self.subTest(name):
                self.check("convert pickle", name)
