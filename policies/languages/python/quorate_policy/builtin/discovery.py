from ..actions import Decision, dial, wait
from ..hooks import DiscoveryPolicy
from ..model import Snapshot


class Discovery(DiscoveryPolicy):
    """Asks only other healthy voters about a member, and the member itself only when there is no other."""

    def decide(self, snapshot: Snapshot, subject: str | None) -> Decision:
        voters = [voter.name for voter in snapshot.healthy_voters]
        if others := [name for name in voters if name != subject]:
            return dial(others, "they are healthy voters")
        if voters:
            return dial(voters, "there is no other healthy voter to ask")
        return wait("no voter is healthy")
