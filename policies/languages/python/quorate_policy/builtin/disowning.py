from datetime import timedelta

from ..actions import Decision, disown, wait
from ..hooks import DisowningPolicy
from ..model import Member, Snapshot


class Disowning(DisowningPolicy):
    """Disowns a member when too many are owned, when one has died, or to make way for its replacement."""

    # How long a member may be unhealthy before it is replaced.
    unhealthy_after: timedelta = timedelta(minutes=5)

    def decide(self, snapshot: Snapshot) -> Decision:
        owned = snapshot.owned
        desired = snapshot.cluster.replicas
        if not snapshot.cluster.membership_confirmed:
            return wait("nobody is disowned without a quorum")
        if len(owned) > desired:
            return disown(
                self.least_wanted(snapshot, owned).name, f"{len(owned)} members are owned and {desired} wanted"
            )
        if dead := [member for member in owned if self.is_dead(snapshot, member)]:
            member = self.least_wanted(snapshot, dead)
            if member.replace is None and snapshot.cluster.disruptions_left == 0:
                return wait(f"{member.name} is dead, but this hour's disruptions are spent")
            return disown(member.name, f"it is dead ({member.problem or 'unhealthy'})")
        marked = [member for member in owned if member.replace is not None]
        if not marked:
            return wait("every owned member is wanted")
        member = self.least_wanted(snapshot, marked)
        is_complete = len(owned) == desired and not snapshot.disowned
        if is_complete and all(other.is_voter and other.is_healthy for other in owned):
            return disown(member.name, f"it must be replaced ({member.replace})")
        return wait(f"{member.name} is replaced once the other members have settled")

    def is_dead(self, snapshot: Snapshot, member: Member) -> bool:
        if member.health != "unhealthy":
            return False
        if member.problem == "data-lost" or member.replace is not None:
            return True
        # Time spent in an outage of the majority is not held against a member.
        available_since = snapshot.cluster.available_since
        since = max(member.health_since, snapshot.now if available_since is None else available_since)
        is_overdue = snapshot.seconds_since(since) >= self.unhealthy_after.total_seconds()
        is_between_pods = member.problem in ("no-pod", "stopping")
        return is_overdue and not is_between_pods and not _may_be_the_spec(snapshot, member)

    def least_wanted(self, snapshot: Snapshot, among: list[Member]) -> Member:
        owned = snapshot.owned

        def rank(member: Member) -> tuple[int, ...]:
            zone_size = sum(other.zone == member.zone for other in owned)
            node_size = sum(other.node == member.node for other in owned)
            ailing = (self.is_dead(snapshot, member), not member.is_voter, not member.is_healthy)
            return (member.replace is not None, *ailing, not member.leader, member.outdated, zone_size, node_size)

        # Of equals, the youngest goes.
        return max(reversed(among), key=rank)


def _may_be_the_spec(snapshot: Snapshot, member: Member) -> bool:
    """If a new spec broke it, a successor would break too, and its data is needed for the revert."""
    if not member.on_trial or member.problem in ("node-lost", "volume-missing", "corrupt"):
        return False
    if member.problem in ("crash-loop", "unreachable"):
        return member.outdated or all(voter.outdated for voter in snapshot.healthy_voters)
    return True
