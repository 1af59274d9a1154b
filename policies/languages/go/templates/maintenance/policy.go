// The built-in maintenance policy, with one change: routine care waits while the cluster has `example.com/busy`.
//
// The built-in logic is in sdk/builtin/maintenance.go.
package main

import (
	"slices"

	"quorate.dev/policy"
	"quorate.dev/policy/builtin"
)

// Its settings are the built-in policy's, and any fields that you add here.
type myPolicy struct {
	builtin.Maintenance
}

func newPolicy() *myPolicy { return &myPolicy{Maintenance: builtin.NewMaintenance()} }

func (p *myPolicy) Decide(snapshot policy.Snapshot) policy.Decision {
	decision := p.Maintenance.Decide(snapshot)
	_, isBusy := snapshot.Cluster.Annotations["example.com/busy"]
	full := snapshot.Members.Where(func(member policy.Member) bool { return slices.Contains(member.Alarms, "NOSPACE") })
	if isBusy && len(full) == 0 {
		policy.Logf("the built-in policy says: %s", decision.Reason)
		return policy.Wait("the cluster is busy")
	}
	return decision
}

func init() { policy.ExportMaintenance(newPolicy()) }

// Go requires it, but it never runs.
func main() {}
