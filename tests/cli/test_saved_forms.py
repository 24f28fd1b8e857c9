"""However a text file was saved, it gives the clean file's result or a message with the cause."""

from __future__ import annotations

import json
import re
from collections.abc import Callable

import traces
from support import CliTest, Picture, Result, block, frame, segment, snapshot

GB = 1_000_000_000
FRAMES = (frame("/home/zoé/train.py", 40, "main"), frame("/home/zoé/model.py", 12, "größe"))
ALLOCATION = {"action": "alloc", "addr": 4096, "size": GB, "frames": FRAMES[::-1]}
SNAPSHOT = snapshot(segment(block(GB, *FRAMES)), device_traces=[[ALLOCATION]])
LFS_POINTER = "version https://git-lfs.github.com/spec/v1\noid sha256:4d7a\nsize 12345\n"

TEXT_FORMS: dict[str, Callable[[str], str]] = {
    "CRLF": lambda text: text.replace("\n", "\r\n"),
    "CR": lambda text: text.replace("\n", "\r"),
    "byte order mark": lambda text: "\ufeff" + text,
    "two byte order marks": lambda text: "\ufeff\ufeff" + text,
    "no last line end": str.rstrip,
    "blank lines": lambda text: "\n" + text.replace("\n", "\n\n"),
    "space around lines": lambda text: text.replace("\n", " \t\n  "),
    "tabs": lambda text: re.sub(r"  | (?=\d+\n)", "\t", text),
}


def pretty(value: object, **options) -> str:
    return json.dumps(value, indent=2, ensure_ascii=False, **options) + "\n"


class AnyText:
    """For a CliTest whose `command` reads `text` from the file that is named next."""

    command: tuple[str, ...]
    text: str

    def read(self, data: bytes | str) -> Result:
        self.write("run", pretty(SNAPSHOT))
        return self.memviz(*self.command, self.write("saved", data), "--quiet")

    def edited(self, old: str, new: str) -> str:
        self.assertIn(old, self.text)
        return self.text.replace(old, new, 1)

    def assert_same(self, data: bytes | str) -> None:
        self.assertEqual(self.read(data), self.read(self.text))

    def refusal(self, data: bytes | str) -> str:
        result = self.read(data)
        self.assertEqual(result.status, 2, result.out)
        self.assertRegex(result.err, r"\Amemviz: saved: [^\n]+; ")
        return result.err.partition("\n")[0]

    def assert_same_or_named(self, data: bytes | str, cause: str) -> None:
        if self.read(data) != self.read(self.text):
            self.assertRegex(self.refusal(data), cause)

    def test_line_ends_and_space(self):
        for name, form in TEXT_FORMS.items():
            with self.subTest(name):
                self.assert_same(form(self.text))

    def test_utf16_as_powershell_redirects_it(self):
        for encoding in ("utf-16", "utf-16-le", "utf-16-be", "utf-32"):
            with self.subTest(encoding):
                data = self.text.replace("\n", "\r\n").encode(encoding)
                self.assertRegex(self.refusal(data), "UTF-16.*save it as UTF-8")

    def test_an_empty_file(self):
        self.assertIn("empty", self.refusal(""))

    def test_a_git_lfs_pointer(self):
        self.assertIn("git lfs pull", self.refusal(LFS_POINTER))


class AnyJson(AnyText):
    def test_as_other_tools_write_it(self):
        value = json.loads(self.text)
        forms = {
            "one line, in ASCII": json.dumps(value, separators=(",", ":")),
            "sorted keys": pretty(value, sort_keys=True),
            "escaped slashes": self.text.replace("/", "\\/"),
            "whole numbers as reals": pretty(json.loads(self.text, parse_int=float)),
        }
        for name, text in forms.items():
            with self.subTest(name):
                self.assert_same(text)

    def test_what_only_looks_like_json_is_refused_with_its_place(self):
        forms = {
            "line comment": self.edited(",\n", ", // why\n"),
            "block comment": self.edited("{", "{ /* why */"),
            "trailing comma": self.text.rstrip("}\n") + ",\n}\n",
            "missing comma": self.edited(",\n", "\n"),
            "smart quotes": re.sub(r'"([^"]*)"', r"“\1”", self.text),
            "no-break spaces": self.text.replace("  ", "\xa0\xa0"),
            "bare keys": re.sub(r'"(\w+)":', r"\1:", self.text),
            "Python's repr": repr(json.loads(self.text)),
            "merge conflict": self.edited(",\n", ",\n<<<<<<< HEAD\n"),
            "written twice": self.text * 2,
        }
        for name, text in forms.items():
            with self.subTest(name):
                self.assertRegex(
                    self.refusal(text),
                    r"saved: ((line \d+, column|byte) \d+: |.*repr text)[^;]*JSON",
                )

    def test_other_text_around_it_or_instead_of_it(self):
        forms = {
            "comment": "// for CI\n" + self.text,
            "Markdown fence": f"```json\n{self.text}```\n",
            "encoded twice": json.dumps(self.text),
            "YAML": "".join(f"{key}: {value}\n" for key, value in json.loads(self.text).items()),
        }
        for name, text in forms.items():
            with self.subTest(name):
                self.assertIn("JSON", self.refusal(text))


class Snapshot(AnyJson, CliTest):
    command = ("folded", "--at", "peak")
    text = pretty(SNAPSHOT)
    folded = f"stream_0;active_allocated;train.py:40:main;model.py:12:größe {GB}\n"

    def test_the_clean_file(self):
        self.assertEqual(self.read(self.text), Result(0, self.folded.encode(), ""))

    def test_a_character_that_cannot_be_seen_is_named(self):
        self.assertIn("found U+00A0", self.refusal(self.text.replace("  ", "\xa0\xa0")))
        self.assertIn("the invisible character U+200B", self.refusal("\u200b" + self.text))

    def test_latin_1_spoils_only_the_letters(self):
        result = self.read(self.text.encode("latin-1"))
        self.assertEqual(result.out, self.folded.replace("öß", "\ufffd\ufffd"))

    def test_numbers(self):
        self.assert_same(self.text.replace(str(GB), "1e9"))
        message = self.refusal(self.edited(f'"size": {GB}', f'"size": "{GB}"'))
        self.assertRegex(message, r"blocks\[0\]\.size: expected .*, found text")
        for number in ("1_000_000_000", "0x3b9aca00"):
            self.assertIn(f"near '{number}'", self.refusal(self.edited(str(GB), number)))

    def test_a_windows_path_that_is_not_escaped(self):
        self.assertIn("C:\\Users", self.refusal(self.edited("/home/", "C:\\Users\\")))

    def test_a_smart_quote_is_shown(self):
        self.assertIn("“", self.refusal(self.edited('"segments"', "“segments”")))

    def test_repeated_keys(self):
        self.assert_same(self.edited('"size"', '"size": 5, "size"'))
        message = self.refusal(self.edited("{", '{"segments": [],'))
        self.assertIn("segments: this key appears twice", message)


class Trace(AnyJson, CliTest):
    command = ("folded", "--group-by", "device")
    events = (
        traces.python("/home/zoé/model.py(12): größe", 1000, 2000),
        traces.memory(1500, GB, 4096, GB, GB, device=1),
    )
    text = pretty(json.loads(traces.trace(*events)))

    def test_the_clean_file(self):
        folded = f"device_1;stream_0;active_allocated;model.py:12:größe {GB}\n"
        self.assertEqual(self.read(self.text), Result(0, folded.encode(), ""))

    def test_numbers(self):
        self.assert_same(pretty(json.loads(self.text, parse_int=str)))
        self.assert_same(self.edited('"ts": 1500', '"ts": 1.5e3'))
        self.assert_same_or_named(self.text.replace(str(GB), "1e9"), r"\[1\]\.Bytes")

    def test_a_device_that_is_no_number(self):
        text = self.edited('"Device Type": 1', '"Device Type": "cuda"')
        self.assert_same_or_named(text, "Device Type")

    def test_only_the_list_of_events(self):
        self.assert_same_or_named(pretty(self.events), "trace")

    def test_a_trailing_comma_in_an_event_is_shown(self):
        message = self.refusal(self.edited('"args": {}', '"args": {},'))
        self.assertRegex(message, r"traceEvents\[0\].*invalid JSON.*(near|found|comma)")

    def test_repeated_keys(self):
        self.assert_same(self.edited('"Bytes"', '"Bytes": 5, "Bytes"'))
        text = self.edited("{", f'{{"traceEvents": {pretty(self.events)},')
        self.assert_same_or_named(text, "twice")


class Rules(AnyJson, CliTest):
    command = ("folded", "run", "--group-by", "category", "--rules")
    text = pretty({"omit_functions": ["größe"], "categories": {"inputs": ["/train.py"]}})

    def test_the_clean_file(self):
        folded = f"inputs;stream_0;active_allocated;train.py:40:main {GB}\n"
        self.assertEqual(self.read(self.text), Result(0, folded.encode(), ""))

    def test_latin_1(self):
        self.assert_same_or_named(self.text.encode("latin-1"), "UTF-8")

    def test_a_repeated_key_adds_to_the_first(self):
        self.assert_same(self.edited('"categories"', '"omit_functions": ["other"], "categories"'))

    def test_a_string_in_place_of_a_list(self):
        message = self.refusal('{"omit_functions": "größe"}')
        self.assertIn("omit_functions: expected a list of strings", message)


class Budget(AnyJson, CliTest):
    command = ("check", "run", "--format", "json", "--budget")
    text = pretty({"schema": 1, "max_peak": GB, "max_reserved": "0.5GB", "no_oom": True})

    def test_the_clean_file(self):
        result = self.read(self.text)
        checks = json.loads(result.out)["checks"]
        self.assertEqual(result.status, 1)
        self.assertEqual(
            [(check["name"], check["limit"], check["passed"]) for check in checks],
            [("max-peak", GB, True), ("max-reserved", GB // 2, False), ("no-oom", 0, True)],
        )

    def test_ways_to_write_a_size(self):
        for size in ("1e9", "1.0E+9", f'"{GB}"', '"1 gb"', '"1000MB"'):
            with self.subTest(size):
                self.assert_same(self.edited(str(GB), size))

    def test_a_comma_in_a_size_is_never_guessed_at(self):
        for size in ("0,5GB", "500,000kB"):
            self.assertIn("max_reserved", self.refusal(self.edited("0.5GB", size)))

    def test_the_place_of_a_mistake(self):
        """cJSON stops one byte after the start of a bad key, or of a string without an end."""
        places = {
            self.edited(str(GB), "1_000_000_000"): (3, 16),
            self.edited('"0.5GB"', "0.5GB"): (4, 22),
            self.edited("true", "True"): (5, 13),
            '{\n"no_oom": true,\n}\n': (3, 2),
            "{“no_oom”: true}": (1, 2),
            "{'no_oom': true}": (1, 3),
            '{\n// why\n"no_oom": true}': (2, 2),
            '{"no_oom": true} # why': (1, 18),
            '{"no_oom":\u00a0true}': (1, 11),
            '\u200b{"no_oom": true}': (1, 1),
            '{"no_oom": true}\x1a': (1, 17),
            '{"schema": 1\n"no_oom": true}': (2, 1),
            '{"baseline": "größe\\data"}': (1, 20),
            '{"baseline": "a\\': (1, 15),
            '{"no_oom": true\n': (1, 16),
            '{"no_oom": true}\n\n{}': (3, 1),
            '{"no_oom": }': (1, 12),
        }
        for text, (line, column) in places.items():
            for form in (str, *(TEXT_FORMS[name] for name in ("CRLF", "CR", "byte order mark"))):
                with self.subTest(form(text)):
                    expected = f"line {line}, column {column}: invalid JSON; check the commas"
                    self.assertIn(expected, self.refusal(form(text)))

    def test_the_schema_as_a_string(self):
        self.assert_same_or_named(self.edited('"schema": 1', '"schema": "1"'), "schema: .*number")


class Baseline(AnyJson, CliTest):
    command = ("check", "run", "--format", "json", "--max-growth", "50%", "--baseline")

    def setUp(self) -> None:
        super().setUp()
        self.text = self.output("stats", "--format", "json", stdin=pretty(SNAPSHOT))

    def test_the_clean_file(self):
        result = self.read(self.text)
        (check,) = json.loads(result.out)["checks"]
        self.assertEqual((result.status, check["actual"], check["limit"]), (0, GB, GB * 3 // 2))

    def test_latin_1(self):
        self.assert_same(self.text.encode("latin-1"))

    def test_numbers(self):
        self.assert_same(self.text.replace(str(GB), "1e9"))
        message = self.refusal(self.text.replace(str(GB), f'"{GB}"'))
        self.assertIn("peak.allocated: expected a whole number", message)

    def test_a_merge_that_kept_the_old_peak_above_the_new(self):
        text = self.edited('"peak": {', '"peak": {"allocated": 5,')
        self.assert_same_or_named(text, "twice")


class FoldedText(AnyText, CliTest):
    command = ("render",)
    text = "main;größe 1500000\nmain;load data 2500000\n"

    def counts(self, result: Result) -> dict[str, str]:
        return {box.name: box.detail.split()[0] for box in Picture(result.out).boxes}

    def test_the_clean_file(self):
        whole = dict.fromkeys(("all", "main"), "4,000,000")
        expected = {**whole, "größe": "1,500,000", "load data": "2,500,000"}
        self.assertEqual(self.counts(self.read(self.text)), expected)

    def test_latin_1_spoils_only_the_letters(self):
        counts = self.counts(self.read(self.text.encode("latin-1")))
        self.assertEqual((counts["gr\ufffd\ufffde"], counts["all"]), ("1,500,000", "4,000,000"))

    def test_counts_as_reals(self):
        self.assert_same(self.text.replace("\n", ".0\n"))

    def test_a_count_in_another_notation_is_never_misread(self):
        for count in ("2.5e+06", "2,500,000", "2.500.000", "2500000,0", "2500kB"):
            with self.subTest(count):
                result = self.memviz("render", stdin=self.edited("2500000", count))
                self.assert_warned(result, "skipped 1 line", "line 2")
                self.assertEqual(self.counts(result)["all"], "1,500,000")

    def test_headings_are_skipped_with_a_warning(self):
        for heading in ("stack count", "from perf", "```"):
            with self.subTest(heading):
                result = self.memviz("render", stdin=f"{heading}\n{self.text}")
                self.assert_warned(result, "skipped 1 line", "line 1")
                self.assertEqual(self.counts(result)["all"], "4,000,000")

    def test_csv_is_shown_the_right_form(self):
        message = self.refusal(re.sub(r" (?=\d)", ",", self.text))
        self.assertRegex(message, "no line is a stack with a count; a line looks like")
