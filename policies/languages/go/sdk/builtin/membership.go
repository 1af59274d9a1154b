package builtin

import (
	"fmt"

	"quorate.dev/policy"
)

// Membership changes membership one member at a time, always through a learner. A dead voter goes before its successor
// is added, and a live one after its successor is promoted.
type Membership struct{}

func NewMembership() Membership { return Membership{} }

func (Membership) Decide(snapshot policy.Snapshot) policy.Decision {
	members := snapshot.Members
	voters := len(members.Where(policy.Member.IsVoter))
	healthy := snapshot.HealthyVoters()
	owned := len(members.Where(policy.Member.IsOwned))
	desired := snapshot.Cluster.Replicas
	mostMembers := desired
	if snapshot.Cluster.RoomForSpare {
		mostMembers++
	}
	if !snapshot.Cluster.MembershipConfirmed || len(healthy) < policy.Quorum(voters) {
		return policy.Wait("membership cannot change without a quorum")
	}
	disowned := members.Where(policy.Member.IsDisowned)
	for _, member := range disowned {
		if !member.IsVoter() || member.Health == policy.Unhealthy {
			return retire(snapshot, member, "it is disowned and casts no vote")
		}
	}
	if len(disowned) > 0 {
		leaving := least(disowned, func(member policy.Member) []int { return ranks(member.IsHealthy(), member.Leader) })
		remaining := healthy.Where(func(voter policy.Member) bool { return voter.Name != leaving.Name })
		keepsItsSize := len(remaining)+1 >= mostMembers
		keepsQuorum := len(remaining) >= policy.Quorum(voters-1)
		if keepsItsSize && keepsQuorum {
			return retire(snapshot, leaving, "it is disowned and enough healthy voters remain")
		}
	}
	joining := members.Where(policy.Member.IsJoining)
	needsMember := owned < desired
	isSafeToAdd := len(healthy) == voters || len(healthy) >= policy.Quorum(voters+1)
	hasRoom := len(members) < mostMembers
	switch {
	case len(joining) > 0 && joining[0].Role == policy.Learner && joining[0].IsOwned() && joining[0].IsHealthy():
		return policy.Promote(joining[0].Name, "it has caught up")
	case len(joining) > 0:
		return policy.Wait(joining[0].Name + " has yet to start and catch up")
	case needsMember && !isSafeToAdd:
		return policy.Wait("too few voters are healthy to add another")
	case needsMember && hasRoom:
		return policy.AddLearner(fmt.Sprintf("%d members are owned and %d wanted", owned, desired))
	case len(members) > owned:
		return policy.Wait("too few voters are healthy to retire one")
	default:
		return policy.Wait("membership is complete")
	}
}

func retire(snapshot policy.Snapshot, leaving policy.Member, reason string) policy.Decision {
	if !leaving.Leader {
		return policy.Retire(leaving.Name, reason)
	}
	if heirs := snapshot.HealthyVoters().Where(policy.Member.IsOwned); len(heirs) > 0 {
		heir := least(heirs, func(m policy.Member) []int { return ranks(m.IsDue(), snapshot.IsOnCordonedNode(m.Name)) })
		if !heir.IsDue() || snapshot.Cluster.DisruptionsLeft > 0 {
			return policy.TransferLeadership(heir.Name, leaving.Name+" is about to be retired")
		}
	}
	return policy.Wait("nobody can take over from the leader " + leaving.Name + " yet")
}
