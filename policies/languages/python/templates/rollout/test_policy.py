import unittest

from policy import MyPolicy
from quorate_policy.testing import cluster


class Tests(unittest.TestCase):
    def test_restarts_an_outdated_member_unless_it_is_being_debugged(self) -> None:
        snapshot = cluster(3)
        snapshot.members[1].outdated = True
        decision = MyPolicy().decide(snapshot)
        self.assertEqual((decision.action, decision.member), ("restart", "demo-1"))
        snapshot.cluster.annotations["example.com/debugging"] = "demo-1"
        self.assertEqual(MyPolicy().decide(snapshot).action, "wait")
