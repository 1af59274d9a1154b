// The built-in disowning policy, with one change: it gives nobody up during an incident.
//
// The built-in logic is in sdk/builtin/disowning.go.
package main

import (
	"quorate.dev/policy"
	"quorate.dev/policy/builtin"
)

// Its settings are the built-in policy's, and any fields that you add here.
type myPolicy struct {
	builtin.Disowning
}

func newPolicy() *myPolicy { return &myPolicy{Disowning: builtin.NewDisowning()} }

func (p *myPolicy) Decide(snapshot policy.Snapshot) policy.Decision {
	decision := p.Disowning.Decide(snapshot)
	incident, isDuringIncident := snapshot.Facts["platform.incident"]
	if decision.Action == policy.ActionDisown && isDuringIncident {
		policy.Logf("the built-in policy would disown %s: %s", decision.Member, decision.Reason)
		return policy.Wait("every member is kept until the end of " + incident)
	}
	return decision
}

func init() { policy.ExportDisowning(newPolicy()) }

// Go requires it, but it never runs.
func main() {}
