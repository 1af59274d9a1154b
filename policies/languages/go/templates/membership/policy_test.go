package main

import (
	"testing"

	"quorate.dev/policy"
	"quorate.dev/policy/policytest"
)

func TestPromotesALearnerUnlessTheClusterIsAnnotated(t *testing.T) {
	snapshot := policytest.Cluster(3)
	snapshot.Members[2].Role = policy.Learner
	policytest.Expect(t, newPolicy().Decide(snapshot), policy.ActionPromote, "demo-2")
	snapshot.Cluster.Annotations["example.com/no-promotions"] = "true"
	policytest.Expect(t, newPolicy().Decide(snapshot), policy.ActionWait, "")
}
