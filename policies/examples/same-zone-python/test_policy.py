import unittest

from policy import SameZone
from quorate_policy.testing import cluster


class Tests(unittest.TestCase):
    def test_asks_the_preferred_zone_first(self) -> None:
        snapshot = cluster(3)
        snapshot.members[2].zone = "b"
        self.assertEqual(SameZone(zone="b").decide(snapshot, "demo-1").members, ["demo-2", "demo-0"])
