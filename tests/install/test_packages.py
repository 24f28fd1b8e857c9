"""What scripts/package makes, installed outside the checkout."""

import os
import re
import shlex
import shutil
import tempfile
import unittest
from pathlib import Path

from programs import ROOT, OutsideCheckout, built, path_from_environment, run, succeed
from support import HAVE_NCURSES, HAVE_ZSTD
from tmux import Tmux

C_LIBRARY = re.compile(r"lib(c|m|dl|rt|pthread)\.so")
LIBRARIES = ("libcjson", "libutf8proc")

PACKAGES = tempfile.TemporaryDirectory()


def setUpModule():
    unittest.addModuleCleanup(PACKAGES.cleanup)
    succeed(ROOT / "scripts/package", path_from_environment("MEMVIZ_BUILD_DIR"), PACKAGES.name)


def package(pattern: str) -> Path:
    (path,) = Path(PACKAGES.name).glob(pattern)
    return path


def unpack_archive(prefix: Path) -> Path:
    prefix.mkdir()
    succeed("tar", "-xf", package("memviz-*.tar.gz"), "-C", prefix, "--strip-components", "1")
    return prefix


class Archive(OutsideCheckout):
    def setUp(self):
        super().setUp()
        self.prefix = unpack_archive(self.dir / "any where")

    def test_the_program_needs_no_root(self):
        self.check_main_job(self.prefix / "bin/memviz")

    def test_the_library_needs_only_the_c_library(self):
        (binary,) = self.prefix.glob("lib*/libmemviz.so")
        found = re.findall(r"(\S+) => (.*) \(", succeed("ldd", binary))
        others = [path for name, path in found if not C_LIBRARY.match(name)]
        for library in LIBRARIES:
            self.assertTrue(any(library in path for path in others), found)
        self.assertEqual([path for path in others if not path.startswith(str(self.prefix))], [])

    def test_each_library_has_its_licence_and_a_row_in_the_manual(self):
        text = (self.prefix / "share/doc/memviz/LICENSE-libraries").read_text()
        sources = re.findall(r"^======== ([^/\s]+) ========\n\n.", text, re.MULTILINE)
        names = {re.sub(r"^lib|-\d+$", "", source) for source in sources}
        self.assertIn("GNU LESSER GENERAL PUBLIC LICENSE", text)

        section = (ROOT / "docs/install.md").read_text().split("## Licences")[1].split("\n## ")[0]
        rows = re.findall(r"^\| ([\w-]+)", section.split("|---|---|")[1], re.MULTILINE)
        left_out = {"zstd"} if not HAVE_ZSTD else set()
        left_out |= {"ncurses"} if not HAVE_NCURSES else set()
        self.assertEqual(names, {row.lower() for row in rows} - left_out)


class EmptyRoot(OutsideCheckout):
    """The archive's program, in a root with no libraries, locales, terminfo, /dev or /proc."""

    def setUp(self):
        super().setUp()
        prefix = unpack_archive(self.dir / "unpacked")
        (prefix / "bin/memviz").rename(self.dir / "memviz")
        shutil.rmtree(prefix)

        as_root = [] if os.geteuid() == 0 else ["--map-root-user"]
        self.static = ["unshare", *as_root, f"--root={self.dir}", "/memviz"]

    def check_same_output(self, *args: str) -> str:
        expected = built(*args, cwd=self.dir)
        self.assertEqual(succeed(*self.static, *args), expected)
        return expected

    def test_the_usual_program_cannot_start_there(self):
        shutil.copy(path_from_environment("MEMVIZ"), self.dir / "memviz")
        self.assertEqual(run(*self.static, "--version").returncode, 127)

    def test_it_answers_as_the_usual_program_does(self):
        self.assertIn("leaks.py", self.check_same_output("snapshot"))
        for command in ("stats", "leaks", "whatif", "timeline", "report"):
            with self.subTest(command):
                self.check_same_output(command, "snapshot")

    def test_it_reads_many_files_of_several_encodings(self):
        names = ["a.json.gz", "b.msgpack", *(["c.json.zst"] if HAVE_ZSTD else [])]
        for name in names:
            succeed(*self.static, "convert", "snapshot", "-o", name)
        self.assertIn("b.msgpack", self.check_same_output("stats", *names, "--format", "json"))

    def test_it_reads_text_of_one_byte_a_character(self):
        for encoding, name in (
            ("latin1", "größe"),
            ("CP1252", "€uro"),
            ("KOI8-R", "память"),
            ("SJIS", "記憶"),
            ("EUC-JP", "記憶é"),
            ("GBK", "内存"),
            ("BIG5", "記憶體"),
            ("CP949", "메모리"),
        ):
            with self.subTest(encoding):
                (self.dir / "text").write_bytes(f"main;{name} 1\n".encode(encoding))
                self.assertIn(
                    name, self.check_same_output("render", "--encoding", encoding, "text")
                )

    def test_it_refuses_text_that_it_cannot_convert(self):
        (self.dir / "text").write_bytes(b"main;\x81 1\n")
        for encoding, phrase in (
            ("UTF-8", "this is not UTF-8"),
            ("CP1252", "this is not CP1252"),
            ("SHIFT_JIS", "this is not SHIFT_JIS"),
            ("UTF-7", "iconv -f NAME -t UTF-8"),
        ):
            with self.subTest(encoding):
                done = run(*self.static, "render", "--encoding", encoding, "text")
                self.assertEqual((done.returncode, done.stdout), (2, ""))
                self.assertIn(phrase, done.stderr)

    def browse(self, program: list[str], file: str, *environment: str) -> Tmux:
        command = ["env", *environment, *program, "browse", file]
        terminal = Tmux(f"{shlex.join(command)}; exec cat", self.dir, (80, 24))
        self.addCleanup(terminal.close)
        return terminal

    @unittest.skipUnless(HAVE_NCURSES, "this build has no browse")
    def test_browse_needs_no_locale_or_terminfo(self):
        for environment in (["-i"], ["TERM=xterm-256color", "LC_ALL=ja_JP.eucJP"]):
            with self.subTest(environment):
                terminal = self.browse(self.static, "snapshot", *environment)
                terminal.wait_for("leaks.py", "█", "q quit")

    @unittest.skipUnless(HAVE_NCURSES, "this build has no browse")
    def test_browse_draws_and_takes_any_character_as_the_usual_program_does(self):
        (self.dir / "text").write_text("main;記憶;größe 3\nmain;e\u0301🔥 2\n", encoding="utf-8")
        usual = self.browse([str(path_from_environment("MEMVIZ"))], "text", "TERM=screen-256color")
        static = self.browse(self.static, "text", "-i")
        for terminal in (usual, static):
            terminal.wait_for("記憶", "größe", "🔥", "q quit")
            terminal.enter("/憶")
            terminal.wait(lambda screen: screen.count("憶") > 1, "the search")
        static.wait(lambda _: static.screen(True) == usual.screen(True), usual.screen())

    @unittest.skipUnless(HAVE_NCURSES, "this build has no browse")
    def test_browse_prefers_the_terminfo_of_the_machine(self):
        """It lies where Red Hat keeps it. A vt100 has no colours."""
        directory = self.dir / "usr/share/terminfo"
        directory.mkdir(parents=True)
        succeed("tic", "-o", directory, "-", input=succeed("infocmp", "vt100"))
        for name, has_colour in (("vt100", False), ("unheard-of", True)):
            with self.subTest(name):
                terminal = self.browse(self.static, "snapshot", "-i", f"TERM={name}")
                terminal.wait_for("leaks.py", "q quit")
                self.assertEqual("38;5;" in terminal.screen(with_styles=True), has_colour)


class Wheel(OutsideCheckout):
    def test_pip_installs_and_removes_the_program_of_the_archive(self):
        prefix = self.check_wheel(package("memviz-*.whl"))
        archive = unpack_archive(self.dir / "archive")
        succeed("cmp", prefix / "bin/memviz", archive / "bin/memviz")
        (licences,) = prefix.glob("lib/*/site-packages/memviz-*/licenses/LICENSE-libraries")
        succeed("cmp", licences, archive / "share/doc/memviz/LICENSE-libraries")

        succeed(prefix / "bin/pip", "uninstall", "--yes", "memviz")
        self.assertEqual([path for path in prefix.rglob("*memviz*") if path.is_file()], [])

    def test_pip_takes_it_for_any_python_and_any_c_library(self):
        wheel = package("memviz-*.whl")
        for platform in ("manylinux2014", "musllinux_1_1"):
            with self.subTest(platform):
                succeed(
                    *(ROOT / "scripts/wheel-python", "-m", "pip", "download", "--no-index", wheel),
                    *("--no-deps", "--python-version=3.6", "--dest", self.dir),
                    f"--platform={platform}_{os.uname().machine}",
                )


class Debian(OutsideCheckout):
    def test_it_depends_on_the_libraries_of_debian(self):
        deb = package("memviz_*.deb")
        succeed("dpkg-deb", "--extract", deb, self.dir / "root")

        prefix = self.dir / "root/usr"
        self.check_main_job(prefix / "bin/memviz")
        self.assertTrue((prefix / "share/zsh/vendor-completions/_memviz").exists())
        for library in LIBRARIES:
            self.assertIn(library, succeed("dpkg-deb", "--field", deb, "Depends"))
            self.assertEqual(list(prefix.glob(f"**/{library}*")), [])
