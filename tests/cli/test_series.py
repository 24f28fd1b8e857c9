"""`leaks` and `check --no-leaks` over the checkpoints of a rank."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

from recorded import data_of, leaking_site
from test_many_files import CACHE, MIB, WEIGHTS, JobTest, column, dump, joined

STEPS = "job/iteration_{}/rank0_memory_snapshot.pickle"
LEAK = (10, 20, 30, 40, 50, 60)
DECOYS = {
    WEIGHTS: (500, 500, 500, 500, 500, 500),
    "warm.py:1:warm_up": (100, 200, 300, 400, 400, 400),
    "jump.py:1:early": (0, 900, 900, 900, 900, 900),
    "jump.py:2:late": (2, 2, 2, 2, 2, 900),
    "saw.py:1:sawtooth": (100, 200, 300, 100, 200, 300),
    "saw.py:2:emptied": (2, 4, 0, 6, 8, 10),
    "drain.py:1:shrinking": (60, 50, 40, 30, 20, 10),
}


class SeriesTest(JobTest):
    def series(
        self, sizes: Mapping[str, Sequence[int]], pattern: str = STEPS, history: bool = False
    ) -> None:
        """A checkpoint every five steps, from step 5, and every 20 seconds."""
        for index, row in enumerate(zip(*sizes.values())):
            content = dump(dict(zip(sizes, row)), history=history, seconds=20 * index)
            self.save(pattern.format(5 + 5 * index), content)

    def suspects(self, *args: object) -> list[str]:
        return column(self.document("leaks", *args)["suspects"], "site")


class Verdicts(SeriesTest):
    def test_a_small_dip_does_not_hide_a_leak(self):
        self.series({CACHE: (10, 200, 400, 398, 800, 1000)})
        self.assertEqual(self.suspects("job"), [CACHE])

    def test_growth_that_has_stopped_is_still_named(self):
        self.series({CACHE: (100, 200, 300, 400, 500, 500)})
        self.assertEqual(self.suspects("job"), [])
        self.assertIn(f"{CACHE} grew the most, by 400.0 MiB", self.output("leaks", "job"))

    def test_different_programs_are_no_series(self):
        for name in ("eval", "serve", "train"):
            self.save(f"runs/{name}.pickle", dump({f"{name}.py:1:main": 100}, history=False))
        self.assertEqual(self.memviz("check", "runs", "--no-leaks").status, 2)
        self.assertIn("add --series", self.output("leaks", "runs").replace("\n", " "))
        self.assertEqual(self.memviz("check", "runs", "--no-leaks", "--series").status, 0)

    def test_a_leak_is_found_among_larger_decoys_without_any_history(self):
        self.series({**DECOYS, CACHE: LEAK})
        report = self.document("leaks", "job")
        found = column(report["suspects"], "site", "bytes", "growth_per_step", "evidence")
        self.assertEqual(found, [(CACHE, 60 * MIB, 2 * MIB, "series")])
        self.assertIs(report["conclusive"], True)
        self.assertIn(f"{CACHE} keeps growing, by 2.0 MiB a step", self.prose("leaks", "job"))

        (check,) = self.document("check", "job", "--no-leaks", status=1)["checks"]
        self.assertEqual(check["sites"], [{"site": CACHE, "bytes": 50 * MIB}])

    def test_decoys_alone_pass(self):
        self.series(DECOYS)
        self.assertEqual(self.suspects("job"), [])
        self.assertIs(self.document("check", "job", "--no-leaks")["passed"], True)

    def test_leaks_that_pause_or_start_late_are_found_fastest_first(self):
        sizes = {
            "a.py:1:alternate": (2, 2, 4, 4, 6, 6, 8, 8),
            "b.py:1:late": (0, 0, 0, 0, 0, 20, 40, 60),
            "c.py:1:steady": (100, 102, 104, 106, 108, 110, 112, 114),
        }
        self.series(sizes)
        self.assertEqual(self.suspects("job"), ["b.py:1:late", "c.py:1:steady", "a.py:1:alternate"])
        self.assertEqual(self.suspects("job", "-n", 1), ["b.py:1:late"])
        self.assertEqual(self.suspects("job", "--focus", "steady"), ["c.py:1:steady"])

    def test_a_small_leak_is_found_under_many_larger_sites(self):
        self.series({**{f"layer.py:{n}:make": (50,) * 3 for n in range(1, 1200)}, CACHE: (2, 4, 6)})
        self.assertEqual(self.suspects("job"), [CACHE])
        (check,) = self.document("check", "job", "--no-leaks", status=1)["checks"]
        self.assertEqual(column(check["sites"], "site"), [CACHE])

    def test_two_checkpoints_list_what_grew_but_settle_nothing(self):
        self.series({WEIGHTS: (100, 100), CACHE: (10, 20)})
        report = self.document("leaks", "job")
        self.assertIs(report["conclusive"], False)
        self.assertEqual(column(report["series"][0]["sites"], "site"), [CACHE])
        checks = self.document("check", "job", "--no-leaks", status=2)["checks"]
        self.assertEqual(set(column(checks, "answered", "passed")), {(False, False)})

    def test_a_rank_with_too_few_checkpoints_is_not_covered_by_the_others(self):
        self.series({WEIGHTS: (100, 100, 100)})
        self.series({WEIGHTS: (100,)}, STEPS.replace("rank0", "rank1"))
        checks = self.document("check", "job", "--no-leaks", status=2)["checks"]
        self.assertEqual(sorted(column(checks, "rank", "answered")), [(0, True), (1, False)])

    def test_a_leak_in_the_logs_of_several_ranks_is_one_row(self):
        for rank in range(2):
            self.save(
                f"job/rank{rank}",
                data_of("e_leak_cache"),
            )
        found = column(self.document("leaks", "job")["suspects"], "site", "evidence", "ranks")
        self.assertEqual(found, [(leaking_site(), "log", 2)])


class Figures(SeriesTest):
    def test_each_change_and_the_rate_from_first_to_last(self):
        self.series({WEIGHTS: (100, 120, 80), CACHE: (10, 20, 70)}, history=True)
        (series,) = self.document("leaks", "job")["series"]
        self.assertEqual(
            column(series["checkpoints"], "step", "allocated", "delta"),
            [(5, 110 * MIB, None), (10, 140 * MIB, 30 * MIB), (15, 150 * MIB, 10 * MIB)],
        )
        keys = ("first", "last", "growth", "growth_per_step", "growth_per_second")
        self.assertEqual([series[key] / MIB for key in keys], [110, 150, 40, 4, 1])
        self.assertEqual(
            series["sites"],
            [{"site": CACHE, "first": 10 * MIB, "last": 70 * MIB, "growth": 60 * MIB}],
        )

    def test_without_steps_the_rate_is_by_checkpoint_and_may_be_negative(self):
        self.series({WEIGHTS: (100, 80, 60)}, "job/dump{}.pickle")
        (series,) = self.document("leaks", "job")["series"]
        found = column([series], "step_unit", "growth_per_step", "growth_per_second")
        self.assertEqual(found, [("checkpoint", -20 * MIB, None)])


class Grouping(SeriesTest):
    def test_ranks_are_followed_apart_under_every_naming(self):
        patterns = (
            "a/iteration_{0}/rankR_memory_snapshot.pickle",
            "b/step_{0}/R_step_{0}.pickle",
            "c/memory_snapshot-rankR_iter{0}.pickle",
            "d/step{0}/update_rankR_pid77.pickle",
            "e/{0}.75-TP-R-memory.pickle",
            "f/step{0}/snapshot_R.pickle",
        )
        for pattern in patterns:
            for rank, sizes in enumerate([(10, 10, 10), (10, 20, 30), (10, 30, 50)]):
                self.series({CACHE: sizes}, pattern.replace("R", str(rank)))
            with self.subTest(pattern):
                report = self.document("leaks", pattern[0])
                growth = column(report["series"], "rank", "growth")
                self.assertEqual(growth, [(0, 0), (1, 20 * MIB), (2, 40 * MIB)])
                suspects = column(report["suspects"], "site", "ranks", "rank")
                self.assertEqual(suspects, [(CACHE, 2, 2)])

    def test_ranks_of_one_step_are_a_series_only_on_request(self):
        self.series({CACHE: LEAK}, "job/snapshot_{}.pickle")
        self.assertEqual(self.suspects("job"), [])
        self.assertEqual(self.suspects("job", "--series"), [CACHE])
        self.assertEqual(self.memviz("check", "job", "--no-leaks").status, 2)
        self.assertEqual(self.memviz("check", "job", "--no-leaks", "--series").status, 1)

    def test_unlike_names_are_followed_in_the_order_given(self):
        for name, size in (("start", 10), ("middle", 20), ("end", 30)):
            self.save(name, dump({CACHE: size}))
        self.assertEqual(self.suspects("start", "middle", "end"), [CACHE])
        self.assertEqual(self.suspects("end", "middle", "start"), [])

    def test_phases_of_a_step_are_compared_like_with_like(self):
        self.series({CACHE: (110, 120, 130)}, "job/step{}/rollout_rank0_pid7.pickle")
        self.series({CACHE: (10, 20, 30)}, "job/step{}/update_rank0_pid7.pickle")
        report = self.document("leaks", "job")
        self.assertEqual(column(report["series"], "growth"), [20 * MIB] * 2)
        self.assertEqual(column(report["suspects"], "site", "ranks"), [(CACHE, 1)])

    def test_devices_are_followed_apart(self):
        for step, size in enumerate((10, 20, 30)):
            content = joined(dump({CACHE: 40 - size}), dump({CACHE: size}, device=1))
            self.save(STEPS.format(step), content)
        found = column(self.document("leaks", "job")["suspects"], "site", "device")
        self.assertEqual(found, [(CACHE, 1)])
        self.assertEqual(self.suspects("job", "--device", 0), [])

    def test_a_failed_dump_leaves_the_rest_of_the_series(self):
        self.series({CACHE: LEAK})
        failed = self.save(STEPS.format(15), b"")
        report = self.document("leaks", "job", status=2)
        self.assertEqual(column(report["suspects"], "site", "growth_per_step"), [(CACHE, 2 * MIB)])
        self.assertEqual(column(report["unreadable"], "file"), [failed])
