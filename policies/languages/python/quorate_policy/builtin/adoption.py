from ..actions import Decision, adopt, keep, refuse
from ..hooks import AdoptionPolicy
from ..model import Claim, Snapshot


class Adoption(AdoptionPolicy):
    """Uses an object only if it is the claimant's own by UID, provably was, or is part of the spec's source."""

    def decide(self, snapshot: Snapshot, claim: Claim) -> Decision:
        claimant = claim.claimant
        candidate = claim.candidate
        if candidate.owner and candidate.owner.uid == claimant.uid:
            return keep(f"it belongs to {claimant.name}")
        if candidate.from_source:
            return adopt("it is part of the source that the spec names")
        if candidate.owner and candidate.owner_exists:
            return refuse(f"it belongs to {candidate.owner.kind} {candidate.owner.name}")
        if candidate.incarnation is None:
            return refuse("nothing shows that it was made for this cluster")
        if candidate.incarnation != snapshot.cluster.incarnation:
            return refuse(f"it was left by an earlier cluster of this name (incarnation {candidate.incarnation})")
        if claimant.kind == "EtcdMember" and candidate.member != claimant.name:
            return refuse("it was made for another member")
        return adopt("it was made for this very cluster and has lost its owner")
