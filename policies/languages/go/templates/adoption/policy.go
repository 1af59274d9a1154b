// The built-in adoption policy, with one change: it adopts nothing that has the label `example.com/hands-off`.
//
// The built-in logic is in sdk/builtin/adoption.go.
package main

import (
	"quorate.dev/policy"
	"quorate.dev/policy/builtin"
)

// Its settings are the built-in policy's, and any fields that you add here.
type myPolicy struct {
	builtin.Adoption
}

func newPolicy() *myPolicy { return &myPolicy{Adoption: builtin.NewAdoption()} }

func (p *myPolicy) Decide(snapshot policy.Snapshot, claim policy.Claim) policy.Decision {
	decision := p.Adoption.Decide(snapshot, claim)
	_, isLabelled := claim.Candidate.Labels["example.com/hands-off"]
	if decision.Action == policy.ActionAdopt && isLabelled {
		policy.Logf("the built-in policy would adopt it: %s", decision.Reason)
		return policy.Refuse("it is labelled hands-off")
	}
	return decision
}

func init() { policy.ExportAdoption(newPolicy()) }

// Go requires it, but it never runs.
func main() {}
