"""The built-in maintenance policy, with one change: routine care waits while the cluster has `example.com/busy`.

The built-in logic is in quorate_policy/builtin/maintenance.py.
"""

from quorate_policy import Decision, Snapshot, actions, builtin, export, log


@export
class MyPolicy(builtin.Maintenance):
    """Its settings are the built-in policy's, and any fields that you add here."""

    def decide(self, snapshot: Snapshot) -> Decision:
        decision = super().decide(snapshot)
        is_full = any("NOSPACE" in member.alarms for member in snapshot.members)
        if "example.com/busy" in snapshot.cluster.annotations and not is_full:
            log("the built-in policy says:", decision.reason)
            return actions.wait("the cluster is busy")
        return decision
