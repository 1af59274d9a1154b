package policy

import (
	"fmt"
	"io"
	"os"
)

// Chooser is a policy for the disowning, membership, rollout or maintenance hook.
//
// Every policy is a pointer to a struct, which holds its defaults. The settings are read over those as JSON. It may
// also have the method `Validate() error`, for what the types of its settings cannot rule out.
type Chooser interface {
	Decide(snapshot Snapshot) Decision
}

type AdoptionPolicy interface {
	Decide(snapshot Snapshot, claim Claim) Decision
}

// DiscoveryPolicy is given the name of the member that is joining, if one is.
type DiscoveryPolicy interface {
	Decide(snapshot Snapshot, subject string) Decision
}

// GatePolicy may also have the method `WantedFacts() []string`, for the facts that are gathered only on request:
// "latency", or "clusters:NAMESPACE:KEY=VALUE".
type GatePolicy interface {
	Decide(snapshot Snapshot, change Change) Decision
}

var exported = map[string]any{}

// ExportAdoption, called from init, has this policy answer: may this member or cluster use this existing object?
func ExportAdoption(policy AdoptionPolicy) { exported["adoption"] = policy }

// ExportDiscovery, called from init, has this policy answer: which members may be asked about membership?
func ExportDiscovery(policy DiscoveryPolicy) { exported["discovery"] = policy }

// ExportDisowning, called from init, has this policy answer: which member should stop counting as a replica?
func ExportDisowning(policy Chooser) { exported["disowning"] = policy }

// ExportMembership, called from init, has this policy answer: what is the next membership change?
func ExportMembership(policy Chooser) { exported["membership"] = policy }

// ExportRollout, called from init, has this policy answer: which member restarts next?
func ExportRollout(policy Chooser) { exported["rollout"] = policy }

// ExportMaintenance, called from init, has this policy answer: does a database need care?
func ExportMaintenance(policy Chooser) { exported["maintenance"] = policy }

// ExportGate, called from init, has this policy answer: may this change happen now?
func ExportGate(policy GatePolicy) { exported["gate"] = policy }

var logOutput io.Writer = os.Stderr

// Logf adds a line to the output of `eval` or of a test, and to the decision record.
func Logf(format string, values ...any) { fmt.Fprintln(logOutput, fmt.Sprintf(format, values...)) }
