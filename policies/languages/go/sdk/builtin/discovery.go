package builtin

import "quorate.dev/policy"

// Discovery asks only other healthy voters about a member, and the member itself only when there is no other.
type Discovery struct{}

func NewDiscovery() Discovery { return Discovery{} }

func (Discovery) Decide(snapshot policy.Snapshot, subject string) policy.Decision {
	voters := snapshot.HealthyVoters()
	others := voters.Where(func(voter policy.Member) bool { return voter.Name != subject })
	switch {
	case len(others) > 0:
		return policy.Dial(others.Names(), "they are healthy voters")
	case len(voters) > 0:
		return policy.Dial(voters.Names(), "there is no other healthy voter to ask")
	default:
		return policy.Wait("no voter is healthy")
	}
}
