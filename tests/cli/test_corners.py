"""Where two features meet."""

from __future__ import annotations

import json

import traces
from support import SVG, TESTDATA, Picture, frame, snapshot
from test_many_files import MIB, WEIGHTS, JobTest, dump, joined

TRAINING = TESTDATA / "training.pickle"


class Outputs(JobTest):
    def test_no_kind_of_input_is_replaced(self):
        self.save("job/rank0.pickle", dump({WEIGHTS: 100}))
        self.output("stats", "job", "-o", "base.json")
        self.write("budget.json", '{"baseline": "base.json", "max_growth": "2%"}')
        self.write("rules.json", "{}")
        for output, command in (
            ("base.json", "check job --baseline base.json --max-growth 2%"),
            ("base.json", "check job --budget budget.json"),
            ("budget.json", "check job --budget budget.json"),
            ("rules.json", "stats job --rules rules.json"),
            ("job/rank0.pickle", "stats job"),
            ("job/rank0.pickle", f"check {TRAINING} -q --baseline job --max-growth 2%"),
        ):
            with self.subTest(command):
                before = (self.dir / output).read_bytes()
                self.assert_refused(self.memviz(*command.split(), "-o", output), "replace")
                self.assertEqual((self.dir / output).read_bytes(), before)

    def test_an_earlier_result_in_the_job_is_replaced(self):
        self.save("job/rank0.pickle", dump({WEIGHTS: 100}))
        for _ in range(2):
            self.output("stats", "job", "-o", "job/stats.json")

    def test_only_convert_compresses(self):
        for command, name in (("stats", "a.json.gz"), ("memory", "a.zst"), ("convert", "a.xz")):
            self.assert_refused(self.memviz(command, TRAINING, "-o", name), "compression")

    def test_rules_and_a_snapshot_cannot_share_standard_input(self):
        self.assert_refused(self.memviz("top", "--rules", "-", stdin="{}"), "only once")


class Jobs(JobTest):
    def test_the_count_of_old_sites_does_not_depend_on_the_rows_shown(self):
        content = dump({f"a.py:{line}:f": 1 for line in range(1, 31)})
        names = [self.save(f"rank{rank}.pickle", content) for rank in (0, 1)]
        text = self.output("leaks", *names, "--older-than", "0s", "-n", 1)
        self.assertIn("30 sites", text)
        self.assertIn("There are 29 more", text)

    def test_an_empty_dump_in_json_is_a_failed_rank(self):
        self.save("job/snapshot_rank0.pickle", dump({WEIGHTS: 100}))
        self.write("job/snapshot_rank1.json", "")
        result = self.memviz("check", "job", "--max-peak", "1GiB")
        self.assertEqual(result.status, 2)
        self.assertIn("snapshot_rank1.json: the file is empty", result.err)

    def test_the_hosts_log_does_not_make_a_gpus_peak_known_in_saved_statistics(self):
        base = dump({WEIGHTS: 100}, history=False)
        base["host_traces"] = [{"action": "alloc", "addr": 4096, "size": 512}]
        self.output("stats", self.save("base", base), "-o", "base.json")
        self.save("run", dump({WEIGHTS: 100}))
        for baseline in ("base", "base.json"):
            result = self.memviz("check", "run", "--baseline", baseline, "--max-growth", "2%")
            self.assertEqual(result.status, 2, baseline)


class Devices(JobTest):
    def test_a_device_chosen_for_its_log_is_not_said_to_be_the_highest(self):
        both = joined(dump({WEIGHTS: 1}), dump({WEIGHTS: 900}, device=1, history=False))
        both["segments"][1]["address"] += 1 << 40
        result = self.memviz("top", self.save("both", both), "--at", "peak")
        self.assertIn("device 0, which had the only log", result.err)

    def test_a_trace_has_no_streams_to_add_up_by(self):
        name = self.write("trace", traces.trace(traces.memory(1, MIB), traces.memory(2, -MIB)))
        other = self.save("other", dump({WEIGHTS: 1}))
        for command in (("top",), ("timeline",), ("diff", other, "--format", "text")):
            self.assert_refused(self.memviz(*command, name, "--by", "stream"), "--by stream needs")


class Traces(JobTest):
    def test_one_stray_quote_is_not_taken_for_a_cut(self):
        text = traces.trace(traces.annotation("a 5Q disk", 0, 9), traces.memory(1, MIB))
        result = self.memviz("top", stdin=text.replace("Q", '"'))
        self.assert_refused(result, "traceEvents[0]: this event never ends", "in a name")
        self.assert_refused(self.memviz("top", stdin=text[:-30]), "cut short")


class Annotations(JobTest):
    def band(self, *marks: tuple[str, int]) -> str:
        start = 1_700_000_000 * 10**6
        where = [frame("a.py", 1, "f")]
        events = [
            {"action": "alloc", "addr": 512 * n, "size": 512, "time_us": start + n, "frames": where}
            for n in range(1, 12)
        ]
        notes = [
            {"name": "step", "stage": stage, "device": 0, "time_us": start + time}
            for stage, time in marks
        ]
        content = snapshot(device_traces=[events], external_annotations=notes)
        picture = Picture(self.output("timeline", stdin=json.dumps(content)))
        return picture.root.find(f"{SVG}path[@class='band']").attrib["d"]

    def test_a_range_inside_its_namesake_does_not_cut_it_short(self):
        nested = self.band(("START", 2), ("START", 7), ("END", 8), ("END", 9))
        self.assertEqual(nested, self.band(("START", 2), ("END", 9)))
        self.assertNotEqual(nested, self.band(("START", 7), ("END", 9)))
