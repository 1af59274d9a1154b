package main

import (
	"testing"

	"quorate.dev/policy"
	"quorate.dev/policy/policytest"
)

func TestAdoptsAnOrphanUnlessItIsLabelled(t *testing.T) {
	orphan := policytest.Claim("PersistentVolumeClaim")
	orphan.Candidate.Owner = nil
	policytest.Expect(t, newPolicy().Decide(policytest.Cluster(3), orphan), policy.ActionAdopt, "")
	orphan.Candidate.Labels["example.com/hands-off"] = "true"
	policytest.Expect(t, newPolicy().Decide(policytest.Cluster(3), orphan), policy.ActionRefuse, "")
}
