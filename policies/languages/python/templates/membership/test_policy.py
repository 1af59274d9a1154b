import unittest

from policy import MyPolicy
from quorate_policy.testing import cluster


class Tests(unittest.TestCase):
    def test_promotes_a_learner_unless_the_cluster_is_annotated(self) -> None:
        snapshot = cluster(3)
        snapshot.members[2].role = "learner"
        decision = MyPolicy().decide(snapshot)
        self.assertEqual((decision.action, decision.member), ("promote", "demo-2"))
        snapshot.cluster.annotations["example.com/no-promotions"] = "true"
        self.assertEqual(MyPolicy().decide(snapshot).action, "wait")
