"""The replay of consistent logs, against the simulator's own counters and blocks."""

from __future__ import annotations

from replay_checks import ReplayTest
from simulated import MIB, ChurnOptions, Settings, run_of

TIGHT = 700 * MIB  # random churn runs out of this now and then


class Replay(ReplayTest):
    def check(self, options: ChurnOptions) -> None:
        run = run_of(options)
        self.assertNotIn("warning", self.memviz("stats", stdin=run.data).err, options)
        for device in run.devices:
            with self.subTest(options=options, device=device.number):
                self.check_device(run.data, device)

    def check_churn(self, *shows: str, **changes: object) -> None:
        """A complete, a wrapped and a late log, each with all the actions in `shows`."""
        for start in ({"seed": 1}, {"seed": 2, "max_entries": 450}, {"record_from_call": 130}):
            options = ChurnOptions(**start, **changes)
            actions = {event["action"] for event in run_of(options).devices[0].events}
            self.assertLessEqual({"alloc", "free_completed", *shows}, actions)
            self.check(options)

    def test_default_settings(self):
        self.check_churn("segment_alloc", "segment_free", "snapshot")

    def test_pending_frees_on_several_streams(self):
        self.check_churn(streams=3)

    def test_private_pools(self):
        self.check_churn(pools=3, streams=2)

    def test_ooms_and_retries(self):
        self.check_churn("oom", settings=Settings(capacity=300 * MIB), streams=2)

    def test_expandable_segments(self):
        self.check_churn("segment_map", "segment_unmap", settings=Settings(expandable=True))

    def test_expandable_segments_with_streams_and_pools(self):
        settings = Settings(capacity=TIGHT, expandable=True)
        self.check_churn("segment_unmap", settings=settings, streams=2, pools=2)

    def test_max_split_size(self):
        self.check_churn(settings=Settings(max_split_size=24 * MIB), streams=2)

    def test_power_of_two_divisions(self):
        self.check_churn(settings=Settings(roundup_divisions=4))
        self.check(ChurnOptions(settings=Settings(roundup_divisions=16, expandable=True)))

    def test_several_devices_and_the_host(self):
        self.check_churn(devices=2, host=True, streams=2)

    def test_logs_of_a_few_events(self):
        for events in (1, 2, 3, 20):
            self.check(ChurnOptions(seed=events, calls=200, streams=3, max_entries=events))

    def test_peaks_of_many_wrapped_logs_are_within_their_bounds(self):
        underrated = 0
        for seed in range(40):
            run = run_of(ChurnOptions(seed, 150, streams=1 + seed % 2, max_entries=40 + 4 * seed))
            (device,) = run.devices
            underrated += device.total_doubt(device.truth["peak_event"]["allocated"]) > 0
            with self.subTest(seed=seed):
                self.check_stats(self.stats(run.data)[0], device)
        self.assertGreater(underrated, 5)
