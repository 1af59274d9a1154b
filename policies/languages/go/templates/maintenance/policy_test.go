package main

import (
	"testing"

	"quorate.dev/policy"
	"quorate.dev/policy/policytest"
)

func TestDefragmentsUnlessTheClusterIsBusy(t *testing.T) {
	snapshot := policytest.Cluster(3)
	policytest.Resize(&snapshot.Members[1], 900, 100)
	policytest.Expect(t, newPolicy().Decide(snapshot), policy.ActionDefragment, "demo-1")
	snapshot.Cluster.Annotations["example.com/busy"] = "true"
	policytest.Expect(t, newPolicy().Decide(snapshot), policy.ActionWait, "")
}
