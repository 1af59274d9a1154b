"""The built-in rollout policy, with one change: it does not restart the member that `example.com/debugging` names.

The built-in logic is in quorate_policy/builtin/rollout.py.
"""

from quorate_policy import Decision, Snapshot, actions, builtin, export, log


@export
class MyPolicy(builtin.Rollout):
    """Its settings are the built-in policy's, and any fields that you add here."""

    def decide(self, snapshot: Snapshot) -> Decision:
        decision = super().decide(snapshot)
        debugged = snapshot.cluster.annotations.get("example.com/debugging")
        if decision.action == "restart" and decision.member == debugged:
            log(f"the built-in policy would restart {debugged}: {decision.reason}")
            return actions.wait(f"{debugged} is being debugged")
        return decision
