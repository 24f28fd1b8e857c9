"""The installed library, used from outside the checkout."""

import json
import os
import re
import shlex
import shutil
import tempfile
import unittest
from pathlib import Path

from programs import ROOT, path_from_environment, succeed

SNAPSHOT = ROOT / "testdata/training.pickle"


class InstalledLibrary(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        directory = tempfile.TemporaryDirectory()
        cls.addClassCleanup(directory.cleanup)
        cls.dir = Path(directory.name)
        build = path_from_environment("MEMVIZ_BUILD_DIR")
        succeed("cmake", "--install", build, "--prefix", cls.dir / "installed")

        cls.prefix = (cls.dir / "installed").rename(cls.dir / "moved")
        cls.example = shutil.copytree(cls.prefix / "share/doc/memviz/examples", cls.dir / "example")
        (cls.library,) = cls.prefix.glob("lib*/**/libmemviz.so")

    def check_example(self, program: Path):
        truth = json.loads(SNAPSHOT.with_suffix(".truth.json").read_text())["devices"]["0"]["end"]
        lines = succeed(program, SNAPSHOT).splitlines()
        self.assertEqual(lines[:2], [f"{name} {truth[name]}" for name in ("allocated", "reserved")])
        self.assertRegex(lines[2], r"^largest [1-9]\d+ \w+\.py:\d+:")

    def test_example_builds_with_pkg_config(self):
        environment = {**os.environ, "PKG_CONFIG_PATH": str(self.library.parent / "pkgconfig")}
        flags = shlex.split(succeed("pkg-config", "--cflags", "--libs", "memviz", env=environment))
        flags.append(f"-Wl,-rpath,{self.library.parent}")
        for compiler, standard in (("cc", "c99"), ("c++", "c++11")):
            with self.subTest(compiler):
                program = self.dir / standard
                source = self.example / "summary.c"
                strictly = ("-Wall", "-Wextra", "-Werror", f"-std={standard}")
                if compiler == "c++":
                    source = self.dir / "header.cpp"
                    source.write_text(
                        "#include <memviz/memviz.h>\nint main() { memviz_error_destroy(nullptr); }"
                    )
                succeed(compiler, *strictly, source, "-o", program, *flags)
        self.check_example(self.dir / "c99")

    def test_example_builds_with_cmake(self):
        build = self.dir / "build"
        succeed("cmake", "-S", self.example, "-B", build, f"-DCMAKE_PREFIX_PATH={self.prefix}")
        succeed("cmake", "--build", build)
        self.check_example(build / "summary")

    def test_it_exports_what_the_header_declares_and_no_more(self):
        header = (self.prefix / "include/memviz/memviz.h").read_text()
        declared = set(re.findall(r"^(?!typedef)\w.*?\b(memviz_\w+)\(", header, re.MULTILINE))
        symbols = succeed("nm", "--dynamic", "--defined-only", self.library)
        self.assertGreater(len(declared), 5)
        self.assertEqual({line.split()[-1] for line in symbols.splitlines()}, declared)
