"""A gate that holds every change to a cluster while it has an annotation."""

from quorate_policy import Change, Decision, GatePolicy, Snapshot, actions, export, log


@export
class MyPolicy(GatePolicy):
    """Its fields are its settings."""

    annotation: str = "example.com/freeze"

    def decide(self, snapshot: Snapshot, change: Change) -> Decision:
        why = snapshot.cluster.annotations.get(self.annotation)
        if why is None:
            return actions.allow("there is no freeze")
        log(f"holding {change.id}, whose cause is {change.cause}")
        return actions.hold(f"changes are frozen: {why}")
