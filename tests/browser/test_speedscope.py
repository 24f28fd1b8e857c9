"""The speedscope export, opened in speedscope's own page."""

from __future__ import annotations

import base64
import json
import os
import subprocess
import unittest

from page import TESTDATA, PageTest

SPEEDSCOPE = TESTDATA.parent / "node_modules/speedscope/dist/release/index.html"

# The rows of the sandwich view: total, self and name, without percentages.
ROWS = """[...document.querySelectorAll("tr:not([title])")]
  .map((row) => [...row.cells].map((cell) => cell.textContent.replace(/ *\\(.*%\\)$/, "")))
  .filter((cells) => cells.length === 3 && /^\\d/.test(cells[0]))"""


def block(size: int, *innermost_first: tuple[str, int, str]) -> dict[str, object]:
    frames = [dict(zip(("filename", "line", "name"), place)) for place in innermost_first]
    return {"size": size, "state": "active_allocated", "frames": frames}


MAIN, ODD = ("/work/train.py", 3, "<module>"), 'größe<b>"\\'
BLOCKS = [
    block(1024, ("/work/data.py", 40, "load"), MAIN),
    block(2048, ("/work/data.py", 40, "load"), MAIN),
    block(4096, ("/work/model.py", 7, ODD), MAIN),
    block(1024, MAIN),
]
SNAPSHOT = {"segments": [{"address": 0, "stream": 0, "total_size": 8192, "blocks": BLOCKS}]}


@unittest.skipIf(
    os.environ.get("TEST_BROWSER") == "firefox",
    "speedscope needs WebGL, which headless Firefox lacks without a driver",
)
class SpeedscopeTest(PageTest):
    def setUp(self):
        if not SPEEDSCOPE.exists():
            raise RuntimeError("speedscope is not installed; run npm ci --ignore-scripts")
        super().setUp()

    def tearDown(self):
        """speedscope logs as it works, and loads files of its own."""
        self.browser.open("about:blank")
        self.browser.console_messages()
        remote = [url for url in self.browser.requested_urls() or [] if url.startswith("http")]
        self.assertEqual(remote, [])

    def load(self, snapshot: bytes, *options: str) -> None:
        """Hands the export over as speedscope's own command does."""
        command = [os.environ["MEMVIZ"], "memory", "--format", "speedscope", *options]
        export = subprocess.run(command, input=snapshot, capture_output=True, check=True).stdout
        script = self.directory / "profile.js"
        encoded = base64.b64encode(export).decode()
        script.write_text(f'speedscope.loadFileFromBase64("export.json", "{encoded}")')
        self.open(SPEEDSCOPE, f"#localProfilePath={script}&view=sandwich")
        self.wait_until(f"{ROWS}.length || /went wrong/.test(document.body.innerText)")

    def rows(self) -> dict[str, tuple[str, str]]:
        return {name: (total, own) for total, own, name in self.value(ROWS)}

    def test_each_function_has_its_bytes_and_in_the_second_profile_its_blocks(self):
        self.load(json.dumps(SNAPSHOT).encode())
        expected = {
            ODD: ("4.00 KB", "4.00 KB"),
            "load": ("3.00 KB", "3.00 KB"),
            "<module>": ("8.00 KB", "1.00 KB"),
            "active_allocated": ("8.00 KB", "0 B"),
            "stream_0": ("8.00 KB", "0 B"),
        }
        self.assertEqual(self.rows(), expected)

        self.browser.press("n")
        self.wait_until("document.body.innerText.includes('blocks (2/2)')")
        self.browser.press("3")
        self.wait_until(f"{ROWS}.length")
        totals = {name: total for name, (total, _) in self.rows().items()}
        self.assertEqual([totals[name] for name in (ODD, "load", "<module>")], ["1", "2", "4"])
