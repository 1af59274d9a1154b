package main

import (
	"testing"

	"quorate.dev/policy"
	"quorate.dev/policy/policytest"
)

func TestAllowsAnUpgrade(t *testing.T) {
	decision := newPolicy().Decide(policytest.Cluster(3), policytest.Edit("version", "3.6.17", "3.7.4"))
	policytest.Expect(t, decision, policy.ActionAllow, "")
}

func TestHoldsAFrozenCluster(t *testing.T) {
	gate := newPolicy()
	if err := policy.Configure(gate, []byte(`{"annotation": "corp/freeze"}`)); err != nil {
		t.Fatal(err)
	}
	snapshot := policytest.Cluster(3)
	snapshot.Cluster.Annotations["corp/freeze"] = "audit"
	policytest.Expect(t, gate.Decide(snapshot, policytest.Step("restart", "demo-1")), policy.ActionHold, "")
}
