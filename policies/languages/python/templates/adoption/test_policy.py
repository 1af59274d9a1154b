import unittest

from policy import MyPolicy
from quorate_policy.testing import claim, cluster


class Tests(unittest.TestCase):
    def test_adopts_an_orphan_unless_it_is_labelled(self) -> None:
        orphan = claim("PersistentVolumeClaim")
        orphan.candidate.owner = None
        self.assertEqual(MyPolicy().decide(cluster(3), orphan).action, "adopt")
        orphan.candidate.labels["example.com/hands-off"] = "true"
        self.assertEqual(MyPolicy().decide(cluster(3), orphan).action, "refuse")
