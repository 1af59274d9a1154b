// The built-in rollout policy, with one change: it does not restart the member that `example.com/debugging` names.
//
// The built-in logic is in sdk/builtin/rollout.go.
package main

import (
	"quorate.dev/policy"
	"quorate.dev/policy/builtin"
)

// Its settings are the built-in policy's, and any fields that you add here.
type myPolicy struct {
	builtin.Rollout
}

func newPolicy() *myPolicy { return &myPolicy{Rollout: builtin.NewRollout()} }

func (p *myPolicy) Decide(snapshot policy.Snapshot) policy.Decision {
	decision := p.Rollout.Decide(snapshot)
	debugged := snapshot.Cluster.Annotations["example.com/debugging"]
	if decision.Action == policy.ActionRestart && decision.Member == debugged {
		policy.Logf("the built-in policy would restart %s: %s", debugged, decision.Reason)
		return policy.Wait(debugged + " is being debugged")
	}
	return decision
}

func init() { policy.ExportRollout(newPolicy()) }

// Go requires it, but it never runs.
func main() {}
