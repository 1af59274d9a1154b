package builtin

import (
	"errors"
	"slices"

	"quorate.dev/policy"
)

const (
	// With fewer voters, the cluster has no quorum while one is defragmented.
	fewestToSpareOne = 3
	// The least that the guard takes as a reason to defragment.
	looseMebibytes = 1
	loosePercent   = 10
)

// Maintenance defragments one member at a time, the leader last. It clears NOSPACE by compacting, defragmenting and
// disarming.
type Maintenance struct {
	// A member is defragmented when that would free this much, and this share of its file.
	MinFreeMebibytes int64 `json:"minFreeMebibytes"`
	MinFreePercent   int64 `json:"minFreePercent"`
	// The share of the quota that must be free on every member before NOSPACE is disarmed.
	HeadroomPercent int64 `json:"headroomPercent"`
}

func NewMaintenance() Maintenance {
	return Maintenance{MinFreeMebibytes: 100, MinFreePercent: 50, HeadroomPercent: 10}
}

func (m Maintenance) Validate() error {
	switch {
	case m.MinFreeMebibytes < 1 || m.MinFreeMebibytes > 1_000_000:
		return errors.New("minFreeMebibytes: it must be from 1 to 1000000")
	case m.MinFreePercent < 10 || m.MinFreePercent > 100:
		return errors.New("minFreePercent: it must be from 10 to 100")
	case m.HeadroomPercent < 1 || m.HeadroomPercent > 90:
		return errors.New("headroomPercent: it must be from 1 to 90")
	default:
		return nil
	}
}

func (m Maintenance) Decide(snapshot policy.Snapshot) policy.Decision {
	members := snapshot.Members
	if !snapshot.Cluster.MembershipConfirmed || len(snapshot.HealthyVoters()) < len(members) {
		return policy.Wait("databases are left alone until every member is a healthy voter")
	}
	full := members.Where(func(member policy.Member) bool { return slices.Contains(member.Alarms, "NOSPACE") })
	if len(full) > 0 {
		return m.makeRoom(snapshot, full[0])
	}
	if len(members) < fewestToSpareOne {
		return policy.Wait("so small a cluster is defragmented only when it is full")
	}
	due := members.Where(func(member policy.Member) bool { return frees(member, m.MinFreeMebibytes, m.MinFreePercent) })
	if len(due) == 0 {
		return policy.Wait("no database needs care")
	}
	return defragment(snapshot, due)
}

func (m Maintenance) makeRoom(snapshot policy.Snapshot, full policy.Member) policy.Decision {
	members := snapshot.Members
	hasHistory := func(member policy.Member) bool {
		return valueOr(member.Revision, 0) > valueOr(snapshot.Cluster.CompactedRevision, 0)
	}
	switch {
	case all(members, m.hasHeadroom):
		return policy.Disarm(full.Name, "every member has room again")
	case slices.ContainsFunc(members, hasHistory):
		return policy.Compact("the database is full")
	case len(members) < fewestToSpareOne && snapshot.Cluster.Replicas >= fewestToSpareOne:
		return policy.Wait("no member can be spared for defragmenting until there are three voters")
	case slices.ContainsFunc(members, isLoose):
		return defragment(snapshot, members.Where(isLoose))
	default:
		return policy.Wait("the database is full of live data: delete keys, or raise the quota")
	}
}

func (m Maintenance) hasHeadroom(member policy.Member) bool {
	isKnown := member.DBSize != nil && member.DBQuota != nil
	return isKnown && *member.DBSize <= *member.DBQuota/100*(100-m.HeadroomPercent)
}

func defragment(snapshot policy.Snapshot, due policy.Members) policy.Decision {
	next := least(due, leaderLast)
	followers := snapshot.Members.Where(func(member policy.Member) bool { return !member.Leader })
	if !next.Leader || len(followers) == 0 {
		return policy.Defragment(next.Name, "it has space to free")
	}
	heir := least(followers, func(member policy.Member) []int { return ranks(wouldHandBack(member)) })
	if !wouldHandBack(heir) || snapshot.Cluster.DisruptionsLeft > 0 {
		return policy.TransferLeadership(heir.Name, next.Name+" is defragmented next")
	}
	return policy.Wait("the leader is due, but this hour's disruptions are spent")
}

// Handing over to such a member counts against the hour's disruptions.
func wouldHandBack(heir policy.Member) bool { return heir.IsDue() || isLoose(heir) }

func isLoose(member policy.Member) bool { return frees(member, looseMebibytes, loosePercent) }

func frees(member policy.Member, mebibytes, percent int64) bool {
	// After a compaction, the size in use is overstated.
	if member.Compacted {
		return true
	}
	if member.DBSize == nil || member.DBSizeInUse == nil {
		return false
	}
	return *member.DBSize-*member.DBSizeInUse >= max(mebibytes<<20, *member.DBSize/100*percent)
}
