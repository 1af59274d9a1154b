// Every hook in one module: the built-in choosers, and a gate that does what its settings say.
package main

import (
	"fmt"
	"reflect"
	"strings"
	"time"

	"quorate.dev/policy"
	"quorate.dev/policy/builtin"
)

type obedient struct {
	Mistake string `json:"mistake"`
	Windows []struct {
		OpenFor policy.Duration `json:"openFor"`
	} `json:"windows"`
	// The input as JSON, to compare with what is read from memory.
	Expect *input `json:"expect"`
}

type input struct {
	policy.Snapshot
	Change policy.Change
}

func (*obedient) WantedFacts() []string { return []string{"latency"} }

func (gate *obedient) Decide(snapshot policy.Snapshot, change policy.Change) policy.Decision {
	policy.Logf("asked about %s", change.Fields[0].Name)
	policy.Logf("%s", snapshot.Members[0].ID)
	fmt.Println("this goes nowhere")
	if gate.Expect != nil && !reflect.DeepEqual(*gate.Expect, input{snapshot, change}) {
		panic("the input differs")
	}
	switch gate.Mistake {
	case "exception":
		panic("on purpose")
	case "action":
		return policy.Wait("no gate may")
	case "sleep":
		time.Sleep(time.Second)
	case "flood":
		policy.Logf("%s", strings.Repeat("é", 100_000))
	}
	decision := policy.Hold("as told")
	if quote, isGiven := snapshot.Facts["quote"]; isGiven {
		decision.Reason = quote
	}
	decision.Until = snapshot.Now
	for _, window := range gate.Windows {
		decision.Until += int64(window.OpenFor.Seconds())
	}
	return decision
}

type embedding struct{ builtin.Maintenance }

func init() {
	policy.ExportAdoption(new(builtin.NewAdoption()))
	policy.ExportDiscovery(new(builtin.NewDiscovery()))
	policy.ExportDisowning(new(builtin.NewDisowning()))
	policy.ExportMembership(new(builtin.NewMembership()))
	policy.ExportRollout(new(builtin.NewRollout()))
	policy.ExportMaintenance(&embedding{builtin.NewMaintenance()})
	policy.ExportGate(&obedient{})
}

func main() {}
