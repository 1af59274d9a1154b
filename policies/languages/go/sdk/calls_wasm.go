package policy

// One call from the host, which gives each a fresh instance.

import (
	"fmt"
	"runtime"
	"runtime/debug"
	"slices"
	"strings"
)

// The host keeps less than this of a reason or a log, and refuses an answer that is much longer.
const mostBytes = 5000

// In the order of the WIT. The last of each is what goes with a failure.
var actions = map[string][]Action{
	"adoption":    {ActionKeep, ActionAdopt, ActionRefuse},
	"discovery":   {ActionDial, ActionWait},
	"disowning":   {ActionDisown, ActionWait},
	"membership":  {ActionAddLearner, ActionPromote, ActionRetire, ActionTransferLeadership, ActionWait},
	"rollout":     {ActionRestart, ActionTransferLeadership, ActionWait},
	"maintenance": {ActionDefragment, ActionCompact, ActionDisarm, ActionTransferLeadership, ActionWait},
	"gate":        {ActionAllow, ActionHold},
}

var logged strings.Builder

func init() {
	logOutput = &logged
	// An instance ends too soon to gain from it.
	debug.SetGCPercent(-1)
	// These trap, and cannot be recovered from. The host then finds this in memory.
	putText(marked("panic", "it slept, exited, waited for ever, or panicked in another goroutine\x00"))
}

func shortened(text string) string { return text[:min(len(text), mostBytes)] }

func marked(kind, text string) string {
	return fmt.Sprintf("\x00quorate:%s\x00%s", kind, shortened(text))
}

// catch gives the message of a panic, with the author's last line on the way to it.
func catch(call func()) (failure string) {
	defer func() {
		if value := recover(); value != nil {
			failure = fmt.Sprintf("%spanic: %v", authorsLine(), value)
		}
	}()
	call()
	return ""
}

func authorsLine() string {
	build, isKnown := debug.ReadBuildInfo()
	for depth := 1; isKnown; depth++ {
		_, path, line, exists := runtime.Caller(depth)
		if !exists {
			break
		}
		if file, isOwn := strings.CutPrefix(path, build.Main.Path+"/"); isOwn {
			return fmt.Sprintf("%s:%d: ", file, line)
		}
	}
	return ""
}

func validate(hook string, settings []byte) uint32 {
	var refusal string
	failure := catch(func() {
		if exported[hook] == nil {
			refusal = fmt.Sprintf("quorate.toml names the hook %s: call its Export function from init", hook)
		} else if err := Configure(exported[hook], settings); err != nil {
			refusal = err.Error()
		} else {
			// wanted-facts cannot return an error, so it is tried here, where one can be reported.
			factsOf(exported[hook])
		}
	})
	if refusal+failure == "" {
		return putWords(0, 0, 0)
	}
	address, size := putText(shortened(refusal + failure))
	return putWords(1, address, size)
}

func configured(hook string, settings []byte) any {
	if err := Configure(exported[hook], settings); err != nil {
		panic(err)
	}
	return exported[hook]
}

func factsOf(policy any) []string {
	if gate, ok := policy.(interface{ WantedFacts() []string }); ok {
		return gate.WantedFacts()
	}
	return nil
}

func wantedFacts(settings []byte) uint32 {
	return putWords(putTexts(factsOf(configured("gate", settings))))
}

func decide(hook string, arguments uint32) uint32 {
	var decision Decision
	failure := catch(func() { decision = ask(hook, &reader{arguments}) })
	allowed := actions[hook]
	if failure == "" && !slices.Contains(allowed, decision.Action) {
		failure = fmt.Sprintf("the %s hook cannot answer %s, only %v", hook, decision.Action, allowed)
	}
	// A reason may quote what a tenant wrote, which must not pass for a marker.
	decision.Reason = shortened(strings.ReplaceAll(decision.Reason, "\x00", `\0`))
	if failure != "" {
		decision = Decision{Action: allowed[len(allowed)-1], Reason: marked("panic", failure)}
	}
	if logged.Len() > 0 {
		decision.Reason += marked("log", logged.String())
	}
	return putDecision(hook, decision)
}

func ask(hook string, arguments *reader) Decision {
	snapshot := arguments.snapshot()
	// The settings are the last argument.
	policy := func() any { return configured(hook, []byte(arguments.text())) }
	switch hook {
	case "adoption":
		claim := arguments.claim()
		return policy().(AdoptionPolicy).Decide(snapshot, claim)
	case "discovery":
		subject := arguments.optionalText()
		return policy().(DiscoveryPolicy).Decide(snapshot, subject)
	case "gate":
		change := arguments.change()
		return policy().(GatePolicy).Decide(snapshot, change)
	default:
		return policy().(Chooser).Decide(snapshot)
	}
}

func putDecision(hook string, decision Decision) uint32 {
	action := uint32(slices.Index(actions[hook], decision.Action))
	reason, reasonSize := putText(decision.Reason)
	switch hook {
	case "adoption":
		return putWords(action, reason, reasonSize)
	case "gate":
		const padding = 0
		var hasUntil uint32
		if decision.Until > 0 {
			hasUntil = 1
		}
		low, high := uint32(decision.Until), uint32(decision.Until>>32)
		return putWords(action, reason, reasonSize, padding, hasUntil, padding, low, high)
	case "discovery":
		names, count := putTexts(decision.Members)
		return putWords(action, names, count, reason, reasonSize)
	default:
		name, nameSize := putText(shortened(decision.Member))
		return putWords(action, name, nameSize, reason, reasonSize)
	}
}
