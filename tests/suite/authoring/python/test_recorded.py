import unittest

import adoption
import rollout
from policy import Obedient
from quorate_policy.testing import recorded


class Tests(unittest.TestCase):
    def test_a_record_is_an_input(self) -> None:
        record = recorded("rollout.json")
        self.assertEqual(record.settings(rollout.MyPolicy).decide(record.snapshot).action, "restart")
        record = recorded("adoption.json")
        self.assertEqual(record.settings(adoption.MyPolicy).decide(record.snapshot, record.claim).action, "adopt")
        record = recorded("gate.json")
        self.assertEqual(
            record.settings(Obedient).decide(record.snapshot, record.change).until, record.snapshot.now + 60
        )

    def test_another_file_is_refused(self) -> None:
        self.assertRaisesRegex(ValueError, "is not one decision record", recorded, "settings.schema.json")
