"""A gate never passes in silence: failed dumps, missing ranks, late logs and inexact peaks."""

from __future__ import annotations

import bz2
import html
import io
import json
import lzma
import pickle
import re
import sys
import unittest
import zipfile
from xml.etree import ElementTree

from support import CliTest, Record, block, frame, segment, snapshot

MIB = 1 << 20
HERE = frame("train.py", 7, "step")


def event(action: str, address: int, size: int, **fields: object) -> Record:
    return {
        "action": action,
        "addr": address,
        "size": size,
        "stream": 0,
        "frames": [HERE],
        **fields,
    }


def dump(mib: int = 20, *, oom: bool = False, late: bool = False) -> Record:
    """Two segments of one block each. A late log has the events of only the second."""
    addresses, size = (1 << 36, 2 << 36), mib * MIB
    log = [
        event(action, at, size) for at in addresses[late:] for action in ("segment_alloc", "alloc")
    ]
    log += [event("oom", 0, 500 * MIB, device_free=0)] * oom
    return snapshot(
        *(segment(block(size, HERE), address=at) for at in addresses), device_traces=[log]
    )


def zipped(name: str, content: bytes) -> bytes:
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w") as members:
        members.writestr(name, content)
    return archive.getvalue()


FINE = pickle.dumps(dump())
FAILED = pickle.dumps(dump(oom=True))
CHECKPOINT = zipped("model/data.pkl", pickle.dumps({"step": 1}))
PACKED = lzma.compress(FAILED)


class GateTest(CliTest):
    jobs = 0

    def job(self, files: dict[str, bytes | str | Record]) -> str:
        self.jobs += 1
        for name, content in files.items():
            path = f"job{self.jobs}/{name}"
            (self.dir / path).parent.mkdir(parents=True, exist_ok=True)
            self.write(path, pickle.dumps(content) if isinstance(content, dict) else content)
        return f"job{self.jobs}"

    def ranks(self, *ranks: int) -> str:
        return self.job({f"rank{rank}.pickle": FINE for rank in ranks})

    def document(self, *args: object, status: int = 0) -> Record:
        result = self.memviz(*args, "--format", "json")
        self.assertEqual(result.status, status, result.err)
        return json.loads(result.out)

    def findings(self, *args: object, status: int = 0) -> str:
        """The findings of the report, which must be the same in Markdown and the first panel."""
        results = [self.memviz("report", *args, "--format", form) for form in ("markdown", "html")]
        self.assertEqual([result.status for result in results], [status] * 2, results[0].err)
        markdown = "\n".join(re.findall(r"^- \*\*(.*)", results[0].out, re.MULTILINE))
        shown = results[1].out.partition('<dl class="tiles">')[0]
        page = "\n".join(re.findall(r'<li class="finding \w+">(.*)</li>', shown))
        plain = html.unescape(re.sub(r"<[^>]*>", "", page))
        self.assertEqual(re.sub(r"[*`\\]", "", markdown), plain)
        return plain


class FailedDumps(GateTest):
    def assert_reported(self, good: str, bad: str, content: bytes | str, **others: bytes) -> None:
        with self.subTest(bad):
            job = self.job({good: FINE, bad: content, **others})
            unreadable = self.document("check", job, "--no-oom", status=2)["unreadable"]
            self.assertEqual([row["file"] for row in unreadable], [f"{job}/{bad}"])

    def test_a_rank_in_any_form_that_cannot_be_read(self):
        forms = {
            ".pickle.xz": PACKED,
            ".pickle.bz2": bz2.compress(FAILED),
            ".pickle.zip": zipped("dump.pickle", FAILED),
            ".zip": zipped("dump.pickle", FAILED),
            ".tar.xz": PACKED,
            ".pickle.br": b"\x1b\x03\x00\xf8",
            ".pt": CHECKPOINT,
            ".dat": b"\x01\x02\x03",
            ".pickle.gpg": b"\x01\x02\x03",
            ".pickle.tmp": b"",
            ".pickle.part": FAILED[:12],
            ".pickle.Xa81Qz": bytes(4096),
            ".pickle": repr(dump(oom=True)),
            ".json": json.dumps(dump(oom=True)).encode("utf-16"),
            ".msgpack": b"",
            ".html": b"",
            "": b"",
        }
        for stem in ("rank{}", "rank{}_memory_snapshot", "snapshot_{}", "rank_{}/dump"):
            for ending, content in forms.items():
                if ending or stem != "snapshot_{}":
                    self.assert_reported(
                        f"{stem.format(0)}.pickle", stem.format(1) + ending, content
                    )

    def test_names_that_differ_in_more_than_the_rank(self):
        for good, bad in {
            "ann/rank0.pickle": "bob/rank1.pickle.xz",
            "ann/dump.pickle": "bob/dump.pickle.xz",
            "ann_rank0_memory.pickle": "bob_rank1_memory.pickle.xz",
            "rank0.pickle": "oom_rank1_memory_snapshot.7z",
            "dump.pickle": "oom_snapshot.pickle.xz",
            "gpu0.pickle": "gpu1.xz",
            "end_rank0.pickle": "oom_rank1.pickle.xz",
            "dump.pickle.rank0": "dump.pickle.rank1.xz",
            "17.25-TP-0-memory.pickle": "17.5-TP-1-memory.pickle.xz",
            "step1/rank0.pickle": "step2/rank0.pickle.xz",
        }.items():
            self.assert_reported(good, bad, PACKED)

    def test_a_file_named_like_the_others_that_holds_no_memory(self):
        self.assert_reported("gpu0.json", "gpu1.json", json.dumps(snapshot()))
        self.assert_reported("gpu0.pickle", "gpu1.pickle", pickle.dumps({"dump": "failed"}))

    def test_a_packed_copy_of_one_rank_does_not_excuse_another(self):
        for stem, ending in (("rank{}", ".pickle.xz"), ("snapshot_{}", ".xz")):
            copy = {stem.format(0) + ending: PACKED}
            self.assert_reported(
                f"{stem.format(0)}.pickle", stem.format(1) + ending, PACKED, **copy
            )

    def test_a_dangling_link(self):
        job = self.job({"rank0_memory.json": json.dumps(dump())})
        (self.dir / job / "rank1_memory.json").symlink_to("gone")
        (self.dir / job / "debug.log").symlink_to("gone")
        self.assertEqual(len(self.document("check", job, "--no-oom", status=2)["unreadable"]), 1)

    def test_the_other_files_of_a_job_do_not_fail_it(self):
        of_each_rank = {
            "rank{}.log": "step 1\n",
            "rank{}.log.1": "step 1\n",
            "rank{}.log.xz": PACKED,
            "rank{}.err": "",
            "rank{}.pt": CHECKPOINT,
            "rank{}.pth.tar": CHECKPOINT,
            "rank{}.json": '{"loss": 2.5}',
            "rank{}.pickle.lock": "",
            "rank{}_memory.csv": "step,bytes\n",
            "rank{}_memory_timeline.json": "[[1, 2], [[0], [0]]]",
            "memory_bank_rank{}.pt": CHECKPOINT,
            "rng/rank{}.pickle": pickle.dumps({"seed": 1}),
            "checkpoints/rank{}.bin": CHECKPOINT,
            "checkpoints/snapshot_{}.pt": CHECKPOINT,
            "shard{}.pkl.xz": PACKED,
        }
        files = {name.format(n): data for name, data in of_each_rank.items() for n in range(3)}
        files |= dict.fromkeys(
            ("rank0.pickle.xz", "memory_snapshots.tar.xz", "replay_memory.pkl.xz"), PACKED
        )
        job = self.job({"rank0.pickle": FINE, "snapshot.pt": CHECKPOINT, **files})
        (note,) = self.document("check", job, "--no-oom")["notes"]
        self.assertIn(f"skipped {len(files) + 1} files", note)

    def test_a_checkpoint_of_another_step_does_not_fail_it(self):
        job = self.job({"step_10.pickle": FINE, "step_500.pt": CHECKPOINT, "step_20.json": "{}"})
        self.assertTrue(self.document("check", job, "--no-oom")["passed"])

    def test_a_link_that_leads_out_of_the_search_is_noted(self):
        job, other = self.job({"node0/dump.pickle": FINE}), self.job({"dump.pickle": FAILED})
        (self.dir / job / "latest").symlink_to("node0")
        self.assertEqual(self.document("check", job, "--no-oom")["notes"], [])
        (self.dir / job / "node1").symlink_to(self.dir / other)
        (note,) = self.document("check", job, "--no-oom")["notes"]
        self.assertRegex(note, rf"did not follow 1 link .*{job}/node1")


class MissingRanks(GateTest):
    def gaps(self, *args: object, status: int = 0) -> list[str]:
        notes = self.document("check", *args, "--no-oom", status=status)["notes"]
        return [note.partition(";")[0] for note in notes if not note.startswith("skipped")]

    def test_every_format_of_check_says_it_even_when_quiet(self):
        job = self.ranks(0, 1, 3)
        outputs = {
            form: self.output("check", job, "--no-oom", "--quiet", "--format", form)
            for form in ("text", "markdown", "json", "junit", "github")
        }
        for form, text in outputs.items():
            self.assertIn("there is no snapshot of rank 2", " ".join(text.split()), form)
        self.assertTrue(outputs["github"].startswith("::warning title=memviz missing ranks::"))
        (suite,) = ElementTree.fromstring(outputs["junit"])
        self.assertEqual(
            [suite.get(key) for key in ("tests", "skipped", "errors")], ["4", "1", "0"]
        )
        self.assertIn("rank 2", suite.find("testcase/skipped").get("message"))

    def test_the_other_commands_say_it(self):
        job = self.ranks(0, 1, 3)
        for command in ("stats", "oom", "leaks", "report", "memory", "segments", "folded"):
            result = self.memviz(command, job)
            self.assertEqual(result.status, 0)
            self.assertEqual(result.err.count("note: there is no snapshot of rank 2;"), 1, command)

    def test_gaps_are_named_in_ranges(self):
        for ranks, names in {
            (1, 2): "rank 0",
            (1,): "rank 0",
            (0, 2, 7): "rank 1 and ranks 3 to 6",
            (0, 10**15): f"ranks 1 to {10**15 - 1}",
            tuple(range(0, 24, 2)): ", ".join(f"rank {n}" for n in range(1, 17, 2)) + " and 3 more",
        }.items():
            self.assertEqual(self.gaps(self.ranks(*ranks)), [f"there is no snapshot of {names}"])

    def test_nothing_is_missing(self):
        for names in (
            ["rank0.pickle"],
            ["a/rank0.pickle", "b/rank1.pickle"],
            ["snapshot_100.pickle", "snapshot_200.pickle"],
            ["lora_rank8/dump.pickle", "lora_rank16/dump.pickle"],
            ["rank0.pickle", "rank1.pickle", "rank2.pickle", "rank0_again.pickle"],
        ):
            self.assertEqual(self.gaps(self.job(dict.fromkeys(names, FINE))), [], names)
        self.assertEqual(self.gaps(f"{self.ranks(3)}/rank3.pickle"), [])
        self.assertEqual(self.gaps(self.ranks(0, 2), "--series"), [])

    def test_a_failed_dump_is_not_also_missing(self):
        job = self.job({"rank0.pickle": FINE, "rank1.pickle": b"", "rank2.pickle": FINE})
        self.assertEqual(self.gaps(job, status=2), [])

    def test_at_some_steps_only(self):
        steps = {10: "012", 20: "02", 30: "012", 40: "01", 50: "01"}
        job = self.job({f"step{s}/rank{r}.pickle": FINE for s, rs in steps.items() for r in rs})
        expected = ["rank 1 at step 20", "rank 2 at step 40 and at 1 later step"]
        self.assertEqual(self.gaps(job), [f"there is no snapshot of {gap}" for gap in expected])

    def test_the_notes_are_few_however_many_steps_have_gaps(self):
        job = self.job({f"step{n}/rank{n}.pickle": FINE for n in range(9)})
        self.assertEqual(self.gaps(job)[4:], ["ranks are missing at 5 more steps"])

    def test_in_a_series_without_steps(self):
        names = ("100-TP-0-memory", "100-TP-1-memory", "200-TP-0-memory")
        self.assertEqual(
            self.gaps(self.job({f"{name}.pickle": FINE for name in names})),
            ["there are fewer snapshots of rank 1 than of the other ranks"],
        )

    def test_the_last_rank_is_known_by_its_log_or_by_the_baseline(self):
        logs = {f"rank{rank}.log": "step 1\n" for rank in range(3)}
        job = self.job({"rank0.pickle": FINE, "rank1.pickle": FINE, **logs})
        self.assertEqual(self.gaps(job), ["there is no snapshot of rank 2"])
        self.assertEqual(
            self.gaps(self.ranks(0, 1), "--baseline", self.ranks(0, 1, 2), "--max-growth=0"),
            ["there is no snapshot of the baseline's rank 2"],
        )


class LimitsOfTheLog(GateTest):
    def test_a_late_log_does_not_rule_out_an_earlier_oom(self):
        for late in (False, True):
            job = self.job({"rank0.pickle": dump(40), "rank1.pickle": dump(late=late)})
            for form in ("text", "markdown", "json", "junit", "github"):
                text = " ".join(self.output("check", job, "--no-oom", "--format", form).split())
                self.assertEqual("is not ruled out" in text, late, form)
            findings = self.findings(job)
            self.assertEqual("1 of them starts late, so an earlier OOM" in findings, late)
            self.assertEqual("No OOM." in findings, not late)

    def inexact(self) -> tuple[str, int, int]:
        """An old block is freed in the log, and may have been larger than its request."""
        size = 20 * MIB - 512 * 1024
        log = [event(action, 1 << 36, size) for action in ("free_requested", "free_completed")]
        log.append(event("segment_free", 1 << 36, 20 * MIB))
        old = [event(action, 3 << 36, size) for action in ("free_requested", "free_completed")]
        free = segment(block(60 * MIB, state="inactive"), address=3 << 36)
        name = self.write("late.pickle", pickle.dumps(snapshot(free, device_traces=[old + log])))
        (device,) = self.document("stats", name)["files"][0]["devices"]
        self.assertFalse(device["peak_exact"])
        return name, device["peak"]["allocated"], device["peak_allocated_at_most"]

    def test_a_limit_between_the_bounds_of_the_peak_has_no_answer(self):
        name, least, most = self.inexact()
        for limit, status in ((least - 1, 1), (least, 2), (most - 1, 2), (most, 0)):
            (check,) = self.document("check", name, "--max-peak", limit, status=status)["checks"]
            self.assertEqual((check["actual"], check["actual_at_most"]), (least, most))
            self.assertEqual("the peak is not exact" in check["message"], status == 2)

    def test_an_inexact_run_passes_against_itself_and_says_so(self):
        name, _, _ = self.inexact()
        for form in ("text", "markdown", "json", "junit", "github"):
            args = ("check", name, "--baseline", name, "--format", form)
            self.assertIn("is not exact", " ".join(self.output(*args, "--max-growth=0").split()))
            self.assertNotIn("is not exact", self.output(*args, "--max-growth=50%"))


class Report(GateTest):
    def test_it_names_all_that_is_missing(self):
        job = self.job(
            {
                "rank0.pickle": FINE,
                "rank1.pickle": b"",
                "rank3.pickle": snapshot(),
                "rank4.pickle": snapshot(segment(block(MIB, HERE))),
            }
        )
        findings = self.findings(job, "--baseline", "gone.json", status=2)
        for phrase in (
            "rank1.pickle, of rank 1, could not be read: the file is empty",
            "There is no snapshot of rank 2",
            "no segments and no events for rank 3",
            "There is no log for rank 4",
            "Nothing was compared, because gone.json could not be read",
            "an OOM there is not ruled out",
        ):
            self.assertIn(phrase, findings)
        self.assertNotIn("No OOM.", findings)

    def test_it_names_the_oom_of_every_rank(self):
        job = self.job({f"rank{n}.pickle": dump(20 + 2 * n, oom=n != 1) for n in range(20)})
        findings = self.findings(job)
        self.assertIn("failed on rank 19", findings)
        self.assertRegex(findings, r"also ran out on rank 0, rank 2, .* rank 6 and 12 more")
        for form in ("markdown", "html"):
            text = self.output("report", job, "--format", form)
            rows = re.findall(r"rank (\d+) ?(?:\||</td>).*500\.0 MiB", text)
            self.assertEqual(list(map(int, rows)), [0, *range(2, 20)], form)

    def test_it_leads_with_the_device_that_top_shows(self):
        for last in (0, 1):
            parts = [dump(40 - 20 * device, oom=True) for device in (0, 1)]
            for device, part in enumerate(parts):
                for item in part["segments"]:
                    item["device"] = device
                for item in part["device_traces"][0]:
                    item["time_us"] = 2 if device == last else 1
            both = snapshot(
                *(item for part in parts for item in part["segments"]),
                device_traces=[part["device_traces"][0] for part in parts],
            )
            name = self.write("both.pickle", pickle.dumps(both))
            self.assertEqual(self.document("top", name, "--at", "oom")["device"], last)
            self.assertRegex(
                self.findings(name), rf"\A.*failed on device {last}.*\n.*on device {1 - last}"
            )


BLOCKER = """
import pathlib, signal, time
signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGUSR1])
def count_signals_due():
    return pathlib.Path("log").read_text().count("SIGUSR1")
held, earlier = [], count_signals_due()
while count_signals_due() < earlier + 2 and len(held) < 400:
    held.append(b"x" * (2 << 20))
    time.sleep(0.05)
signal.pthread_sigmask(signal.SIG_UNBLOCK, [signal.SIGUSR1])
"""


@unittest.skipUnless(sys.platform == "linux", "watch needs Linux")
class Watch(CliTest):
    def test_a_blocked_signal_is_not_a_handled_one(self):
        options = ("--interval", "20ms", "--growth", "1MiB", "--signal", "USR1", "-o", "log")
        result = self.memviz("watch", *options, "--", sys.executable, "-c", BLOCKER)
        self.assertEqual(result.status, 0, result.err)
        self.assertIn("no handler yet for SIGUSR1", (self.dir / "log").read_text())
