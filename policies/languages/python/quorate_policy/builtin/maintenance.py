from ..actions import Decision, compact, defragment, disarm, transfer_leadership, wait
from ..hooks import MaintenancePolicy
from ..model import Member, Snapshot
from ..settings import SettingsError

# With fewer voters, the cluster has no quorum while one is defragmented.
FEWEST_TO_SPARE_ONE = 3
# The least that the guard takes as a reason to defragment.
LOOSE_MEBIBYTES = 1
LOOSE_PERCENT = 10


class Maintenance(MaintenancePolicy):
    """Defragments one member at a time, the leader last. Clears NOSPACE by compacting, defragmenting and disarming."""

    # A member is defragmented when that would free this much, and this share of its file.
    min_free_mebibytes: int = 100
    min_free_percent: int = 50
    # The share of the quota that must be free on every member before NOSPACE is disarmed.
    headroom_percent: int = 10

    def validate(self) -> None:
        if not 1 <= self.min_free_mebibytes <= 1_000_000:
            raise SettingsError("minFreeMebibytes: it must be from 1 to 1000000")
        if not 10 <= self.min_free_percent <= 100:
            raise SettingsError("minFreePercent: it must be from 10 to 100")
        if not 1 <= self.headroom_percent <= 90:
            raise SettingsError("headroomPercent: it must be from 1 to 90")

    def decide(self, snapshot: Snapshot) -> Decision:
        voters = snapshot.voters
        if not snapshot.cluster.membership_confirmed or len(snapshot.healthy_voters) < len(snapshot.members):
            return wait("databases are left alone until every member is a healthy voter")
        if full := [voter for voter in voters if "NOSPACE" in voter.alarms]:
            return self._make_room(snapshot, full[0])
        if len(voters) < FEWEST_TO_SPARE_ONE:
            return wait("so small a cluster is defragmented only when it is full")
        due = [voter for voter in voters if _frees(voter, self.min_free_mebibytes, self.min_free_percent)]
        return _defragment(snapshot, due) if due else wait("no database needs care")

    def _make_room(self, snapshot: Snapshot, full: Member) -> Decision:
        voters = snapshot.voters
        if all(self._has_headroom(voter) for voter in voters):
            return disarm(full.name, "every member has room again")
        if any((voter.revision or 0) > (snapshot.cluster.compacted_revision or 0) for voter in voters):
            return compact("the database is full")
        if len(voters) < FEWEST_TO_SPARE_ONE <= snapshot.cluster.replicas:
            return wait("no member can be spared for defragmenting until there are three voters")
        if due := [voter for voter in voters if _is_loose(voter)]:
            return _defragment(snapshot, due)
        return wait("the database is full of live data: delete keys, or raise the quota")

    def _has_headroom(self, member: Member) -> bool:
        if member.db_size is None or member.db_quota is None:
            return False
        return member.db_size <= member.db_quota // 100 * (100 - self.headroom_percent)


def _defragment(snapshot: Snapshot, due: list[Member]) -> Decision:
    member = min(due, key=lambda member: member.leader)
    if not member.leader or len(snapshot.voters) == 1:
        return defragment(member.name, "it has space to free")
    heir = min((voter for voter in snapshot.voters if not voter.leader), key=_would_hand_back, default=None)
    if heir and (not _would_hand_back(heir) or snapshot.cluster.disruptions_left > 0):
        return transfer_leadership(heir.name, f"{member.name} is defragmented next")
    return wait("the leader is due, but this hour's disruptions are spent")


def _would_hand_back(heir: Member) -> bool:
    """Handing over to such a member counts against the hour's disruptions."""
    return heir.is_due or _is_loose(heir)


def _frees(member: Member, mebibytes: int, percent: int) -> bool:
    # After a compaction, the size in use is overstated.
    if member.compacted:
        return True
    if member.db_size is None or member.db_size_in_use is None:
        return False
    return member.db_size - member.db_size_in_use >= max(mebibytes << 20, member.db_size // 100 * percent)


def _is_loose(member: Member) -> bool:
    return _frees(member, LOOSE_MEBIBYTES, LOOSE_PERCENT)
