from ..actions import Decision, add_learner, promote, retire, transfer_leadership, wait
from ..hooks import MembershipPolicy
from ..model import Member, Snapshot, quorum


class Membership(MembershipPolicy):
    """Changes membership one member at a time, always through a learner.

    A dead voter goes before its successor is added, and a live one after its successor is promoted.
    """

    def decide(self, snapshot: Snapshot) -> Decision:
        voters = len(snapshot.voters)
        healthy = len(snapshot.healthy_voters)
        owned = len(snapshot.owned)
        desired = snapshot.cluster.replicas
        most_members = desired + snapshot.cluster.room_for_spare
        if not snapshot.cluster.membership_confirmed or healthy < quorum(voters):
            return wait("membership cannot change without a quorum")
        for member in snapshot.disowned:
            if not member.is_voter or member.health == "unhealthy":
                return _retire(snapshot, member, "it is disowned and casts no vote")
        if snapshot.disowned:
            leaving = min(snapshot.disowned, key=lambda member: (member.is_healthy, member.leader))
            healthy_left = healthy - int(leaving.is_healthy)
            keeps_its_size = healthy_left + 1 >= most_members
            keeps_quorum = healthy_left >= quorum(voters - 1)
            if keeps_its_size and keeps_quorum:
                return _retire(snapshot, leaving, "it is disowned and enough healthy voters remain")
        if new := snapshot.joining:
            if new.role == "learner" and new.is_owned and new.is_healthy:
                return promote(new.name, "it has caught up")
            return wait(f"{new.name} has yet to start and catch up")
        needs_member = owned < desired
        is_safe_to_add = healthy == voters or healthy >= quorum(voters + 1)
        has_room = len(snapshot.members) < most_members
        if needs_member and not is_safe_to_add:
            return wait("too few voters are healthy to add another")
        if needs_member and has_room:
            return add_learner(f"{owned} members are owned and {desired} wanted")
        if len(snapshot.members) > owned:
            return wait("too few voters are healthy to retire one")
        return wait("membership is complete")


def _retire(snapshot: Snapshot, leaving: Member, reason: str) -> Decision:
    if not leaving.leader:
        return retire(leaving.name, reason)
    heirs = [voter for voter in snapshot.healthy_voters if voter.is_owned]
    heir = min(heirs, key=lambda heir: (heir.is_due, snapshot.is_on_cordoned_node(heir.name)), default=None)
    if heir and (not heir.is_due or snapshot.cluster.disruptions_left > 0):
        return transfer_leadership(heir.name, f"{leaving.name} is about to be retired")
    return wait(f"nobody can take over from the leader {leaving.name} yet")
