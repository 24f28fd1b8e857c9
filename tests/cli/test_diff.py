"""`diff`: what grew and shrank, with lines that only moved paired up."""

from __future__ import annotations

import csv
import json
import pickle
from collections import Counter

from recorded import RECORDINGS, final_sites, leaking_site, snapshot_of
from simulated import KIB, bytes_by_name
from support import CliTest, Picture, Record, block, frame, segment, snapshot


def line(number: int, function: str = "step", file: str = "t.py") -> Record:
    return frame(f"/work/{file}", number, function)


def torch(function: str, number: int = 7) -> Record:
    return frame("/env/lib/python3.12/site-packages/torch/ops.py", number, function)


def held(*blocks: Record, freed: tuple[Record, ...] = (), device: int = 0) -> Record:
    """A snapshot whose log makes the blocks, then makes and frees those in `freed`."""

    def event(action: str, address: int, item: Record) -> Record:
        fields = {"addr": address, "size": item["size"], "stream": 0, "frames": item["frames"]}
        return {"action": action, **fields}

    segments, made, undone = [], [], []
    for index, item in enumerate((*blocks, *freed)):
        address = (100 * device + index + 1) << 32
        made += [event(action, address, item) for action in ("segment_alloc", "alloc")]
        if index < len(blocks):
            segments.append(segment({**item, "address": address}, address=address, device=device))
        else:
            actions = ("free_requested", "free_completed", "segment_free")
            undone += [event(action, address, item) for action in actions]
    return snapshot(*segments, device_traces=[[]] * device + [made + undone])


def together(*devices: Record) -> Record:
    segments = [item for device in devices for item in device["segments"]]
    return snapshot(*segments, device_traces=[device["device_traces"][-1] for device in devices])


def lines(kib_by_line: dict[int, int], freed: tuple[int, ...] = ()) -> Record:
    """One function, whose lines call nothing that would tell them apart."""
    blocks = (block(kib * KIB, line(number)) for number, kib in kib_by_line.items())
    return held(*blocks, freed=tuple(block(KIB, line(number)) for number in freed))


def calls(*rows: tuple[int, str, int]) -> Record:
    """One function, as rows of its line, what that calls, and KiB."""
    return held(*(block(kib * KIB, line(number), torch(callee)) for number, callee, kib in rows))


MAIN = line(1, "main")
BEFORE = held(
    block(8 * KIB, MAIN, line(10, "grew")),
    block(16 * KIB, MAIN, line(20, "shrank")),
    block(4 * KIB, MAIN, line(30, "gone")),
    block(2 * KIB, MAIN, line(40, "same")),
)
AFTER = held(
    block(8 * KIB, MAIN, line(10, "grew")),
    block(16 * KIB, MAIN, line(10, "grew")),
    block(6 * KIB, MAIN, line(20, "shrank")),
    block(2 * KIB, MAIN, line(40, "same")),
    block(KIB, MAIN, line(50, "new", "u.py")),
)
COLUMNS = ("site", "before", "after", "delta", "before_count", "after_count")
ROWS = [
    ("t.py:10:grew", 8192, 24576, 16384, 1, 2),
    ("t.py:20:shrank", 16384, 6144, -10240, 1, 1),
    ("t.py:30:gone", 4096, 0, -4096, 1, 0),
    ("u.py:50:new", 0, 1024, 1024, 0, 1),
]
CELLS = [
    ["8.0 KiB", "24.0 KiB", "+16.0 KiB", "1 → 2", "t.py:10:grew"],
    ["16.0 KiB", "6.0 KiB", "-10.0 KiB", "1 → 1", "t.py:20:shrank"],
    ["4.0 KiB", "0 B", "-4.0 KiB", "1 → 0", "t.py:30:gone"],
    ["0 B", "1.0 KiB", "+1.0 KiB", "0 → 1", "u.py:50:new"],
]


class DiffTest(CliTest):
    def files(self, before: Record = BEFORE, after: Record = AFTER) -> tuple[str, str]:
        return self.write("a.pkl", pickle.dumps(before)), self.write("b.pkl", pickle.dumps(after))

    def diff(self, before: Record, after: Record, form: str, *args: object) -> str:
        return self.output("diff", *self.files(before, after), "--format", form, *args)

    def report(self, before: Record, after: Record, *args: object) -> Record:
        report = json.loads(self.diff(before, after, "json", *args))
        self.assertEqual(report["delta"], report["after"] - report["before"])
        listed = sum(row["delta"] for row in report["rows"])
        self.assertEqual(listed + report["other"], report["delta"])
        return report

    def changes(self, before: Record, after: Record, *args: object) -> dict[str, float]:
        """In KiB."""
        rows = self.report(before, after, *args)["rows"]
        return {row["site"]: row["delta"] / KIB for row in rows}

    def folded(self, before: Record, after: Record, *args: object) -> dict[str, tuple[int, int]]:
        rows = [
            row.rsplit(" ", 2) for row in self.diff(before, after, "folded", *args).splitlines()
        ]
        stacks = {stack: (int(first), int(second)) for stack, first, second in rows}
        self.assertEqual(len(stacks), len(rows), "a stack is listed twice")
        return stacks

    def assert_unchanged(self, before: Record, after: Record, *args: object) -> None:
        self.assertEqual(self.changes(before, after, *args), {})
        stacks = self.folded(before, after, *args)
        self.assertTrue(stacks)
        self.assertEqual({stack: (a, b) for stack, (a, b) in stacks.items() if a != b}, {})


class Formats(DiffTest):
    def test_json_ranks_sites_by_absolute_change(self):
        report = self.report(BEFORE, AFTER)
        self.assertEqual([tuple(row[key] for key in COLUMNS) for row in report["rows"]], ROWS)
        expected = {"schema": 1, "before": 30 * KIB, "after": 33 * KIB, "other": 0}
        expected |= {"before_file": "a.pkl", "after_file": "b.pkl"}
        self.assertEqual({key: report[key] for key in expected}, expected)

    def test_csv(self):
        rows = csv.DictReader(self.diff(BEFORE, AFTER, "csv").splitlines())
        expected = [list(map(str, row)) for row in ROWS]
        self.assertEqual([[row[key] for key in COLUMNS] for row in rows], expected)

    def test_text_and_markdown(self):
        for form in ("text", "markdown"):
            with self.subTest(form):
                text = self.diff(BEFORE, AFTER, form)
                summary = "grew by 3.0 KiB (10.0%), from 30.0 KiB to 33.0 KiB"
                self.assertIn(summary, " ".join(text.split()))
                plain = text.translate(dict.fromkeys(map(ord, "|`█▉▊▋▌▍▎▏")))
                rows = [row.split() for row in plain.splitlines() if "→" in row]
                self.assertEqual(rows, [" ".join(cells).split() for cells in CELLS])

    def test_folded_has_both_sizes_of_every_stack(self):
        expected = {f"t.py:1:main;{site}": (before, after) for site, before, after, *_ in ROWS}
        expected["t.py:1:main;t.py:40:same"] = (2048, 2048)
        self.assertEqual(self.folded(BEFORE, AFTER), expected)

    def test_the_graph_gives_each_stack_the_larger_of_its_sizes(self):
        picture = Picture(self.output("diff", *self.files()))
        kib = {"t.py:10:grew": 24, "t.py:20:shrank": 16, "t.py:30:gone": 4, "u.py:50:new": 1}
        for name, size in kib.items():
            share = (picture[name].width + 1) / (picture["all"].width + 1)
            self.assertAlmostEqual(share, size / 47, places=4, msg=name)
        self.assertEqual([box.name for box in picture.boxes if "gone" in box.style], [ROWS[2][0]])

    def test_growth_is_red_and_loss_blue_unless_negated(self):
        for options, red, blue in (([], 0, 1), (["--negate"], 1, 0)):
            picture = Picture(self.diff(BEFORE, AFTER, "svg", *options))
            self.assertGreater(*picture.fill(ROWS[red][0])[::2])
            self.assertLess(*picture.fill(ROWS[blue][0])[::2])

    def test_a_side_that_holds_nothing(self):
        self.assertEqual(self.changes(snapshot(), lines({10: 4})), {"t.py:10:step": 4})
        picture = Picture(self.diff(lines({10: 4}), snapshot(), "svg"))
        self.assertIn("gone", picture["t.py:10:step"].style)
        self.assertEqual(picture["t.py:10:step"].width, picture["all"].width)

    def test_rows_past_the_limit_are_summed(self):
        before = held(*(block(40 * KIB, line(1, f"f{n}")) for n in range(1, 31)))
        after = held(*(block((40 + n * (-1) ** n) * KIB, line(1, f"f{n}")) for n in range(1, 31)))
        for options, shown in (([], 25), (["-n", 2], 2), (["-n", 99], 30)):
            report = self.report(before, after, *options)
            deltas = [n * (-1) ** n * KIB for n in range(30, 0, -1)]
            self.assertEqual([row["delta"] for row in report["rows"]], deltas[:shown])
            self.assertEqual(report["other"], sum(deltas[shown:]))
        self.assertRegex(self.diff(before, after, "text"), r"-3\.0 KiB +\(5 more\)")

    def test_the_library_frame_that_grew_is_named(self):
        before = calls((10, "big", 64), (10, "small", 1))
        (row,) = self.report(before, calls((10, "big", 64), (10, "small", 9)))["rows"]
        self.assertEqual((row["site"], row["via"]), ("t.py:10:step", "ops.py:7:small"))

    def test_a_side_may_be_standard_input(self):
        before, after = self.files()
        text = self.output("diff", "-", after, "--format", "csv", stdin=pickle.dumps(BEFORE))
        self.assertEqual(text, self.output("diff", before, after, "--format", "csv"))


class Blocks(DiffTest):
    def test_streams_and_addresses_do_not_split_stacks(self):
        def spread(*places: tuple[int, int]) -> Record:
            item = block(KIB, MAIN)
            return snapshot(*(segment(item, stream=s, address=a << 20) for s, a in places))

        before, after = spread((0, 1), (7, 2)), spread((8, 3), (9, 4), (9, 5))
        self.assertEqual(self.folded(before, after), {"t.py:1:main": (2048, 3072)})
        self.assertEqual(self.changes(before, after), {"t.py:1:main": 1})

    def test_only_allocated_blocks_count_and_by_their_whole_size(self):
        after = segment(
            block(2 * KIB, MAIN, requested_size=1500),
            block(8 * KIB, MAIN, state="inactive"),
            block(16 * KIB, MAIN, state="active_pending_free"),
        )
        sides = snapshot(segment(block(KIB, MAIN))), snapshot(after)
        self.assertEqual(self.folded(*sides), {"t.py:1:main": (1024, 2048)})
        self.assertEqual(self.changes(*sides), {"t.py:1:main": 1})
        pending = self.changes(*sides, "--state", "active_pending_free")
        self.assertEqual(pending, {"t.py:1:main": 16})

    def test_filters_apply_to_both_sides(self):
        report = self.report(BEFORE, AFTER, "--ignore", "grew|gone")
        self.assertEqual((report["before"], report["after"]), (18 * KIB, 9 * KIB))
        stacks = self.folded(BEFORE, AFTER, "--focus", "shrank", "--hide", "main")
        self.assertEqual(stacks, {"t.py:20:shrank": (16384, 6144)})

    def test_adding_up_by_file(self):
        self.assertEqual(self.changes(BEFORE, AFTER, "--by", "file"), {"t.py": 2, "u.py": 1})


class MomentsAndDevices(DiffTest):
    @staticmethod
    def device(number: int, end: int, more_at_peak: int) -> Record:
        passing = block(more_at_peak * KIB, line(1, "passing"))
        return held(block(end * KIB, MAIN), freed=(passing,), device=number)

    def totals(self, before: Record, after: Record, *args: object) -> tuple[object, int, int]:
        """The device and the KiB of each side, on which tables and graphs must agree."""
        report = self.report(before, after, *args)
        sums = [sum(side) for side in zip(*self.folded(before, after, *args).values())]
        self.assertEqual(sums, [report["before"], report["after"]])
        return report["device"], report["before"] / KIB, report["after"] / KIB

    def test_the_moment_applies_to_both_sides(self):
        sides = self.device(0, 1, 10), self.device(0, 2, 30)
        self.assertEqual(self.totals(*sides), (None, 1, 2))
        self.assertEqual(self.totals(*sides, "--at", "peak"), (0, 11, 32))
        self.assertEqual(self.totals(*sides, "--at", "event:1"), (0, 1, 2))

    def test_the_end_merges_devices_and_the_later_file_picks_one_for_a_peak(self):
        before = together(self.device(0, 1, 100), self.device(1, 2, 10))
        after = together(self.device(0, 4, 20), self.device(1, 8, 50))
        self.assertEqual(self.totals(before, after), (None, 3, 12))
        self.assertEqual(self.totals(before, after, "--at", "peak"), (1, 12, 58))
        self.assertEqual(self.totals(after, before, "--at", "peak"), (0, 24, 101))
        self.assertEqual(self.totals(before, after, "--at", "peak", "--device", 0), (0, 101, 24))
        self.assertEqual(self.totals(before, after, "--device", 1), (1, 2, 8))

    def test_two_ranks_are_compared_on_their_own_devices(self):
        sides = self.device(0, 1, 10), self.device(3, 2, 30)
        self.assertEqual(self.totals(*sides, "--at", "peak")[1:], (11, 32))
        self.assert_warned(self.memviz("diff", *self.files(*sides), "--at", "peak"), "0", "3")


class MovedLines(DiffTest):
    def test_a_whole_file_shifts(self):
        for shift in (3, -3, 500):
            after = lines({10 + shift: 4, 20 + shift: 4, 30 + shift: 64})
            self.assert_unchanged(lines({10: 4, 20: 4, 30: 64}), after)

    def test_only_the_lines_below_an_insertion_shift(self):
        self.assert_unchanged(lines({10: 4, 20: 8, 30: 64}), lines({10: 4, 22: 8, 35: 64}))

    def test_a_shift_lands_on_the_old_number_of_the_next_line(self):
        self.assert_unchanged(lines({10: 4, 11: 64}), lines({11: 4, 12: 64}))
        self.assert_unchanged(lines({10: 4, 11: 64, 12: 8}), lines({9: 4, 10: 64, 11: 8}))

    def test_a_shift_lands_among_lines_of_similar_size(self):
        self.assert_unchanged(lines({10: 60, 11: 64}), lines({11: 60, 12: 64}))

    def test_a_new_line_takes_the_number_of_the_one_it_pushed_down(self):
        changes = self.changes(lines({10: 4, 11: 64}), lines({10: 16, 11: 4, 12: 64}))
        self.assertEqual(changes, {"t.py:10:step": 16})

    def test_a_removed_line_is_kept_apart_from_the_one_that_took_its_number(self):
        sides = lines({10: 16, 11: 4, 12: 64}), lines({10: 4, 11: 64})
        self.assertEqual(self.changes(*sides), {"t.py:10:step (removed)": -16})
        self.assertEqual(self.folded(*sides)["t.py:10:step (removed)"], (16 * KIB, 0))

    def test_a_line_that_moved_and_grew_is_one_row_under_its_later_number(self):
        sides = lines({10: 4, 20: 8}), lines({13: 4, 23: 80})
        (row,) = self.report(*sides)["rows"]
        got = [row[key] for key in ("site", "before", "after", "moved_from")]
        self.assertEqual(got, ["t.py:23:step", 8 * KIB, 80 * KIB, "t.py:20:step"])
        self.assertIn("was line 20", self.diff(*sides, "text"))

    def test_what_lines_call_tells_them_apart_when_all_of_them_grow(self):
        before = calls((10, "embed", 4), (11, "attend", 8))
        after = calls((11, "embed", 8), (12, "attend", 16))
        self.assertEqual(self.changes(before, after), {"t.py:11:step": 4, "t.py:12:step": 8})

    def test_a_line_moves_past_others(self):
        before = calls((10, "embed", 4), (20, "attend", 64), (30, "norm", 8))
        after = calls((19, "attend", 64), (29, "norm", 8), (30, "embed", 4))
        self.assert_unchanged(before, after)

    def test_two_lines_swap_their_numbers(self):
        before = calls((10, "embed", 4), (11, "attend", 64))
        self.assert_unchanged(before, calls((10, "attend", 64), (11, "embed", 4)))

    def test_outer_frames_move_too(self):
        def stacks(*numbers: int) -> Record:
            blocks = zip(numbers, (4 * KIB, 8 * KIB))
            return held(*(block(size, line(n, "main"), line(90), torch("f")) for n, size in blocks))

        expected = {
            "t.py:6:main;t.py:90:step;ops.py:7:f": (4096, 4096),
            "t.py:7:main;t.py:90:step;ops.py:7:f": (8192, 8192),
        }
        self.assertEqual(self.folded(stacks(5, 6), stacks(6, 7)), expected)

    def test_a_library_upgrade_is_no_change(self):
        before, after = (held(block(KIB, MAIN, torch("f", number))) for number in (7, 70))
        self.assert_unchanged(before, after)

    def test_moves_are_found_under_every_way_to_name_frames(self):
        sides = lines({10: 4, 11: 64}), lines({11: 4, 12: 64})
        self.assert_unchanged(*sides, "--full-paths")
        expected = {"t.py:11:step": (4096, 4096), "t.py:12:step": (65536, 65536)}
        self.assertEqual(self.folded(*sides, "--frames", "user"), expected)
        merged = self.folded(*sides, "--granularity", "function")
        self.assertEqual(list(merged.values()), [(68 * KIB, 68 * KIB)])

    def test_lines_that_both_logs_show_have_not_moved(self):
        expected = {"t.py:10:step": -64, "t.py:20:step": 64}
        before = lines({10: 64}, freed=(20,))
        self.assertEqual(self.changes(before, lines({20: 64}, freed=(10,))), expected)
        self.assertEqual(self.changes(before, lines({20: 64}, freed=(10, 30))), expected)

    def test_another_function_or_file_is_a_loss_and_a_gain(self):
        for place, site in (
            (line(10, "run"), "t.py:10:run"),
            (line(10, file="u.py"), "u.py:10:step"),
        ):
            changes = self.changes(lines({10: 4}), held(block(4 * KIB, place)))
            self.assertEqual(changes, {"t.py:10:step": -4, site: 4})

    def test_exact_lines_pairs_nothing(self):
        sides = lines({10: 4, 11: 64}), lines({11: 4, 12: 64})
        expected = {"t.py:10:step": -4, "t.py:11:step": -60, "t.py:12:step": 64}
        self.assertEqual(self.changes(*sides, "--exact-lines"), expected)
        self.assertEqual(self.folded(*sides, "--exact-lines")["t.py:11:step"], (65536, 4096))


def shifted(name: str, shift: int) -> Record:
    """The recording, as if every file had gained lines at its top."""
    copy = snapshot_of(name)
    blocks = (item for each in copy["segments"] for item in each["blocks"])
    records = (*blocks, *(event for log in copy["device_traces"] for event in log))
    frames = {id(item): item for record in records for item in record.get("frames", ())}
    for item in frames.values():
        item["line"] += shift
    return copy


def with_short_log(name: str, entries: int) -> Record:
    copy = snapshot_of(name)
    return {**copy, "device_traces": [log[-entries:] for log in copy["device_traces"]]}


def sites_at_peak(name: str) -> dict[str, int]:
    return bytes_by_name(RECORDINGS[name].ask("top", "--at", "peak", "-n", 1000))


class RecordedRuns(DiffTest):
    def assert_changes(self, sides: list[Record], sites: list[dict[str, int]], moment: str) -> None:
        expected = Counter(sites[1])
        expected.subtract(sites[0])
        changes = self.changes(*sides, "--at", moment, "-n", 1000)
        self.assertEqual(changes, {site: n / KIB for site, n in expected.items() if n})

    def test_a_larger_model_peak_against_peak(self):
        names = "d_adamw", "c_batch_08"
        sites = [sites_at_peak(name) for name in names]
        true_peaks = [RECORDINGS[name].end("peak")["allocated"] for name in names]
        self.assertEqual([sum(side.values()) for side in sites], true_peaks)
        self.assert_changes([snapshot_of(name) for name in names], sites, "peak")

    def test_the_same_code_dumped_at_different_points_of_a_step(self):
        sides = [snapshot_of("d_adamw"), snapshot_of("b_full_forward")]
        self.assert_changes(sides, [*map(final_sites, sides)], "end")

    def test_the_same_code_with_a_log_that_shows_only_some_lines(self):
        for entries in (1, 60, 200):
            with self.subTest(entries=entries):
                sides = [with_short_log(name, entries) for name in ("b_full_forward", "d_adamw")]
                sites = [bytes_by_name(self.top(side)) for side in sides]
                self.assert_changes(sides, sites, "end")

    def top(self, side: Record) -> Record:
        text = self.output("top", "-n", 1000, "--format", "json", stdin=pickle.dumps(side))
        return json.loads(text)

    def test_a_commit_that_only_shifts_lines(self):
        for shift in (1, 2, 17):
            for moment in ("end", "peak"):
                with self.subTest(moment, shift=shift):
                    sides = snapshot_of("d_adamw"), shifted("d_adamw", shift)
                    self.assert_unchanged(*sides, "--at", moment)

    def test_a_planted_regression_comes_first_though_every_line_moved(self):
        sides = snapshot_of("e_fine_steady"), shifted("e_leak_cache", 1)
        site = leaking_site()
        file, number, function = site.split(":")
        for moment, sites, counters in (
            ("end", final_sites(snapshot_of("e_leak_cache")), "current"),
            ("peak", sites_at_peak("e_leak_cache"), "peak"),
        ):
            with self.subTest(moment):
                report = self.report(*sides, "--at", moment)
                first = report["rows"][0]
                moved = f"{file}:{int(number) + 1}:{function}"
                self.assertEqual((first["site"], first["delta"]), (moved, sites[site]))
                true_total = RECORDINGS["e_leak_cache"].end(counters)["allocated"]
                self.assertEqual(report["after"], true_total)


class Refusals(DiffTest):
    def test_anything_but_two_files(self):
        before, after = self.files()
        for files in ([], [before], [before, after, after]):
            self.assert_refused(self.memviz("diff", *files), "two files")
        self.assert_refused(self.memviz("diff", "-", "-"), "standard input")

    def test_the_unreadable_side_is_named_and_nothing_is_written(self):
        good, _ = self.files()
        for bad in ("missing.pkl", self.write("cut.pkl", pickle.dumps(AFTER)[:99])):
            for files in ([good, bad], [bad, good]):
                self.assert_refused(self.memviz("diff", *files, "-o", "out.json"), bad)
        self.assertFalse((self.dir / "out.json").exists())

    def test_the_side_without_the_moment_or_the_device_is_named(self):
        good, bare = self.files(BEFORE, snapshot(segment(block(KIB, MAIN))))
        for files in ([good, bare], [bare, good]):
            self.assert_refused(self.memviz("diff", *files, "--at", "peak"), bare, "no history")
        both, one = self.files(together(BEFORE, held(block(KIB, MAIN), device=1)), AFTER)
        self.assert_refused(self.memviz("diff", both, one, "--device", 1), one, "device 1")

    def test_options_that_do_not_apply_to_the_format(self):
        for form, *option in (
            ("svg", "--rows", 3),
            ("folded", "--by", "file"),
            ("folded", "--negate"),
            ("text", "--title", "x"),
            ("json", "--group-by", "device"),
            ("markdown", "--reverse"),
        ):
            with self.subTest(form, option=option):
                result = self.memviz("diff", *self.files(), "--format", form, *option)
                self.assert_refused(result, option[0], form)

    def test_formats_of_other_commands(self):
        self.assert_refused(self.memviz("diff", *self.files(), "--format", "pprof"), "pprof")
        self.assert_refused(self.memviz("diff", *self.files(), "-o", "d.html"), "html")
