package main

import (
	"testing"

	"quorate.dev/policy"
	"quorate.dev/policy/builtin"
	"quorate.dev/policy/policytest"
)

func Test_a_record_is_an_input(t *testing.T) {
	rollout := builtin.NewRollout()
	record := policytest.Recorded(t, "rollout.json", &rollout)
	if decision := rollout.Decide(record.Snapshot); decision.Action != policy.ActionRestart {
		t.Error(decision)
	}
	adoption := builtin.NewAdoption()
	record = policytest.Recorded(t, "adoption.json", &adoption)
	policytest.Expect(t, adoption.Decide(record.Snapshot, record.Claim), policy.ActionAdopt, "")
	var gate obedient
	record = policytest.Recorded(t, "gate.json", &gate)
	if decision := gate.Decide(record.Snapshot, record.Change); decision.Until != record.Now+60 {
		t.Error(decision)
	}
}
