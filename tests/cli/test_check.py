"""`check`: each limit at its edge, baselines in each form, and the exit statuses."""

from __future__ import annotations

import json
import pickle

import writers
from recorded import RECORDINGS, leaking_site
from support import TESTDATA, Record, block, frame, segment, snapshot
from test_many_files import (
    ACTIVATIONS,
    CACHE,
    MIB,
    SMALL,
    WEIGHTS,
    JobTest,
    column,
    dump,
    frame_at,
    joined,
)

OOM = RECORDINGS["b_full_leak_expandable"].file
NO_HISTORY = dump({WEIGHTS: 100}, history=False)


def with_free_memory() -> Record:
    """Ends with 120 MiB allocated of 200, with 50 trapped; peaks at 420 of 500."""
    content = dump({WEIGHTS: 100, CACHE: 20}, {ACTIVATIONS: 300})
    (log,) = content["device_traces"]
    content["segments"][1]["total_size"] = log[2]["size"] = 70 * MIB
    content["segments"][1]["blocks"].append(block(50 * MIB, state="inactive"))
    content["segments"].append(segment(block(30 * MIB, state="inactive"), address=1 << 30))
    log.insert(0, {**log[0], "addr": 1 << 30, "size": 30 * MIB})
    return content


class CheckTest(JobTest):
    def only(self, *args: object, status: int, stdin: bytes | str = b"") -> Record:
        report = self.document("check", *args, status=status, stdin=stdin)
        (check,) = report["checks"]
        self.assertEqual((report["passed"], check["passed"]), (status == 0, status == 0))
        return check


class Limits(CheckTest):
    def test_a_size_passes_at_its_limit_and_fails_one_byte_over(self):
        self.save("run", with_free_memory())
        at_end = [(WEIGHTS, 100 * MIB), (CACHE, 20 * MIB)]
        for name, actual, sites in (
            ("max-peak", 420 * MIB, [(ACTIVATIONS, 300 * MIB), *at_end]),
            ("max-peak-reserved", 500 * MIB, [(ACTIVATIONS, 300 * MIB), *at_end]),
            ("max-allocated", 120 * MIB, at_end),
            ("max-reserved", 200 * MIB, at_end),
        ):
            for over, blamed in ((0, []), (1, sites)):
                with self.subTest(name, over=over):
                    check = self.only("run", f"--{name}", actual - over, status=over)
                    found = column([check], "name", "file", "device", "limit", "actual")
                    self.assertEqual(found, [(name, "run", 0, actual - over, actual)])
                    self.assertEqual(column(check["sites"], "site", "bytes"), blamed)

    def test_fragmentation_passes_at_its_limit_and_blames_what_pins_the_memory(self):
        self.save("run", with_free_memory())
        for limit in ("25%", "0.25", "100%"):
            check = self.only("run", "--max-fragmentation", limit, status=0)
            self.assertEqual(check["actual"], 0.25)
        for limit in ("24.9999%", "0"):
            check = self.only("run", "--max-fragmentation", limit, status=1)
            self.assertEqual(check["sites"], [{"site": CACHE, "bytes": 50 * MIB}])

    def test_live_blocks_share_the_blame_for_a_segment_equally(self):
        blocks = block(2 * MIB, frame_at(CACHE)), block(10 * MIB, frame_at(WEIGHTS))
        self.save("run", snapshot(segment(*blocks, block(8 * MIB, state="inactive"))))
        sites = self.only("run", "--max-fragmentation", "39%", status=1)["sites"]
        self.assertCountEqual(
            column(sites, "site", "bytes"), [(CACHE, 4 * MIB), (WEIGHTS, 4 * MIB)]
        )

    def test_peaks_are_those_that_pytorch_counted(self):
        peak = RECORDINGS["b_full_leak_expandable"].end("peak")
        limits = ("--max-peak", peak["allocated"], "--max-peak-reserved", peak["reserved"])
        checks = self.document("check", OOM, *limits)["checks"]
        self.assertEqual(column(checks, "actual"), [peak["allocated"], peak["reserved"]])

    def test_an_oom_is_a_breach(self):
        self.assertEqual(self.only("--no-oom", stdin=SMALL, status=0)["actual"], 0)
        check = self.only(OOM, "--no-oom", status=1)
        self.assertEqual((check["limit"], check["actual"]), (0, 1))
        self.assertTrue(check["sites"])

    def test_a_leak_in_a_log_is_a_breach(self):
        sites = self.only(RECORDINGS["e_leak_cache"].file, "--no-leaks", status=1)["sites"]
        self.assertEqual(column(sites, "site"), [leaking_site()])

    def test_sizes_take_units(self):
        for text, size in (("1GiB", 1 << 30), ("1.5 gib", 3 << 29), ("500MB", 500_000_000)):
            self.assertEqual(self.only("--max-peak", text, stdin=SMALL, status=0)["limit"], size)

    def test_malformed_limits_are_refused(self):
        for option, values in {
            "--max-peak": ("", "lots", "-1", "50%", "0.5", "1e999", "99999999999TiB"),
            "--max-fragmentation": ("25", "101%", "-1%", "%", "1GiB", "nan"),
            "--max-growth": ("0.02", "-2%", "2%%"),
        }.items():
            for value in values:
                with self.subTest(option, value=value):
                    self.assert_refused(self.memviz("check", option, value, stdin=SMALL), option)

    def test_each_device_is_held_to_the_limit_by_itself(self):
        self.save("run", joined(dump({WEIGHTS: 100}), dump({WEIGHTS: 102}, device=1)))
        checks = self.document("check", "run", "--max-peak", "100MiB", status=1)["checks"]
        self.assertEqual(column(checks, "device", "passed"), [(0, True), (1, False)])
        self.only("run", "--max-peak", "100MiB", "--device", 0, status=0)

    def test_host_memory_is_checked_only_on_request(self):
        args = (TESTDATA / "two-devices.json.gz", "--max-reserved", 0)
        self.assertEqual(
            column(self.document("check", *args, status=1)["checks"], "device"), [0, 1]
        )
        self.assertEqual(self.only(*args, "--device", -1, status=1)["device"], -1)


class Statuses(CheckTest):
    def test_no_limit_is_an_error(self):
        self.assert_refused(self.memviz("check", stdin=SMALL), "no limit")

    def test_a_baseline_and_a_growth_limit_need_each_other(self):
        run = ("check", self.save("run", SMALL), "--no-oom")
        self.assert_refused(self.memviz(*run, "--baseline", "run"), "--max-growth")
        self.assert_refused(self.memviz(*run, "--max-growth", "2%"), "--baseline")

    def test_limits_that_need_history_never_pass_without_it(self):
        self.save("run", NO_HISTORY)
        self.save("base", SMALL)
        for limit in (
            "--max-peak 1TiB",
            "--max-peak-reserved 1TiB",
            "--no-oom",
            "--no-leaks",
            "--baseline base --max-growth 1TiB",
        ):
            with self.subTest(limit):
                check = self.only("run", *limit.split(), status=2)
                self.assertEqual((check["answered"], check["actual"]), (False, None))
                self.assertIn("no history", self.memviz("check", "run", "-q", *limit.split()).err)

    def test_limits_on_the_end_need_no_history(self):
        self.save("run", NO_HISTORY)
        for limit in ("--max-allocated=100MiB", "--max-reserved=100MiB", "--max-fragmentation=0%"):
            self.only("run", limit, status=0)

    def test_a_log_too_short_for_leaks_never_passes(self):
        self.assertIn("too short", self.only("--no-leaks", stdin=SMALL, status=2)["message"])

    def test_an_empty_snapshot_or_an_absent_device_never_passes(self):
        self.assertIs(
            self.only(self.save("run", snapshot()), "--max-reserved=1GiB", status=2)["answered"],
            False,
        )
        result = self.memviz("check", "--max-reserved=1GiB", "--device", 3, stdin=SMALL)
        self.assert_refused(result, "device 3")

    def test_a_log_that_starts_late_is_judged_with_a_note(self):
        result = self.memviz("check", TESTDATA / "training.pickle", "--max-peak", "4GiB")
        self.assert_warned(result, "starts late")

    def test_2_outranks_1(self):
        self.save("run", NO_HISTORY)
        breach = ("check", "run", "--max-allocated", "1MiB")
        for more, status in (((), 1), (("--no-oom",), 2), (("missing",), 2)):
            report = self.document(*breach, *more, status=status)
            self.assertEqual(report["checks"][0]["sites"][0]["site"], WEIGHTS)

    def test_an_unreadable_file_fails_a_job_whose_checks_all_pass(self):
        self.save("job/snapshot_0.pickle", SMALL)
        failed = self.save("job/snapshot_1.pickle", b"")
        report = self.document("check", "job", "--no-oom", status=2)
        self.assertEqual((report["passed"], column(report["checks"], "passed")), (False, [True]))
        self.assertEqual(column(report["unreadable"], "file"), [failed])

    def test_the_output_is_written_before_a_breach_exits(self):
        for name in ("out.txt", "out.json", "out.md", "out.xml"):
            with self.subTest(name):
                result = self.memviz("check", "--max-peak", 1, "-o", name, stdin=SMALL)
                self.assertEqual((result.status, result.out), (1, ""))
                self.assertIn(WEIGHTS, (self.dir / name).read_text())
                self.assertIn(WEIGHTS, result.err)

    def test_an_output_that_cannot_be_written_outranks_a_breach(self):
        result = self.memviz("check", "--max-peak", 1, "-o", "missing/out.xml", stdin=SMALL)
        self.assertEqual(result.status, 2)
        self.assertIn("missing/out.xml", result.err)


class Baselines(CheckTest):
    def setUp(self) -> None:
        super().setUp()
        self.save("base/dump", dump({WEIGHTS: 400, CACHE: 20}, {ACTIVATIONS: 80}))
        self.save("run", dump({WEIGHTS: 400, CACHE: 20}, {ACTIVATIONS: 130}))

    def saved(self, *args: str) -> Record:
        return self.document("stats", *args or ["base"])

    def growth(self, baseline: str, limit: object = "2%", status: int = 1, **more) -> Record:
        return self.only(
            "run", "--baseline", baseline, "--max-growth", limit, status=status, **more
        )

    def test_a_regression_is_named_from_every_form_of_baseline(self):
        text = self.output("stats", "base", "--format", "json")
        forms = {
            "saved": text,
            "sorted": json.dumps(json.loads(text), sort_keys=True, indent=4),
            "compact": json.dumps(json.loads(text), separators=(",", ":")),
            "bom": "\ufeff" + text,
            "crlf": text.replace("\n", "\r\n"),
            "gzipped": writers.gzipped(text.encode()),
            "map": json.dumps(self.saved("base", "--map"), sort_keys=True),
            "later-keys": json.dumps({"comment": "Approved", **json.loads(text)}),
        }
        cases = [(self.save(name, content), b"") for name, content in forms.items()]
        cases += [("base/dump", b""), ("base", b""), ("-", text), ("/dev/stdin", text)]
        cases.append(("-", (self.dir / "base/dump").read_bytes()))
        for baseline, stdin in cases:
            with self.subTest(baseline):
                check = self.growth(baseline, stdin=stdin)
                figures = [check[key] / MIB for key in ("baseline", "limit", "actual", "growth")]
                self.assertEqual(figures, [500, 510, 550, 50])
                self.assertEqual(check["sites"], [{"site": ACTIVATIONS, "bytes": 50 * MIB}])

    def test_the_first_keys_of_stats_are_enough(self):
        counters = dict.fromkeys(("allocated", "active", "requested", "reserved"), 500 * MIB)
        device = {"device": 0, "events": 9, "segments": 2, "end": counters, "peak": counters}
        device.update(peak_exact=True, history="complete")
        self.save("saved", json.dumps({"schema": 1, "files": [{"file": "x", "devices": [device]}]}))
        self.growth("saved", "10%", 0)
        self.assertIn(ACTIVATIONS, column(self.growth("saved")["sites"], "site"))

    def test_growth_passes_at_its_limit_and_fails_one_byte_over(self):
        for limit, status in (("10%", 0), ("9.9999%", 1), ("50MiB", 0), (50 * MIB - 1, 1)):
            with self.subTest(limit):
                self.growth("base", limit, status)

    def test_no_growth_and_shrinking_pass_a_limit_of_nothing(self):
        self.assertEqual(self.growth("run", "0%", 0)["growth"], 0)
        self.save("run", dump({WEIGHTS: 400}))
        self.assertEqual(self.growth("base", 0, 0)["growth"], -100 * MIB)

    def test_reserved_memory_is_not_growth(self):
        self.save("run", with_free_memory())
        self.save("tight", dump({WEIGHTS: 420}))
        self.assertEqual(self.growth("tight", 0, 0)["growth"], 0)

    def test_lines_that_only_moved_are_not_blamed(self):
        self.save("saved", json.dumps(self.saved()))
        kept = {"model.py:17:build": 400, "cache.py:28:remember": 20, "ema.py:5:copy": 12}
        self.save("run", dump(kept, {"model.py:57:forward": 130}))
        for baseline in ("base", "saved"):
            self.assertEqual(
                column(self.growth(baseline)["sites"], "site", "bytes"),
                [("model.py:57:forward", 50 * MIB), ("ema.py:5:copy", 12 * MIB)],
            )

    def test_a_line_inserted_into_a_function_is_blamed_and_not_those_it_pushed_down(self):
        self.save("base/dump", dump({"m.py:10:f": 400, "m.py:11:f": 200, "m.py:12:f": 100}))
        self.save("saved", json.dumps(self.saved()))
        sizes = {"m.py:10:f": 400, "m.py:11:f": 30, "m.py:12:f": 200, "m.py:13:f": 100}
        self.save("run", dump(sizes))
        for baseline in ("base", "saved"):
            with self.subTest(baseline):
                sites = self.growth(baseline)["sites"]
                self.assertEqual(sites, [{"site": "m.py:11:f", "bytes": 30 * MIB}])

    def test_moved_lines_that_also_grew_are_told_apart_by_what_they_call(self):
        def attention(line: int, mib: int) -> Record:
            content = dump({f"m.py:{line}:f": 2 * mib, f"m.py:{line + 1}:f": mib})
            for held, name in zip(content["segments"], ("softmax", "dropout")):
                callee = frame("/site-packages/torch/nn/functional.py", 9, name)
                held["blocks"][0]["frames"].insert(0, callee)
                for event in content["device_traces"][0]:
                    if event["addr"] == held["address"]:
                        event["frames"] = held["blocks"][0]["frames"]
            return content

        self.save("base/dump", attention(43, 48))
        self.save("saved", json.dumps(self.saved()))
        self.save("run", attention(48, 96))
        for baseline in ("base", "saved"):
            self.assertEqual(
                column(self.growth(baseline)["sites"], "site", "bytes"),
                [("m.py:48:f", 96 * MIB), ("m.py:49:f", 48 * MIB)],
            )

    def test_sites_that_saved_statistics_leave_out_are_not_blamed_in_full(self):
        sizes = {f"layer{n}.py:1:make": 200 - 2 * n for n in range(60)}
        self.save("base/dump", dump(sizes))
        self.save("saved", json.dumps(self.saved()))
        self.save("run", dump({**sizes, "layer0.py:1:make": 210}))
        sites = self.growth("saved", 0)["sites"]
        self.assertEqual(sites, [{"site": "layer0.py:1:make", "bytes": 10 * MIB}])

    def test_a_device_meets_its_rank_or_else_its_device_or_else_the_highest(self):
        for step, rank, device, size in (
            (1, 0, 0, 12),
            (2, 0, 0, 10),
            (1, 1, 1, 20),
            (1, 2, 2, 30),
        ):
            self.save(f"old/rank{rank}_iter{step}", dump({WEIGHTS: size}, device=device))
        for rank, device in ((0, 2), (7, 1), (8, 5)):
            self.save(f"new/rank{rank}_iter1", dump({WEIGHTS: 2}, device=device))
        self.save("saved", json.dumps(self.saved("old")))
        for baseline in ("old", "saved"):
            checks = self.document("check", "new", "--baseline", baseline, "--max-growth=0")[
                "checks"
            ]
            expected = [(0, 12 * MIB), (7, 20 * MIB), (8, 30 * MIB)]
            self.assertEqual(column(checks, "rank", "baseline"), expected)

    def test_a_rank_that_left_no_snapshot_is_named(self):
        def check(job):
            return self.memviz("check", job, "--baseline", "old", "--max-growth=0")

        for job, ranks in {"old": "0123", "gap": "013", "half": "02", "more": "01234"}.items():
            for rank in ranks:
                self.save(f"{job}/snapshot_{rank}.pickle", dump({WEIGHTS: 2}))
        self.assert_warned(check("gap"), "no snapshot of the baseline's rank 2;")
        self.assert_warned(check("half"), "rank 1 and rank 3;")
        for job in ("more", "gap/snapshot_3.pickle"):
            self.assertEqual(check(job).err, "")

    def test_a_baseline_without_history_never_passes(self):
        self.save("base/dump", NO_HISTORY)
        self.save("saved", json.dumps(self.saved()))
        for baseline in ("base", "saved"):
            self.assertIn("baseline has no history", self.growth(baseline, "1TiB", 2)["message"])

    def test_a_baseline_that_cannot_be_used_is_named(self):
        text = json.dumps(self.saved())
        self.save("partly/snapshot_0.pickle", SMALL)
        self.save("partly/snapshot_1.pickle", b"")
        contents = {
            "empty": "",
            "cut": text[: len(text) // 2],
            "later": text.replace('"schema": 1', '"schema": 2'),
            "no-peak": text.replace('"peak":', '"summit":'),
            "negative": text.replace(str(500 * MIB), "-1"),
            "table": self.output("stats", "base"),
            "other-report": self.output("top", "run", "--format", "json"),
            "foreign": pickle.dumps({"step": 1}),
        }
        for name in ("missing", "partly", *(self.save(*item) for item in contents.items())):
            with self.subTest(name):
                limits = ("--max-growth", "1TiB", "--max-peak", "1TiB", "--format", "json")
                result = self.memviz("check", "run", "--baseline", name, *limits)
                self.assertEqual(result.status, 2)
                self.assertRegex(result.err, rf"\Amemviz: {name}[^\n]+; ")
                checks = json.loads(result.out)["checks"]
                answers = {check["name"]: (check["answered"], check["passed"]) for check in checks}
                self.assertEqual(answers, {"max-peak": (True, True), "max-growth": (False, False)})

                page = self.memviz("report", "run", "--baseline", name, "--format", "markdown")
                self.assertEqual((page.status, page.out.count("## Findings")), (2, 1))
                self.assertNotIn("Against the baseline", page.out)
