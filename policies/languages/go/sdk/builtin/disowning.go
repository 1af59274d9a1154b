package builtin

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"quorate.dev/policy"
)

// Disowning disowns a member when too many are owned, when one has died, or to make way for its replacement.
type Disowning struct {
	// How long a member may be unhealthy before it is replaced.
	UnhealthyAfter policy.Duration `json:"unhealthyAfter"`
}

func NewDisowning() Disowning {
	return Disowning{UnhealthyAfter: policy.Duration{Duration: 5 * time.Minute}}
}

func (d Disowning) Decide(snapshot policy.Snapshot) policy.Decision {
	desired := snapshot.Cluster.Replicas
	if !snapshot.Cluster.MembershipConfirmed {
		return policy.Wait("nobody is disowned without a quorum")
	}
	owned := d.leastWantedFirst(snapshot)
	if len(owned) > desired {
		return policy.Disown(owned[0].Name, fmt.Sprintf("%d members are owned and %d wanted", len(owned), desired))
	}
	if dead := owned.Where(func(member policy.Member) bool { return d.isDead(snapshot, member) }); len(dead) > 0 {
		if dead[0].Replace == "" && snapshot.Cluster.DisruptionsLeft == 0 {
			return policy.Wait(dead[0].Name + " is dead, but this hour's disruptions are spent")
		}
		return policy.Disown(dead[0].Name, "it is dead ("+cmp.Or(dead[0].Problem, "unhealthy")+")")
	}
	marked := owned.Where(func(member policy.Member) bool { return member.Replace != "" })
	if len(marked) == 0 {
		return policy.Wait("every owned member is wanted")
	}
	isComplete := len(owned) == desired && !slices.ContainsFunc(snapshot.Members, policy.Member.IsDisowned)
	if isComplete && all(owned, policy.Member.IsVoter) && all(owned, policy.Member.IsHealthy) {
		return policy.Disown(marked[0].Name, "it must be replaced ("+marked[0].Replace+")")
	}
	return policy.Wait(marked[0].Name + " is replaced once the other members have settled")
}

// Of equals, the youngest comes first.
func (d Disowning) leastWantedFirst(snapshot policy.Snapshot) policy.Members {
	owned := snapshot.Members.Where(policy.Member.IsOwned)
	inZone := map[string]int{}
	onNode := map[string]int{}
	for _, member := range owned {
		inZone[member.Zone]++
		onNode[member.Node]++
	}
	rank := func(m policy.Member) []int {
		faults := ranks(m.Replace != "", d.isDead(snapshot, m), !m.IsVoter(), !m.IsHealthy(), !m.Leader, m.Outdated)
		return append(faults, inZone[m.Zone], onNode[m.Node])
	}
	slices.SortStableFunc(owned, func(a, b policy.Member) int { return slices.Compare(rank(a), rank(b)) })
	slices.Reverse(owned)
	return owned
}

func (d Disowning) isDead(snapshot policy.Snapshot, member policy.Member) bool {
	if member.Health != policy.Unhealthy {
		return false
	}
	if member.Problem == "data-lost" || member.Replace != "" {
		return true
	}
	// Time spent in an outage of the majority is not held against a member.
	since := max(member.HealthSince, valueOr(snapshot.Cluster.AvailableSince, snapshot.Now))
	isOverdue := snapshot.SecondsSince(since) >= int64(d.UnhealthyAfter.Seconds())
	isBetweenPods := member.Problem == "no-pod" || member.Problem == "stopping"
	return isOverdue && !isBetweenPods && !mayBeTheSpec(snapshot, member)
}

// If a new spec broke it, a successor would break too, and its data is needed for the revert.
func mayBeTheSpec(snapshot policy.Snapshot, member policy.Member) bool {
	switch member.Problem {
	case "node-lost", "volume-missing", "corrupt":
		return false
	case "crash-loop", "unreachable":
		return member.OnTrial && (member.Outdated || all(snapshot.HealthyVoters(), isOutdated))
	default:
		return member.OnTrial
	}
}

func isOutdated(member policy.Member) bool { return member.Outdated }
