from datetime import timedelta

from ..actions import Decision, restart, transfer_leadership, wait
from ..hooks import RolloutPolicy
from ..model import Member, Snapshot


class Rollout(RolloutPolicy):
    """Restarts outdated members one at a time: the broken first, the leader last and after it has handed over."""

    # How long every member must have been healthy before the next one restarts.
    settle_time: timedelta = timedelta(seconds=5)

    def decide(self, snapshot: Snapshot) -> Decision:
        outdated = [member for member in snapshot.members if member.outdated]
        for member in outdated:
            if member.health == "unhealthy" and member.restartable and not member.leader:
                return restart(member.name, "it is outdated and already down")
        staying = [member for member in outdated if member.is_owned and member.replace is None]
        if not staying:
            return wait("no member needs a restart")
        member = min(staying, key=lambda member: member.leader)
        if obstacle := self.obstacle(snapshot, member):
            return wait(f"{member.name} is outdated, but {obstacle}")
        if not member.leader or len(snapshot.members) == 1:
            return restart(member.name, "it is outdated and all members are healthy")
        heirs = [heir.name for heir in snapshot.owned if not heir.is_due]
        if not heirs:
            return wait(f"no member is up to date to take over from {member.name}")
        heir = min(heirs, key=snapshot.is_on_cordoned_node)
        return transfer_leadership(heir, f"the leader {member.name} is the last outdated member")

    def obstacle(self, snapshot: Snapshot, due: Member) -> str | None:
        """Why no healthy member should restart now."""
        for member in snapshot.members:
            if not member.is_healthy:
                return f"{member.name} is not healthy"
        is_complete = len(snapshot.members) == snapshot.cluster.replicas
        if not snapshot.cluster.membership_confirmed or not is_complete or snapshot.joining:
            return "membership is changing"
        if not due.restartable:
            return "it might not come back"
        for member in snapshot.members:
            if snapshot.seconds_since(member.health_since) < self.settle_time.total_seconds():
                return f"{member.name} has only just become healthy"
        return None
