// Package policy is for writing a policy for the Quorate etcd operator.
//
// Times are seconds since 1970 and sizes are bytes. An empty string or a nil pointer means that a value is not known.
//
// `quorate policy upgrade` replaces the files in this folder, so keep your own code outside it.
package policy

// Snapshot is one cluster at one moment.
type Snapshot struct {
	Now     int64
	Cluster Cluster
	Members Members           // Oldest first.
	Facts   map[string]string // Such as "operator.zone", "backup.time" and "platform.KEY".
}

type Cluster struct {
	Namespace           string
	Name                string
	UID                 string
	Incarnation         string // A random ID, made once. Unlike the UID, it survives a restore of the objects.
	Labels              map[string]string
	Annotations         map[string]string
	Replicas            int    // What the spec asks for.
	Version             string // What the spec asks for.
	Formed              bool   // Whether the founding members have ever reached a quorum.
	AvailableSince      *int64 // Nil while linearizable reads fail.
	MembershipConfirmed bool   // Whether etcd confirmed the members' roles. If not, membership cannot change.
	RoomForSpare        bool   // Whether one member more than Replicas may exist during a replacement.
	DisruptionsLeft     int    // How many more that the spec did not ask for are allowed in this hour.
	CompactedRevision   *int64
}

type (
	Role      string
	Ownership string
	Health    string
)

const (
	Pending Role = "pending"
	Learner Role = "learner"
	Voter   Role = "voter"
	Removed Role = "removed"

	Owned    Ownership = "owned"
	Disowned Ownership = "disowned"
	Foreign  Ownership = "foreign"

	Healthy   Health = "healthy"
	Unhealthy Health = "unhealthy"
	Unknown   Health = "unknown"
)

type Member struct {
	Name        string
	ID          string // In hexadecimal, as etcd prints it.
	Created     int64
	Labels      map[string]string
	Annotations map[string]string
	Role        Role
	Ownership   Ownership
	Leader      bool
	Health      Health
	HealthSince int64
	Problem     string // Why it is not healthy, such as "crash-loop" or "data-lost".
	Outdated    bool   // Its Pod was made from an older spec.
	Replace     string // Why only a new member can take its place, such as "requested".
	OnTrial     bool   // It has not yet been healthy with its present Pod spec.
	Restartable bool   // A restart would bring it back.
	Node        string
	Zone        string
	Version     string
	RaftLag     *int64
	Revision    *int64
	DBSize      *int64
	DBSizeInUse *int64
	DBQuota     *int64
	Compacted   bool     // History has been discarded since it was last defragmented.
	Alarms      []string // "NOSPACE" or "CORRUPT".
}

type Members []Member

type Reference struct{ Kind, Name, UID string }

// Candidate is an object that exists already, such as a Pod or a PersistentVolumeClaim.
type Candidate struct {
	Kind        string
	Name        string
	Labels      map[string]string
	Owner       *Reference
	OwnerExists bool
	Incarnation string // That of the cluster which it was made for.
	Member      string // The member that it was made for.
	FromSource  bool   // It is part of the running cluster that the spec names for adoption.
}

type Claim struct {
	Claimant  Reference
	Candidate Candidate
}

// Field is a part of the spec that differs from what runs.
type Field struct{ Name, Before, After string }

// Change is what a gate is asked about. Later releases may add kinds and causes.
type Change struct {
	ID     string
	Kind   string // "edit", "restart", "disown", "retire", "transfer-leadership" or "defragment".
	Member string
	Cause  string // "spec", "request", "policy" or "repair".
	Edit   string // If the cause is "spec": the edit's ID.
	Fields []Field
}

// Quorum is how many of so many voters make a majority.
func Quorum(voters int) int { return voters/2 + 1 }

func (m Member) IsHealthy() bool { return m.Health == Healthy }

func (m Member) IsVoter() bool { return m.Role == Voter }

// IsOwned tells whether it counts as a replica.
func (m Member) IsOwned() bool { return m.Ownership == Owned && m.Role != Removed }

// IsDisowned tells whether it is waiting to be retired.
func (m Member) IsDisowned() bool { return m.Ownership == Disowned && m.Role != Removed }

// IsJoining tells whether it is on its way to becoming a voter.
func (m Member) IsJoining() bool { return m.Role == Pending || m.Role == Learner }

// IsDue tells whether the spec wants it restarted or gone.
func (m Member) IsDue() bool { return m.Outdated || m.Replace != "" || m.Ownership == Disowned }

// Where gives those that pass a test, such as Member.IsOwned.
func (members Members) Where(test func(Member) bool) Members {
	var passed Members
	for _, member := range members {
		if test(member) {
			passed = append(passed, member)
		}
	}
	return passed
}

func (members Members) Names() []string {
	var names []string
	for _, member := range members {
		names = append(names, member.Name)
	}
	return names
}

func (s Snapshot) HealthyVoters() Members {
	return s.Members.Where(Member.IsVoter).Where(Member.IsHealthy)
}

func (s Snapshot) SecondsSince(then int64) int64 { return max(s.Now-then, 0) }

func (s Snapshot) IsOnCordonedNode(member string) bool {
	return s.Facts["member."+member+".node.cordoned"] == "true"
}
