import unittest

from policy import MyPolicy
from quorate_policy.testing import cluster, resize


class Tests(unittest.TestCase):
    def test_defragments_unless_the_cluster_is_busy(self) -> None:
        snapshot = cluster(3)
        resize(snapshot.members[1], mebibytes=900, in_use=100)
        decision = MyPolicy().decide(snapshot)
        self.assertEqual((decision.action, decision.member), ("defragment", "demo-1"))
        snapshot.cluster.annotations["example.com/busy"] = "true"
        self.assertEqual(MyPolicy().decide(snapshot).action, "wait")
