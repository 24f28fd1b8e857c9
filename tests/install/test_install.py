"""cmake --install, and the man page."""

import tempfile
import unittest
from pathlib import Path
from xml.etree import ElementTree

from programs import ROOT, find_program, path_from_environment, run

INSTALLED = {
    "share/man/man1/memviz.1": "man/memviz.1",
    "share/bash-completion/completions/memviz": "completions/memviz.bash",
    "share/zsh/site-functions/_memviz": "completions/_memviz",
    "share/fish/vendor_completions.d/memviz.fish": "completions/memviz.fish",
}


class InstallTest(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        directory = tempfile.TemporaryDirectory()
        cls.addClassCleanup(directory.cleanup)
        cls.prefix = Path(directory.name)
        build = path_from_environment("MEMVIZ_BUILD_DIR")
        result = run(find_program("cmake"), "--install", build, "--prefix", cls.prefix)
        if result.returncode:
            raise RuntimeError(result.stderr)

    def test_man_page_and_completions_are_in_place(self):
        for installed, source in INSTALLED.items():
            with self.subTest(installed):
                self.assertEqual((self.prefix / installed).read_text(), (ROOT / source).read_text())

    def test_installed_program_draws_a_snapshot(self):
        snapshot = ROOT / "testdata/training.pickle"
        result = run(self.prefix / "bin/memviz", "memory", snapshot, cwd=self.prefix)
        self.assertEqual(result.returncode, 0, result.stderr)

        svg = ElementTree.fromstring(result.stdout)
        tooltips = [title.text for title in svg.iterfind("*[@id='frames']/*/{*}title")]
        self.assertTrue(any(tooltip.startswith("train.py:") for tooltip in tooltips), tooltips)


class ManPageTest(unittest.TestCase):
    def test_lint_is_clean(self):
        result = run(find_program("mandoc"), "-Tlint", ROOT / "man/memviz.1")
        self.assertEqual((result.returncode, result.stdout, result.stderr), (0, "", ""))
