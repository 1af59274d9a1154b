package main

import (
	"testing"

	"quorate.dev/policy"
	"quorate.dev/policy/policytest"
)

func TestRestartsAnOutdatedMemberUnlessItIsBeingDebugged(t *testing.T) {
	snapshot := policytest.Cluster(3)
	snapshot.Members[1].Outdated = true
	policytest.Expect(t, newPolicy().Decide(snapshot), policy.ActionRestart, "demo-1")
	snapshot.Cluster.Annotations["example.com/debugging"] = "demo-1"
	policytest.Expect(t, newPolicy().Decide(snapshot), policy.ActionWait, "")
}
