package builtin

import (
	"slices"
	"time"

	"quorate.dev/policy"
)

// Rollout restarts outdated members one at a time: the broken first, the leader last and after it has handed over.
type Rollout struct {
	// How long every member must have been healthy before the next one restarts.
	SettleTime policy.Duration `json:"settleTime"`
}

func NewRollout() Rollout { return Rollout{SettleTime: policy.Duration{Duration: 5 * time.Second}} }

func (r Rollout) Decide(snapshot policy.Snapshot) policy.Decision {
	outdated := snapshot.Members.Where(isOutdated)
	for _, member := range outdated {
		if member.Health == policy.Unhealthy && member.Restartable && !member.Leader {
			return policy.Restart(member.Name, "it is outdated and already down")
		}
	}
	staying := outdated.Where(func(member policy.Member) bool { return member.IsOwned() && member.Replace == "" })
	if len(staying) == 0 {
		return policy.Wait("no member needs a restart")
	}
	next := least(staying, leaderLast)
	if obstacle := r.obstacle(snapshot, next); obstacle != "" {
		return policy.Wait(next.Name + " is outdated, but " + obstacle)
	}
	if !next.Leader || len(snapshot.Members) == 1 {
		return policy.Restart(next.Name, "it is outdated and all members are healthy")
	}
	heirs := snapshot.Members.Where(func(member policy.Member) bool { return member.IsOwned() && !member.IsDue() })
	if len(heirs) == 0 {
		return policy.Wait("no member is up to date to take over from " + next.Name)
	}
	heir := least(heirs, func(member policy.Member) []int { return ranks(snapshot.IsOnCordonedNode(member.Name)) })
	return policy.TransferLeadership(heir.Name, "the leader "+next.Name+" is the last outdated member")
}

// Why no healthy member should restart now.
func (r Rollout) obstacle(snapshot policy.Snapshot, next policy.Member) string {
	members := snapshot.Members
	for _, member := range members {
		if !member.IsHealthy() {
			return member.Name + " is not healthy"
		}
	}
	isComplete := len(members) == snapshot.Cluster.Replicas && !slices.ContainsFunc(members, policy.Member.IsJoining)
	if !snapshot.Cluster.MembershipConfirmed || !isComplete {
		return "membership is changing"
	}
	if !next.Restartable {
		return "it might not come back"
	}
	for _, member := range members {
		if snapshot.SecondsSince(member.HealthSince) < int64(r.SettleTime.Seconds()) {
			return member.Name + " has only just become healthy"
		}
	}
	return ""
}
