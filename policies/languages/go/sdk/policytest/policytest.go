// Package policytest makes inputs for unit tests. They are plain structs, so change what the test is about:
//
//	snapshot := policytest.Cluster(3)
//	snapshot.Members[1].Outdated = true
package policytest

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"testing"

	"quorate.dev/policy"
)

const (
	// Now is Monday 2024-01-01, 12:00 UTC.
	Now          int64 = 1_704_110_400
	yesterday          = Now - 86_400
	recordFormat       = 1
)

// Cluster is a settled cluster named demo, of healthy voters demo-0, demo-1 and so on. demo-0 leads.
func Cluster(voters int) policy.Snapshot {
	members := make(policy.Members, voters)
	for number := range members {
		members[number] = Member(fmt.Sprint("demo-", number))
		members[number].Leader = number == 0
	}
	cluster := policy.Cluster{
		Namespace:           "default",
		Name:                "demo",
		UID:                 "uid-demo",
		Incarnation:         "this",
		Labels:              map[string]string{},
		Annotations:         map[string]string{},
		Replicas:            voters,
		Version:             "3.6.17",
		Formed:              true,
		AvailableSince:      new(yesterday),
		MembershipConfirmed: true,
		RoomForSpare:        true,
		DisruptionsLeft:     6,
	}
	return policy.Snapshot{Now: Now, Cluster: cluster, Members: members, Facts: map[string]string{}}
}

// Member is a healthy, owned, up-to-date voter.
func Member(name string) policy.Member {
	return policy.Member{
		Name:        name,
		Created:     yesterday,
		Labels:      map[string]string{},
		Annotations: map[string]string{},
		Role:        policy.Voter,
		Ownership:   policy.Owned,
		Health:      policy.Healthy,
		HealthSince: yesterday,
		Restartable: true,
		Version:     "3.6.17",
		RaftLag:     new(int64),
	}
}

// Fail makes it unhealthy for this reason, since so many seconds ago.
func Fail(member *policy.Member, problem string, seconds int64) {
	member.Health = policy.Unhealthy
	member.HealthSince = Now - seconds
	member.Problem = problem
}

// Resize gives it a database of so many MiB, of which so many are in use, and a quota of 1024.
func Resize(member *policy.Member, mebibytes, inUse int64) {
	member.DBSize = new(mebibytes << 20)
	member.DBSizeInUse = new(inUse << 20)
	member.DBQuota = new(int64(1 << 30))
	member.Revision = new(int64(1000))
}

// Claim has the member demo-0 claim an object of this kind, which is its own.
func Claim(kind string) policy.Claim {
	claimant := policy.Reference{Kind: "EtcdMember", Name: "demo-0", UID: "uid-demo-0"}
	name := "demo-0"
	if kind == "PersistentVolumeClaim" {
		name = "data-demo-0"
	}
	return policy.Claim{Claimant: claimant, Candidate: policy.Candidate{
		Kind:        kind,
		Name:        name,
		Labels:      map[string]string{},
		Owner:       new(claimant),
		OwnerExists: true,
		Incarnation: "this",
		Member:      "demo-0",
	}}
}

// Edit is for a gate: an edit of this part of the spec.
func Edit(field, before, after string) policy.Change {
	fields := []policy.Field{{Name: field, Before: before, After: after}}
	return policy.Change{ID: "edit-1", Kind: "edit", Cause: "spec", Edit: "edit-1", Fields: fields}
}

// Step is for a gate: a step such as "restart", which another policy has chosen.
func Step(kind, member string) policy.Change {
	return policy.Change{ID: kind + "-" + member, Kind: kind, Member: member, Cause: "policy"}
}

// Expect fails the test unless the decision has this action and names this member, or none for "".
func Expect(t testing.TB, decision policy.Decision, action policy.Action, member string) {
	t.Helper()
	if decision.Action != action || decision.Member != member {
		t.Errorf("want %s %q, got %s %q: %s", action, member, decision.Action, decision.Member, decision.Reason)
	}
}

// Record is what a policy was asked in a real cluster. It has a subject, claim or change only if its hook does.
type Record struct {
	policy.Snapshot
	Subject string
	Claim   policy.Claim
	Change  policy.Change
}

// Recorded loads a file with one record from `quorate decisions`, and gives your policy the settings that were in force.
func Recorded(t testing.TB, path string, yours any) Record {
	t.Helper()
	text, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	var record struct {
		Format int
		Policy struct{ Settings json.RawMessage }
		Input  Record
	}
	text = bytes.TrimPrefix(text, []byte("\uFEFF"))
	var array []json.RawMessage
	if json.Unmarshal(text, &array) == nil && len(array) == 1 {
		text = array[0]
	}
	err = json.Unmarshal(text, &record)
	if record.Format > recordFormat {
		t.Fatalf("%s has format %d, which is newer: run `quorate policy upgrade`", path, record.Format)
	}
	if err != nil || record.Format != recordFormat {
		t.Fatalf("%s is not one decision record: save one with `quorate decisions CLUSTER --hook HOOK --last 1`", path)
	}
	if err := policy.Configure(yours, record.Policy.Settings); err != nil {
		t.Fatal(err)
	}
	return record.Input
}
