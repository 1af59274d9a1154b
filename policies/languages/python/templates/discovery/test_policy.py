import unittest

from policy import MyPolicy
from quorate_policy.testing import cluster


class Tests(unittest.TestCase):
    def test_asks_a_member_on_a_cordoned_node_last(self) -> None:
        snapshot = cluster(3)
        snapshot.facts["member.demo-0.node.cordoned"] = "true"
        self.assertEqual(MyPolicy().decide(snapshot, "demo-2").members, ["demo-1", "demo-0"])
