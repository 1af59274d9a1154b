package main

import (
	"testing"

	"quorate.dev/policy"
	"quorate.dev/policy/policytest"
)

func TestReplacesADeadMemberButNotDuringAnIncident(t *testing.T) {
	snapshot := policytest.Cluster(3)
	policytest.Fail(&snapshot.Members[1], "crash-loop", 600)
	policytest.Expect(t, newPolicy().Decide(snapshot), policy.ActionDisown, "demo-1")
	snapshot.Facts["platform.incident"] = "INC-4711"
	policytest.Expect(t, newPolicy().Decide(snapshot), policy.ActionWait, "")
}
