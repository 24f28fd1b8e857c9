"""pip, building memviz from the checkout."""

import os

from programs import ROOT, OutsideCheckout, run, succeed


class PipBuild(OutsideCheckout):
    def command(self) -> list[object]:
        """It asks no index, and does not optimise, which would take several times as long."""
        return [
            *(ROOT / "scripts/wheel-python", "-m", "pip", "wheel", ROOT, "--wheel-dir", self.dir),
            *("--no-index", "--no-build-isolation", "--config-settings=cmake.build-type=None"),
        ]

    def test_it_installs_the_program_without_the_library(self):
        succeed(*self.command())
        (wheel,) = self.dir.glob("memviz-*.whl")
        self.assertEqual(list(self.check_wheel(wheel).rglob("libmemviz*")), [])

    def test_one_message_names_all_missing_libraries(self):
        hidden = {"PKG_CONFIG_LIBDIR": str(self.dir), "PKG_CONFIG_PATH": ""}
        done = run(*self.command(), env={**os.environ, **hidden})
        self.assertNotEqual(done.returncode, 0)
        self.assertIn(
            "sudo apt-get install libcjson-dev libxxhash-dev libutf8proc-dev libmsgpack-dev\n",
            done.stderr,
        )
