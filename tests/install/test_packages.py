"""What cpack makes, unpacked outside the checkout."""

import os
import re
import shlex
import tempfile
import unittest
from pathlib import Path

from programs import ROOT, path_from_environment, succeed
from support import HAVE_NCURSES
from tmux import Tmux

SNAPSHOT = (ROOT / "testdata/recordings/b_full_leak_expandable.pickle.gz").read_bytes()
NOBODY = 65534
C_LIBRARY = re.compile(r"lib(c|m|dl|rt|pthread)\.so")
LIBRARIES = ("libcjson", "libutf8proc")


class Package(unittest.TestCase):
    def setUp(self):
        directory = tempfile.TemporaryDirectory()
        self.addCleanup(directory.cleanup)
        self.dir = Path(directory.name)
        self.dir.chmod(0o755)

    def make(self, generator: str, pattern: str) -> Path:
        config = path_from_environment("MEMVIZ_BUILD_DIR") / "CPackConfig.cmake"
        succeed("cpack", "--config", config, "-G", generator, "-B", self.dir / "made")
        (package,) = (self.dir / "made").glob(pattern)
        return package

    def check_main_job(self, program: Path):
        (self.dir / "snapshot").write_bytes(SNAPSHOT)
        (self.dir / "snapshot").chmod(0o644)
        options = {"cwd": self.dir, "env": {}, "user": NOBODY if os.geteuid() == 0 else None}
        built = succeed(path_from_environment("MEMVIZ"), "segments", "snapshot", cwd=self.dir)
        self.assertIn("leaks.py", built)
        self.assertEqual(succeed(program, "segments", "snapshot", **options), built)

    def test_archive_needs_only_the_c_library(self):
        succeed("tar", "-xf", self.make("TGZ", "*.tar.gz"), "-C", self.dir)
        (unpacked,) = self.dir.glob("memviz-*")
        prefix = unpacked.rename(self.dir / "any where")
        self.check_main_job(prefix / "bin/memviz")

        for binary in (prefix / "bin/memviz", *prefix.glob("lib*/libmemviz.so")):
            found = re.findall(r"(\S+) => (.*) \(", succeed("ldd", binary))
            others = [path for name, path in found if not C_LIBRARY.match(name)]
            for library in LIBRARIES:
                self.assertTrue(any(library in path for path in others), found)
            self.assertEqual([path for path in others if not path.startswith(str(prefix))], [])
        for library in LIBRARIES:
            self.assertTrue(list(prefix.glob(f"share/doc/memviz/licences/{library}*")), library)
        if HAVE_NCURSES:
            self.check_browse(prefix)

    def check_browse(self, prefix: Path):
        """With its own ncurses, for a terminal that the machine has no entry for."""
        self.assertTrue(list(prefix.glob("lib*/memviz/libncursesw.so*")))
        self.assertTrue(list(prefix.glob("share/doc/memviz/licences/libncursesw*")))
        command = ["env", "-i", "TERM=unheard-of", str(prefix / "bin/memviz"), "browse", "snapshot"]
        terminal = Tmux(f"{shlex.join(command)}; exec cat", self.dir, (80, 24))
        self.addCleanup(terminal.close)
        terminal.wait_for("leaks.py", "█", "q quit")

    def test_debian_package(self):
        package = self.make("DEB", "*.deb")
        succeed("dpkg-deb", "--extract", package, self.dir / "root")

        prefix = self.dir / "root/usr"
        self.check_main_job(prefix / "bin/memviz")
        self.assertTrue((prefix / "share/zsh/vendor-completions/_memviz").exists())
        for library in LIBRARIES:
            self.assertIn(library, succeed("dpkg-deb", "--field", package, "Depends"))
            self.assertEqual(list(prefix.glob(f"**/{library}*")), [])
