"""The built-in adoption policy, with one change: it adopts nothing that has the label `example.com/hands-off`.

The built-in logic is in quorate_policy/builtin/adoption.py.
"""

from quorate_policy import Claim, Decision, Snapshot, actions, builtin, export, log


@export
class MyPolicy(builtin.Adoption):
    """Its settings are the built-in policy's, and any fields that you add here."""

    def decide(self, snapshot: Snapshot, claim: Claim) -> Decision:
        decision = super().decide(snapshot, claim)
        if decision.action == "adopt" and "example.com/hands-off" in claim.candidate.labels:
            log("the built-in policy would adopt it:", decision.reason)
            return actions.refuse("it is labelled hands-off")
        return decision
