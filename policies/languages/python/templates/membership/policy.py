"""The built-in membership policy, with one change: a learner waits while the cluster has `example.com/no-promotions`.

The built-in logic is in quorate_policy/builtin/membership.py.
"""

from quorate_policy import Decision, Snapshot, actions, builtin, export, log


@export
class MyPolicy(builtin.Membership):
    """Its settings are the built-in policy's, and any fields that you add here."""

    def decide(self, snapshot: Snapshot) -> Decision:
        decision = super().decide(snapshot)
        if decision.action == "promote" and "example.com/no-promotions" in snapshot.cluster.annotations:
            log(f"the built-in policy would promote {decision.member}: {decision.reason}")
            return actions.wait(f"{decision.member} stays a learner, as the annotation asks")
        return decision
