package builtin

import "quorate.dev/policy"

// Adoption uses an object only if it is the claimant's own by UID, provably was, or is part of the spec's source.
type Adoption struct{}

func NewAdoption() Adoption { return Adoption{} }

func (Adoption) Decide(snapshot policy.Snapshot, claim policy.Claim) policy.Decision {
	claimant := claim.Claimant
	candidate := claim.Candidate
	switch {
	case candidate.Owner != nil && candidate.Owner.UID == claimant.UID:
		return policy.Keep("it belongs to " + claimant.Name)
	case candidate.FromSource:
		return policy.Adopt("it is part of the source that the spec names")
	case candidate.Owner != nil && candidate.OwnerExists:
		return policy.Refuse("it belongs to " + candidate.Owner.Kind + " " + candidate.Owner.Name)
	case candidate.Incarnation == "":
		return policy.Refuse("nothing shows that it was made for this cluster")
	case candidate.Incarnation != snapshot.Cluster.Incarnation:
		return policy.Refuse("it was left by an earlier cluster of this name (incarnation " + candidate.Incarnation + ")")
	case claimant.Kind == "EtcdMember" && candidate.Member != claimant.Name:
		return policy.Refuse("it was made for another member")
	default:
		return policy.Adopt("it was made for this very cluster and has lost its owner")
	}
}
