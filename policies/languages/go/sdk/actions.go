package policy

type Action string

const (
	ActionWait               Action = "wait"
	ActionKeep               Action = "keep"
	ActionAdopt              Action = "adopt"
	ActionRefuse             Action = "refuse"
	ActionDial               Action = "dial"
	ActionDisown             Action = "disown"
	ActionAddLearner         Action = "add-learner"
	ActionPromote            Action = "promote"
	ActionRetire             Action = "retire"
	ActionTransferLeadership Action = "transfer-leadership"
	ActionRestart            Action = "restart"
	ActionDefragment         Action = "defragment"
	ActionCompact            Action = "compact"
	ActionDisarm             Action = "disarm"
	ActionAllow              Action = "allow"
	ActionHold               Action = "hold"
)

// Decision is what a policy answers. Its reason is for people to read: keep that of a lasting wait constant.
type Decision struct {
	Action  Action
	Reason  string
	Member  string   // The member that the action names.
	Members []string // Those to dial.
	Until   int64    // When a hold is expected to end, or zero. It is only shown to people.
}

// Wait is for every hook but adoption and the gate.
func Wait(reason string) Decision {
	return Decision{Action: ActionWait, Reason: reason}
}

// Keep is for adoption: the object is the claimant's already.
func Keep(reason string) Decision {
	return Decision{Action: ActionKeep, Reason: reason}
}

// Adopt is for adoption: make the claimant its owner.
func Adopt(reason string) Decision {
	return Decision{Action: ActionAdopt, Reason: reason}
}

// Refuse is for adoption: leave it alone.
func Refuse(reason string) Decision {
	return Decision{Action: ActionRefuse, Reason: reason}
}

// Dial is for discovery: ask these healthy voters, in order.
func Dial(members []string, reason string) Decision {
	return Decision{Action: ActionDial, Members: members, Reason: reason}
}

// Disown is for disowning: it stops counting as a replica.
func Disown(member, reason string) Decision {
	return Decision{Action: ActionDisown, Member: member, Reason: reason}
}

// AddLearner is for membership: the operator names the new member.
func AddLearner(reason string) Decision {
	return Decision{Action: ActionAddLearner, Reason: reason}
}

// Promote is for membership: make this learner a voter.
func Promote(member, reason string) Decision {
	return Decision{Action: ActionPromote, Member: member, Reason: reason}
}

// Retire is for membership: remove this disowned member, with its Pod and volume.
func Retire(member, reason string) Decision {
	return Decision{Action: ActionRetire, Member: member, Reason: reason}
}

// TransferLeadership is for membership, rollout and maintenance: make this voter the leader.
func TransferLeadership(member, reason string) Decision {
	return Decision{Action: ActionTransferLeadership, Member: member, Reason: reason}
}

// Restart is for rollout: make its Pod again from the present spec.
func Restart(member, reason string) Decision {
	return Decision{Action: ActionRestart, Member: member, Reason: reason}
}

// Defragment is for maintenance: shrink its database file.
func Defragment(member, reason string) Decision {
	return Decision{Action: ActionDefragment, Member: member, Reason: reason}
}

// Compact is for maintenance: discard every old revision, under a NOSPACE alarm.
func Compact(reason string) Decision {
	return Decision{Action: ActionCompact, Reason: reason}
}

// Disarm is for maintenance: clear the NOSPACE alarm that it raised.
func Disarm(member, reason string) Decision {
	return Decision{Action: ActionDisarm, Member: member, Reason: reason}
}

// Allow is for a gate: the change may happen now.
func Allow(reason string) Decision {
	return Decision{Action: ActionAllow, Reason: reason}
}

// Hold is for a gate: the change must wait.
func Hold(reason string) Decision {
	return Decision{Action: ActionHold, Reason: reason}
}
