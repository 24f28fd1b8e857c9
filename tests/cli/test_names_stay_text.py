"""No name from a snapshot, and no file's name, becomes syntax in any format of any command."""

from __future__ import annotations

import csv
import gzip
import io
import json
import re
import shutil
import subprocess
from collections.abc import Iterator
from pathlib import Path
from urllib.parse import unquote
from xml.etree import ElementTree

from support import CliTest, Record, block, frame, in_parallel, segment, snapshot
from test_overview import Page, text_of
from writers import libtorch_pickle

MIB = 1 << 20
STEPS = 5

# Whatever element, attribute or command a name might turn into is called "planted".
MARKUP = [
    "</script></style></title><planted>",
    "<!--<script> ]]> <![CDATA[<?planted",
    "\"' planted=1><svg onload=planted()>",
    "&lt &#60 &planted",
]
MARKDOWN = [
    "**planted** _planted_ ~~planted~~",
    "[planted](x) ![planted](x) <planted>",
    "https://planted.invalid www.planted.invalid",
    "a | planted \\| b",
    "`planted` ``a`` `",
    "# planted",
    "1. planted",
]
FORMULAS = ["=planted()", "+planted()", "-planted()", "@planted()", 'a",=planted(),"b']
VERBATIM = [*MARKUP, *MARKDOWN, *FORMULAS, "planted %0A b,c=d"]
WORKFLOW_COMMAND = "::planted::a"  # Tables may shorten it, as they do a C++ name.
UNPRINTABLE = [
    "\x1b[31m\x1b]0;planted\x07\x9b2J\x7f\x08",
    "a\n::planted::\r\n\n# planted\n=planted",
    "\t=planted()",
    "\x01a\x02 \x02<planted>\x01 \x03\x04\x1e\x1f",
    "\udcff\udcc0\udcbcplanted\udced\udca0\udc80 \ufffe \udce2",
]
NAMES = [*VERBATIM, WORKFLOW_COMMAND, *UNPRINTABLE]

CONTROL = re.compile(r"[\x00-\x09\x0b-\x1f\x7f-\x9f]")
MARKDOWN_NODES = {"document", "heading", "paragraph", "text", "softbreak", "code", "strong"}
MARKDOWN_NODES |= {"list", "item", "table", "table_header", "table_row", "table_cell"}
LIMITS = ["--max-peak=1", "--max-reserved=1", "--max-growth=0%", "--no-oom", "--no-leaks"]


def hostile_job(names: list[str], scale: int = 1) -> bytes:
    """Each name leaks in every step, the first one most. Then the first one runs out of memory."""
    segments, log, marks = [], [], []

    def record(action: str, **fields: object) -> None:
        log.append({"action": action, "stream": 0, "time_us": 1000 * len(log), **fields})

    def mark(name: str, stage: str) -> None:
        marks.append({"name": name, "stage": stage, "device": 0, "time_us": 1000 * len(log)})

    def block_of(name: str) -> Record:
        library = frame("/lib/python3.10/site-packages/torch/nn.py", 2, name)
        size = (6 if name == names[0] else 4) * scale * MIB
        return block(size, frame(f"{name}.py", 1, name), library, frame("ops.cpp", 3, name))

    for step in range(STEPS):
        mark(f"ProfilerStep#{step}", "START")
        for name in names:
            item, address = block_of(name), (len(segments) + 1) << 30
            notes = {"user_metadata": name, "compile_context": name, "frames": item["frames"]}
            segments.append(segment(item, address=address))
            mark(name, "START")
            for action in ("segment_alloc", "alloc"):
                record(action, addr=address, size=item["size"], **notes)
            mark(name, "END")
        mark(f"ProfilerStep#{step}", "END")
    record("oom", size=1 << 30, device_free=0, frames=block_of(names[0])["frames"])

    settings = {"PYTORCH_CUDA_ALLOC_CONF": names[0], **{name: name for name in names}}
    extras = {"external_annotations": marks, "allocator_settings": settings}
    return libtorch_pickle(snapshot(*segments, device_traces=[log], **extras))


def write_job(directory: Path, names: list[str], scale: int = 1, suffix: str = "") -> str:
    """The file is named after the first name, whose slashes make directories."""
    name = re.sub("/+", "/", names[0]) + suffix + ".pickle"
    (directory / name).parent.mkdir(parents=True, exist_ok=True)
    (directory / name).write_bytes(hostile_job(names, scale))
    return f"./{name}" if name.startswith("-") else name


def strings_in(value: object) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, (list, dict)):
        for item in value.items() if isinstance(value, dict) else value:
            yield from strings_in(list(item) if isinstance(item, tuple) else item)


class NamesStayText(CliTest):
    """Each `read_FORMAT` method checks a document, and returns the text that a reader sees."""

    def read_text(self, data: bytes) -> str:
        text = data.decode()
        self.assertEqual(CONTROL.findall(text), [])
        self.assertEqual(re.findall(r"(?m)^(?:::planted::|# planted)$", text), [])
        return text

    read_tree = read_text

    def read_folded(self, data: bytes) -> str:
        for line in self.read_text(data).splitlines():
            self.assertRegex(line, r" \d+\Z")
        return data.decode()

    def read_json(self, data: bytes) -> str:
        self.assertEqual(re.findall(rb"[\x00-\x09\x0b-\x1f]", data), [])
        return "\n".join(strings_in(json.loads(data.decode())))

    read_speedscope = read_json

    def read_pprof(self, data: bytes) -> str:
        return gzip.decompress(data).decode(errors="replace")

    def read_csv(self, data: bytes) -> str:
        rows = list(csv.reader(io.StringIO(self.read_text(data)), strict=True))
        self.assertEqual({len(row) for row in rows}, {len(rows[0])})
        cells = [cell for row in rows for cell in row]
        self.assertEqual([cell for cell in cells if re.match(r"\s*[-+=@][^\d]", cell)], [])
        return "\n".join(cells)

    def read_github(self, data: bytes) -> str:
        for line in self.read_text(data).splitlines():
            if line.lstrip().startswith("::"):
                self.assertRegex(line, r"\A::(error|warning|notice) (\w+=[^:,]*,?)+::")
                self.assertNotRegex(line, "%(?!25|0A|0D|3A|2C)")
        return unquote(data.decode())

    def read_elements(self, root: ElementTree.Element) -> str:
        texts = []
        for element in root.iter():
            self.assertNotRegex(" ".join([element.tag, *element.attrib]), r"planted|\bon")
            if element.get("type") == "application/json":
                self.assertNotIn("<", element.text)
                texts += strings_in(json.loads(element.text))
            elif element.tag.rpartition("}")[2] in ("script", "style"):
                self.assertNotIn("planted", element.text)
            else:
                texts += [element.text or "", element.tail or "", *element.attrib.values()]
        return "\n".join(texts)

    def read_svg(self, data: bytes) -> str:
        return self.read_elements(ElementTree.fromstring(self.read_text(data)))

    read_junit = read_svg

    def read_html(self, data: bytes) -> str:
        return self.read_elements(Page(self.read_text(data)).root)

    def read_markdown(self, data: bytes) -> str:
        self.assertTrue(shutil.which("cmark-gfm"), "on Debian: apt-get install cmark-gfm")
        command = ["cmark-gfm", "-t", "xml", "-e", "table", "-e", "autolink", "-e", "strikethrough"]
        source = self.read_text(data).replace("\ufffe", "")  # Markdown may hold it, but XML not.
        done = subprocess.run(command, input=source.encode(), capture_output=True, check=True)
        root = ElementTree.fromstring(done.stdout)
        for node in root.iter():
            node.tag = node.tag.rpartition("}")[2]
            self.assertIn(node.tag, MARKDOWN_NODES, text_of(node).strip())
            if node.tag == "strong":
                self.assertNotIn("planted", text_of(node))

        # The parser drops the cells of a row that has too many, so count them in the source.
        tables = re.findall(r"(?m)(?:^\|.*\n)+", source)
        self.assertEqual(len(tables), len(root.findall(".//table")))
        for table in tables:
            self.assertEqual(len({row.count(" | ") for row in table.splitlines()[2:]}), 1, table)
        return "".join(node.text or "" for node in root.iter() if node.tag in ("text", "code"))

    def formats_of(self, command: str) -> list[str]:
        return re.search(r"--format (\S+)", self.output(command, "--help"))[1].split("|")

    def texts(self, *command_lines: list[str], status: int = 0) -> dict[tuple[str, str], str]:
        """Reads each command line's output in every format that the command has."""
        runs = [(args, form) for args in command_lines for form in self.formats_of(args[0])]
        results = in_parallel(lambda run: self.memviz(*run[0], "--format", run[1]), runs)
        texts = {}
        for (args, form), result in zip(runs, results):
            with self.subTest(args[0], format=form, args=ascii(args[1:])):
                self.assertEqual(result.status, status or int(args[0] == "check"), result.err)
                self.read_text(result.err.encode())
                texts[args[0], form] = getattr(self, f"read_{form}")(result.data)
        return texts

    def test_every_command_and_format(self):
        new, old = write_job(self.dir, NAMES, 2), write_job(self.dir, NAMES[::-1])
        folded = self.write("stacks", self.output("folded", new))
        alone = ("memory", "segments", "folded", "stats", "timeline", "trace")
        lines = [[command, new] for command in alone]
        lines += [[command, new, "-n", "99"] for command in ("top", "oom", "leaks", "allocations")]
        lines += [["diff", old, new], ["compare", old, new], ["render", folded]]
        lines += [["report", new, "--baseline", old], ["check", new, "--baseline", old, *LIMITS]]
        commands = re.findall(r"(?m)^  ([a-z]+)  +[A-Z]", self.output("--help"))
        # convert keeps names as they are, and whatif shows none. The next three take no snapshot,
        # and test_browse.py has the last, which needs a terminal.
        others = ["convert", "whatif", "profile", "watch", "record", "browse"]
        self.assertCountEqual([line[0] for line in lines] + others, commands)

        for (command, form), text in self.texts(*lines).items():
            with self.subTest(command, format=form):
                self.assertIn("planted", text)
                if command in ("top", "leaks") and form != "text":
                    self.assertEqual([name for name in VERBATIM if name not in text], [])

    def test_other_tables(self):
        name = write_job(self.dir, NAMES)
        lines = [["top", name, "-n", "99", "--by", key] for key in ("file", "function")]
        lines += [["top", name, "--churn", "--full-paths"], ["leaks", name, "--older-than", "1ms"]]
        for key, text in self.texts(*lines).items():
            self.assertIn("planted", text, key)

    def test_each_name_as_the_culprit_and_the_file(self):
        for name in NAMES:
            new, old = write_job(self.dir, [name], 2), write_job(self.dir, [name], 1, "-old")
            texts = self.texts(
                ["report", new, old, "--baseline", old],
                ["check", new, "--baseline", old, *LIMITS],
            )
            if name in VERBATIM:
                missing = [key for key, text in texts.items() if f":1:{name}" not in text]
                self.assertEqual([key for key in missing if key[1] != "text"], [], name)

    def test_many_files(self):
        files = [write_job(self.dir, [name]) for name in NAMES]
        lines = [[command, *files] for command in ("memory", "stats", "leaks", "report")]
        lines += [["leaks", "--series", *files], ["check", *files, "--no-oom"]]
        for key, text in self.texts(*lines).items():
            self.assertIn("planted", text, key)

    def test_unreadable_files(self):
        for name in NAMES:
            (self.dir / write_job(self.dir, [name])).write_bytes(b"")
        self.write("whole.pickle", hostile_job(["plain"]))
        lines = [["stats", "."], ["leaks", "."], ["report", "."], ["check", ".", "--no-oom"]]
        self.assertIn("planted", self.texts(*lines, status=2)["report", "html"])

    def test_titles(self):
        name = write_job(self.dir, ["plain"])
        for title in NAMES:
            text = self.texts(["report", name, f"--title={title}"])
            if title in VERBATIM:
                self.assertEqual([key for key in text if title not in text[key]], [], title)

    def test_a_mail_address_is_no_link(self):
        name = write_job(self.dir, ["<a> someone@planted.invalid"])
        markdown = self.output("top", name, "--format", "markdown")
        self.assertIn("planted", self.read_markdown(markdown.encode()))

    def test_no_line_of_text_starts_a_workflow_command(self):
        name = write_job(self.dir, [WORKFLOW_COMMAND])
        lines = [[command, name] for command in ("memory", "stats", "top", "oom", "leaks")]
        lines += [["timeline", name], ["trace", name], ["check", name, "--no-oom", "--no-leaks"]]
        for (command, form), text in self.texts(*lines).items():
            if form in ("text", "tree", "github"):
                with self.subTest(command, format=form):
                    self.assertEqual(re.findall(r"(?m)^ *::planted.*", text), [])
