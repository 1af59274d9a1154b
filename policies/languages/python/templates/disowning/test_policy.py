import unittest

from policy import MyPolicy
from quorate_policy.testing import cluster, fail


class Tests(unittest.TestCase):
    def test_replaces_a_dead_member_but_not_during_an_incident(self) -> None:
        snapshot = cluster(3)
        fail(snapshot.members[1], "crash-loop", seconds=600)
        decision = MyPolicy().decide(snapshot)
        self.assertEqual((decision.action, decision.member), ("disown", "demo-1"))
        snapshot.facts["platform.incident"] = "INC-4711"
        self.assertEqual(MyPolicy().decide(snapshot).action, "wait")
