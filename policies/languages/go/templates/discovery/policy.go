// The built-in discovery policy, with one change: members on cordoned nodes are asked last.
//
// The built-in logic is in sdk/builtin/discovery.go.
package main

import (
	"quorate.dev/policy"
	"quorate.dev/policy/builtin"
)

// Its settings are the built-in policy's, and any fields that you add here.
type myPolicy struct {
	builtin.Discovery
}

func newPolicy() *myPolicy { return &myPolicy{Discovery: builtin.NewDiscovery()} }

func (p *myPolicy) Decide(snapshot policy.Snapshot, subject string) policy.Decision {
	decision := p.Discovery.Decide(snapshot, subject)
	var first, last []string
	for _, name := range decision.Members {
		if snapshot.IsOnCordonedNode(name) {
			last = append(last, name)
		} else {
			first = append(first, name)
		}
	}
	decision.Members = append(first, last...)
	policy.Logf("the order is %v", decision.Members)
	return decision
}

func init() { policy.ExportDiscovery(newPolicy()) }

// Go requires it, but it never runs.
func main() {}
