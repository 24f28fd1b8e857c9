"""memviz against what PyTorch itself counted, on the files of testdata/recordings."""

from __future__ import annotations

import re

from recorded import RECORDINGS, compare, data_of
from support import CliTest

GROUPS = ("counters", "ooms", "leaks", "categories", "phases", "whatif", "messages")


class Truth(CliTest):
    def test_every_comparison_holds(self):
        for group in GROUPS:
            count = 0
            for name, recording in RECORDINGS.items():
                for comparison in compare(group, recording):
                    count += 1
                    with self.subTest(group, recording=name):
                        self.assertTrue(comparison.holds(), comparison)
            self.assertGreater(count, 0, group)

    def test_each_group_notices_the_snapshot_of_another_job(self):
        for group, name, other in (
            ("counters", "d_adamw", "old_d_adamw"),
            ("ooms", "b_full_forward", "b_fragmented_holes"),
            ("leaks", "e_leak_cache", "e_fine_steady"),
            ("categories", "d_adamw", "c_images_default"),
            ("phases", "d_adamw", "c_batch_08"),
        ):
            recording = RECORDINGS[name].sibling(name)
            recording.file = RECORDINGS[other].file
            with self.subTest(group):
                self.assertFalse(all(each.holds() for each in compare(group, recording)))

    def test_the_files_have_only_neutral_paths(self):
        for name in (name for name, recording in RECORDINGS.items() if recording.file.exists()):
            roots = set(re.findall(rb"(?s)\x8c.(/\w+/)", data_of(name)))  # a pickle's short strings
            self.assertEqual(roots - {b"/src/"}, {b"/workspace/"}, name)
