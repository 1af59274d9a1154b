"""A discovery policy that asks the voters in one zone first. It is a twin of the Rust example same-zone.

To try it, copy these files into a project from `quorate policy new same-zone --hook discovery --lang python`.
"""

from quorate_policy import Decision, DiscoveryPolicy, Snapshot, actions, export


@export
class SameZone(DiscoveryPolicy):
    # The zone to prefer. The default is the operator's own.
    zone: str | None = None

    def decide(self, snapshot: Snapshot, subject: str | None) -> Decision:
        zone = self.zone or snapshot.facts.get("operator.zone")
        voters = snapshot.healthy_voters
        if len(voters) > 1:
            voters = [voter for voter in voters if voter.name != subject]
        if not voters:
            return actions.wait("no voter is healthy")
        voters.sort(key=lambda voter: zone is None or voter.zone != zone)
        return actions.dial([voter.name for voter in voters], "nearest first")
