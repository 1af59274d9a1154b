package main

import (
	"slices"
	"testing"

	"quorate.dev/policy/policytest"
)

func TestAsksAMemberOnACordonedNodeLast(t *testing.T) {
	snapshot := policytest.Cluster(3)
	snapshot.Facts["member.demo-0.node.cordoned"] = "true"
	if got := newPolicy().Decide(snapshot, "demo-2").Members; !slices.Equal(got, []string{"demo-1", "demo-0"}) {
		t.Errorf("it dials %v", got)
	}
}
