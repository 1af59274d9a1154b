"""The built-in disowning policy, with one change: it gives nobody up during an incident.

The built-in logic is in quorate_policy/builtin/disowning.py.
"""

from quorate_policy import Decision, Snapshot, actions, builtin, export, log


@export
class MyPolicy(builtin.Disowning):
    """Its settings are the built-in policy's, and any fields that you add here."""

    def decide(self, snapshot: Snapshot) -> Decision:
        decision = super().decide(snapshot)
        incident = snapshot.facts.get("platform.incident")
        if decision.action == "disown" and incident is not None:
            log(f"the built-in policy would disown {decision.member}: {decision.reason}")
            return actions.wait(f"every member is kept until the end of {incident}")
        return decision
