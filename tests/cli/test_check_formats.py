"""What `check` writes for people, for JUnit readers and for GitHub's runner."""

from __future__ import annotations

import re
from xml.etree import ElementTree

from support import TESTDATA, Record, block, frame, segment, snapshot
from test_many_files import CACHE, MIB, SMALL, WEIGHTS, JobTest, column, dump

MARKUP = '<a href="x">&amp\'</a>]]>'
COMMAND = "100%0A,b::c\r\n::error::d"
LIMITS = ("--max-allocated", "50MiB", "--no-oom")


def held_by(filename: str, function: str) -> Record:
    return snapshot(segment(block(100 * MIB, frame(filename, 7, function))))


def unescaped(text: str, codes: str) -> str:
    return re.sub(f"%({codes})", lambda match: chr(int(match[1], 16)), text)


class FormatTest(JobTest):
    def mixed_job(self) -> None:
        """Under LIMITS: four passes, a breach, a check with no answer and a failed dump."""
        self.save("job/snapshot_0.pickle", SMALL)
        self.save("job/snapshot_1.pickle", dump({WEIGHTS: 20, CACHE: 80}))
        self.save("job/snapshot_2.pickle", dump({WEIGHTS: 4}, history=False))
        self.save("job/snapshot_3.pickle", b"")

    def written(self, form: str, *args: object, status: int) -> str:
        result = self.memviz("check", *args, "--format", form)
        self.assertEqual(result.status, status, result.err)
        return result.out


class Text(FormatTest):
    def test_the_last_line_sums_up(self):
        self.mixed_job()
        for files, status, summary in (
            ("job/snapshot_0.pickle", 0, "Within budget: 2 of 2 checks passed."),
            ("job/snapshot_1.pickle", 1, "Over budget: 1 of 2 checks failed."),
            ("job/snapshot_2.pickle", 2, "Undecided: 1 of 2 checks passed, 1 had no answer."),
            ("job", 2, "1 of 6 checks failed, 1 had no answer; 1 file could not be read."),
        ):
            for form in ("text", "markdown"):
                self.assertIn(
                    summary, self.written(form, files, *LIMITS, status=status).splitlines()[-1]
                )

    def test_many_files_show_the_ten_worst_breaches_or_the_nearest_miss(self):
        for rank in range(14):
            self.save(f"job/snapshot_{rank}.pickle", dump({WEIGHTS: 100 + 2 * rank}))
        text = self.written("text", "job", "--max-peak=1MiB", "--max-reserved=1GiB", status=1)
        rows = re.findall(r"^(FAIL|pass) .* snapshot_(\d+)\.pickle$", text, re.MULTILINE)
        self.assertEqual(
            rows, [*(("FAIL", str(rank)) for rank in range(13, 3, -1)), ("pass", "13")]
        )

    def test_terminal_escapes_in_names_do_not_reach_the_log(self):
        name = self.save("\x1b[2Jrun", held_by("\x1b[31m.py", "f\x07\x1b]0;title"))
        for form in ("text", "markdown", "json", "junit", "github"):
            with self.subTest(form):
                result = self.memviz("check", name, *LIMITS, "--format", form)
                self.assertIn("title", result.out)
                self.assertNotRegex(result.out + result.err, "[\x07\x1b]")

    def test_a_file_name_cannot_start_a_line_of_standard_error(self):
        name = self.save(COMMAND, held_by("a.py", COMMAND))
        lines = self.memviz("check", name, *LIMITS, "-o", "out.xml").err.splitlines()
        self.assertEqual([line[:8] for line in lines], ["memviz: "] * 2)


class Junit(FormatTest):
    def cases(self, *args: object, status: int) -> list[ElementTree.Element]:
        """Every document must parse, count its cases rightly and name each one differently."""
        root = ElementTree.fromstring(self.written("junit", *args, status=status))
        cases = root.findall("testsuite/testcase")
        counts = [len(root.findall(f".//{tag}")) for tag in ("testcase", "failure", "error")]
        for element in (root, *root):
            self.assertEqual([int(element.get(k)) for k in ("tests", "failures", "errors")], counts)
        names = [case.get("name") for case in cases]
        self.assertCountEqual(names, set(names))
        return cases

    def test_breaches_are_failures_and_what_has_no_answer_is_an_error(self):
        self.mixed_job()
        cases = self.cases("job", *LIMITS, status=2)
        problems = [
            (case.get("name"), child.tag)
            for case in cases
            for child in case
            if child.tag in ("failure", "error")
        ]
        expected = [
            ("max-allocated: job/snapshot_1.pickle, device 0", "failure"),
            ("no-oom: job/snapshot_2.pickle, device 0", "error"),
            ("read: job/snapshot_3.pickle", "error"),
        ]
        self.assertEqual((len(cases), problems), (7, expected))
        self.assertIn(CACHE, cases[1][0].get("message"))
        self.assertIn(WEIGHTS, cases[1][0].text)

    def test_names_differ_between_steps_and_between_a_log_and_its_series(self):
        content = (TESTDATA / "recordings/b_full_leak_expandable.pickle.gz").read_bytes()
        for step in range(3):
            self.save(f"job/iteration_{step}/rank0_memory_snapshot.pickle", content)
        self.assertEqual(len(self.cases("job", "--no-leaks", status=1)), 4)

    def test_names_differ_when_a_file_is_given_twice(self):
        name = self.save("job/dump.pickle", SMALL)
        self.assertTrue(self.cases("job", name, "--no-oom", status=0))

    def test_names_differ_when_only_unprintable_characters_do(self):
        for name in ("job/a\x01", "job/a\x02", "job/a\udcfe", "job/a\udcff"):
            self.save(name, SMALL)
        self.assertEqual(len(self.cases("job", "--no-oom", status=0)), 4)

    def test_markup_in_names_stays_text(self):
        name = self.save(MARKUP.replace("/", ""), held_by("é&.py", MARKUP))
        (case,) = self.cases(name, "--max-allocated", 1, status=1)
        self.assertIn(name, case.get("name"))
        (failure,) = case
        for text in (failure.get("message"), failure.text):
            self.assertIn(f"é&.py:7:{MARKUP}", text)

    def test_characters_that_xml_forbids_leave_it_well_formed(self):
        for function in ("a\x00b", "a\x0bb", "a\ufffeb", "a\uffffb", "a\ud800b", "€" * 5000):
            with self.subTest(ascii(function[:3])):
                self.save("run", held_by("train.py", function))
                (case,) = self.cases("run", "--max-allocated", 1, status=1)
                self.assertIn(f"{function[-1]} holds", case[0].get("message"))

    def test_a_job_with_nothing_readable_still_has_a_report(self):
        self.save("job/snapshot_0.pickle", b"")
        self.write("out.xml", "<testsuites/>")
        self.assertEqual(self.memviz("check", "job", "--no-oom", "-o", "out.xml").status, 2)
        self.assertEqual(len(ElementTree.parse(self.dir / "out.xml").findall(".//error")), 1)


class Github(FormatTest):
    def errors(self, *args: object, status: int) -> list[Record]:
        """Reads the commands as the runner does. All but the closing notice are errors."""
        *lines, notice = self.written("github", *args, status=status).splitlines()
        self.assertTrue(notice.startswith("::notice title=memviz::"), notice)
        errors = []
        for line in lines:
            _, head, message = line.split("::", 2)
            self.assertRegex(head, r"\Aerror (\w+=[^:,]+(,|\Z))+\Z")
            pairs = (item.split("=", 1) for item in head[len("error ") :].split(","))
            errors.append({key: unescaped(value, "25|0D|0A|3A|2C") for key, value in pairs})
            errors[-1]["message"] = unescaped(message, "25|0D|0A")
        return errors

    def test_a_pass_has_no_errors(self):
        self.assertEqual(self.errors(self.save("run", SMALL), *LIMITS, status=0), [])

    def test_each_problem_is_an_error_and_a_breach_is_on_the_line_most_to_blame(self):
        self.mixed_job()
        errors = self.errors("job", *LIMITS, status=2)
        for rank, error in zip((1, 2, 3), errors):
            self.assertIn(f"job/snapshot_{rank}.pickle", error["title"])
        self.assertEqual([error.get("file") for error in errors], ["cache.py", None, None])
        self.assertEqual(errors[0]["line"], "30")
        self.assertIn(f"\n{WEIGHTS} holds 20.0 MiB", errors[0]["message"])

    def test_of_many_problems_the_worst_of_each_kind_are_shown_and_the_rest_counted(self):
        for rank in range(14):
            self.save(f"job/snapshot_{rank}.pickle", dump({WEIGHTS: 100 + 2 * rank}))
        self.save("job/snapshot_14.pickle", b"")
        oom = TESTDATA / "recordings" / "b_full_forward.pickle.gz"
        self.save("job/snapshot_15.pickle", oom.read_bytes())
        args = ("job", "--max-peak", "1MiB", "--no-oom")

        titles = [error["title"] for error in self.errors(*args, status=2)]
        self.assertEqual(
            [re.match(r"memviz (\S+): job/snapshot_(\d+)", title).groups() for title in titles],
            [
                ("no-oom", "15"),
                *(("max-peak", str(rank)) for rank in (15, 13, 12, 11, 10, 9, 8)),
                ("read", "14"),
            ],
        )
        self.assertIn(
            "%0AWithout an annotation: 8 failed (max-peak). ",
            self.written("github", *args, status=2).splitlines()[-1],
        )

    def test_nine_problems_are_all_shown(self):
        for rank in range(9):
            self.save(f"job/snapshot_{rank}.pickle", dump({WEIGHTS: 100}))
        text = self.written("github", "job", "--max-peak", "1MiB", status=1)
        self.assertEqual(text.count("::error"), 9)
        self.assertTrue(text.endswith("::Over budget: 9 of 9 checks failed\n"), text)

    def test_memory_without_a_source_line_is_annotated_on_no_file(self):
        self.save("run", snapshot(segment(block(MIB))))
        (error,) = self.errors("run", "--max-allocated", 1, status=1)
        self.assertEqual(set(error), {"title", "message"})

    def test_separators_and_line_breaks_in_names_are_escaped(self):
        self.save(COMMAND, held_by(f"src/{COMMAND}.py", "f%0A,x:y"))
        (error,) = self.errors(COMMAND, "--max-allocated", 1, status=1)
        self.assertEqual(column([error], "file", "line"), [(f"src/{COMMAND}.py", "7")])
        self.assertIn(COMMAND, error["title"])
        self.assertIn(":7:f%0A,x:y holds", error["message"])

    def test_percentages_in_messages_are_escaped(self):
        self.save("run", snapshot(segment(block(2 * MIB), block(2 * MIB, state="inactive"))))
        text = self.written("github", "run", "--max-fragmentation", "10%", status=1)
        self.assertIn("ended at 50%25, over the limit of 10%25.", text)
