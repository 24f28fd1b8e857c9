"""Budget files, and the budget and baseline of the first release, which must keep opening."""

from __future__ import annotations

import json

from support import TESTDATA, Record
from test_many_files import ACTIVATIONS, MIB, WEIGHTS, JobTest, column, dump


class BudgetTest(JobTest):
    def setUp(self) -> None:
        super().setUp()
        self.save("run", dump({WEIGHTS: 100}, {ACTIVATIONS: 20}))

    def limits(self, budget: Record | str, *args: object, status: int = 0) -> Record:
        self.save("ci/budget.json", budget if isinstance(budget, str) else json.dumps(budget))
        report = self.document("check", "run", "--budget", "ci/budget.json", *args, status=status)
        return dict(column(report["checks"], "name", "limit"))


class Valid(BudgetTest):
    def test_each_key_does_what_its_option_does(self):
        for key, value in (
            ("max_peak", "110MiB"),
            ("max_peak_reserved", "120MiB"),
            ("max_allocated", 100 * MIB - 1),
            ("max_reserved", 100 * MIB),
            ("max_fragmentation", "12.5%"),
            ("max_fragmentation", 0.125),
            ("no_oom", True),
            ("no_leaks", True),
        ):
            with self.subTest(key):
                option = "--" + key.replace("_", "-") + ("" if value is True else f"={value}")
                budget = self.save("budget.json", json.dumps({key: value}))
                from_file = self.memviz("check", "run", "--budget", budget, "--format", "json")
                self.assertEqual(len(json.loads(from_file.out)["checks"]), 1)
                self.assertEqual(from_file, self.memviz("check", "run", option, "--format", "json"))

    def test_numbers_of_bytes_are_exact(self):
        for text, size in (
            ("85899345921", 80 * 2**30 + 1),
            ("7e10", 7 * 10**10),
            ("2e9", 2 * 10**9),
        ):
            self.assertEqual(self.limits(f'{{"max_peak": {text}}}'), {"max-peak": size})

    def test_a_limit_of_zero_is_a_limit(self):
        self.assertEqual(self.limits({"max_peak": 0}, status=1), {"max-peak": 0})

    def test_false_turns_a_check_off(self):
        self.assertEqual(self.limits({"no_oom": True, "no_leaks": False}), {"no-oom": 0})

    def test_options_override_and_add(self):
        budget = {"max_peak": 1, "max_reserved": "1GiB", "no_oom": False}
        expected = {"max-peak": 2 << 30, "max-reserved": 1 << 30, "no-oom": 0}
        self.assertEqual(self.limits(budget, "--max-peak", "2GiB", "--no-oom"), expected)

    def test_a_file_saved_on_windows(self):
        self.assertEqual(self.limits('\ufeff{\r\n  "no_oom": true\r\n}\r\n'), {"no-oom": 0})

    def test_a_budget_from_a_pipe(self):
        report = self.document("check", "run", "--budget", "-", stdin='{"no_oom": true}')
        self.assertEqual(column(report["checks"], "name"), ["no-oom"])

    def test_the_baseline_is_beside_the_budget_unless_an_option_names_one(self):
        self.save("ci/base", dump({WEIGHTS: 200}))
        self.save("base", dump({WEIGHTS: 300}))
        for path, args, mib in (
            ("base", (), 220),
            ("../base", (), 330),
            (str(self.dir / "base"), (), 330),
            ("missing", ("--baseline", "base"), 330),
            ("base", ("--max-growth", "2MiB"), 202),
        ):
            with self.subTest(path, args=args):
                limits = self.limits({"baseline": path, "max_growth": "10%"}, *args)
                self.assertEqual(limits, {"max-growth": mib * MIB})


class Invalid(BudgetTest):
    def assert_all_refused(self, phrase_by_text: dict[str, str]) -> None:
        for text, phrase in phrase_by_text.items():
            with self.subTest(text):
                result = self.memviz("check", "run", "--budget", self.save("budget.json", text))
                self.assert_refused(result, phrase)

    def test_a_missing_file_is_named(self):
        self.assert_refused(self.memviz("check", "run", "--no-oom", "--budget", "gone"), "gone")

    def test_what_is_no_json_object_is_named(self):
        texts = ("", "[]", "70", "max_peak: 70GiB", '{"no_oom": true', '{"no_oom": true} {}')
        self.assert_all_refused(dict.fromkeys(texts, "budget.json"))

    def test_a_wrong_value_is_named_by_its_key(self):
        values = {
            "max_peak": ("lots", "", "50%", -1, 0.5, True, None, ["1GiB"]),
            "max_fragmentation": (25, "101%", "1GiB", -0.1),
            "max_growth": (0.02, "-2%"),
            "no_oom": (1, "true", None),
            "baseline": (1, "", None),
        }
        self.assert_all_refused(
            {json.dumps({key: value}): key for key in values for value in values[key]}
        )

    def test_unknown_and_repeated_keys_are_never_ignored(self):
        self.assert_all_refused(
            {
                '{"no_oom": true, "max_peek": 1}': "max_peek",
                '{"max_peak": 1, "max_peak": "1TiB"}': "twice",
                '{"max_peak": 1, "max-peak": "1TiB"}': "twice",
                '{"no_oom": true, "schema": 2}': "schema",
            }
        )

    def test_a_budget_that_would_check_nothing_is_an_error(self):
        self.assert_all_refused(
            {
                "{}": "no limit",
                '{"no_oom": false}': "no limit",
                '{"max_growth": "2%"}': "baseline",
                '{"baseline": "run"}': "growth",
            }
        )


class FirstRelease(BudgetTest):
    """Users commit such files. Never regenerate these two; add new ones beside them."""

    PEAK = 4_099_767_808

    def test_the_budget_sets_every_limit(self):
        for step in range(3):
            self.save(f"job/rank0_iter{step}", dump({WEIGHTS: 100}))
        checks = self.document("check", "job", "--budget", TESTDATA / "budget-v1.json")["checks"]
        expected = {
            "max-peak": 4 << 30,
            "max-peak-reserved": 9 << 29,
            "max-allocated": 4 * 10**9,
            "max-reserved": 5 * 10**9,
            "max-fragmentation": 0.25,
            "max-growth": self.PEAK * 102 // 100,
            "no-oom": 0,
            "no-leaks": 0,
        }
        self.assertEqual(dict(column(checks, "name", "limit")), expected)

    def test_the_baseline_gives_its_peak_and_its_sites(self):
        baseline = TESTDATA / "baseline-v1.json"
        largest = json.loads(baseline.read_text())["files"][0]["devices"][0]["peak_sites"][0]
        self.save("run", dump({largest["site"]: 5000}))
        args = ("check", "run", "--baseline", baseline, "--max-growth", "2%")
        (check,) = self.document(*args, status=1)["checks"]
        self.assertEqual(check["baseline"], self.PEAK)
        gain = 5000 * MIB - largest["bytes"]
        self.assertEqual(check["sites"], [{"site": largest["site"], "bytes": gain}])
