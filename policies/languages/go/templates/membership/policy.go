// The built-in membership policy, with one change: a learner waits while the cluster has `example.com/no-promotions`.
//
// The built-in logic is in sdk/builtin/membership.go.
package main

import (
	"quorate.dev/policy"
	"quorate.dev/policy/builtin"
)

// Its settings are the built-in policy's, and any fields that you add here.
type myPolicy struct {
	builtin.Membership
}

func newPolicy() *myPolicy { return &myPolicy{Membership: builtin.NewMembership()} }

func (p *myPolicy) Decide(snapshot policy.Snapshot) policy.Decision {
	decision := p.Membership.Decide(snapshot)
	_, isAnnotated := snapshot.Cluster.Annotations["example.com/no-promotions"]
	if decision.Action == policy.ActionPromote && isAnnotated {
		policy.Logf("the built-in policy would promote %s: %s", decision.Member, decision.Reason)
		return policy.Wait(decision.Member + " stays a learner, as the annotation asks")
	}
	return decision
}

func init() { policy.ExportMembership(newPolicy()) }

// Go requires it, but it never runs.
func main() {}
