"""A compressed file is unpacked by a second thread, and a pipe is not. Both give the same."""

from __future__ import annotations

import gzip
import json

from support import HAVE_ZSTD, TESTDATA, CliTest
from writers import gzipped, in_members, zstd

TEXT = gzip.decompress((TESTDATA / "two-devices.json.gz").read_bytes())


class ReadAhead(CliTest):
    def both_ways(self, content: bytes, *options: str) -> int:
        from_file = self.memviz("trace", self.write("file", content), *options)
        from_pipe = self.memviz("trace", *options, stdin=content)
        self.assertEqual((from_file.status, from_file.data), (from_pipe.status, from_pipe.data))
        self.assertEqual(from_file.err.replace("file:", "standard input:", 1), from_pipe.err)
        return from_file.status

    def test_whole_files(self):
        self.assertGreater(len(TEXT), 3 << 19, "it must go round the thread's buffers")
        contents = [gzipped(TEXT), gzipped(gzipped(TEXT)), in_members(gzipped, TEXT)]
        for content in contents + ([zstd(TEXT)] if HAVE_ZSTD else []):
            self.assertEqual(self.both_ways(content), 0)

    def test_a_failure_of_the_thread_reaches_the_reader(self):
        whole = gzipped(TEXT)
        wrong_checksum = whole[:-8] + bytes(4) + whole[-4:]
        for content in (whole[: len(whole) // 2], whole[:-1], wrong_checksum):
            self.assertEqual(self.both_ways(content), 2)
        self.assertEqual(self.both_ways(whole, "--max-input", "1MiB"), 2)

    def test_a_reader_that_gives_up_early_stops_the_thread(self):
        damaged = json.dumps({"segments": [7], "rest": json.loads(TEXT)}).encode()
        self.assertEqual(self.both_ways(gzipped(damaged)), 2)
