import unittest

from policy import MyPolicy
from quorate_policy.testing import cluster, edit, settings, step


class Tests(unittest.TestCase):
    def test_allows_an_upgrade(self) -> None:
        self.assertEqual(MyPolicy().decide(cluster(3), edit("version", "3.6.17", "3.7.4")).action, "allow")

    def test_holds_a_frozen_cluster_and_says_why(self) -> None:
        snapshot = cluster(3)
        snapshot.cluster.annotations["corp/freeze"] = "audit"
        decision = settings(MyPolicy, {"annotation": "corp/freeze"}).decide(snapshot, step("restart", "demo-1"))
        self.assertEqual((decision.action, decision.reason), ("hold", "changes are frozen: audit"))
