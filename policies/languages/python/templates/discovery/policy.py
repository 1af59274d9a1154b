"""The built-in discovery policy, with one change: members on cordoned nodes are asked last.

The built-in logic is in quorate_policy/builtin/discovery.py.
"""

from quorate_policy import Decision, Snapshot, builtin, export, log


@export
class MyPolicy(builtin.Discovery):
    """Its settings are the built-in policy's, and any fields that you add here."""

    def decide(self, snapshot: Snapshot, subject: str | None) -> Decision:
        decision = super().decide(snapshot, subject)
        decision.members.sort(key=snapshot.is_on_cordoned_node)
        log("the order is", decision.members)
        return decision
