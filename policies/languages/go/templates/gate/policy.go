// A gate that holds every change to a cluster while it has an annotation.
package main

import "quorate.dev/policy"

// Its fields are its settings.
type myPolicy struct {
	Annotation string `json:"annotation"`
}

func newPolicy() *myPolicy { return &myPolicy{Annotation: "example.com/freeze"} }

func (p *myPolicy) Decide(snapshot policy.Snapshot, change policy.Change) policy.Decision {
	why, isFrozen := snapshot.Cluster.Annotations[p.Annotation]
	if !isFrozen {
		return policy.Allow("there is no freeze")
	}
	policy.Logf("holding %s, whose cause is %s", change.ID, change.Cause)
	return policy.Hold("changes are frozen: " + why)
}

func init() { policy.ExportGate(newPolicy()) }

// Go requires it, but it never runs.
func main() {}
