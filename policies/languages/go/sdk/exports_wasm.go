package policy

// The functions of the WIT interfaces. A module keeps those of the hooks that quorate.toml names.

//go:wasmexport quorate:policy/adoption@1.0.0#decide
func adoptionDecide(arguments uint32) uint32 { return decide("adoption", arguments) }

//go:wasmexport quorate:policy/adoption@1.0.0#validate-settings
func adoptionValidate(text, size uint32) uint32 { return validate("adoption", bytesAt(text, size)) }

//go:wasmexport quorate:policy/discovery@1.0.0#decide
func discoveryDecide(arguments uint32) uint32 { return decide("discovery", arguments) }

//go:wasmexport quorate:policy/discovery@1.0.0#validate-settings
func discoveryValidate(text, size uint32) uint32 { return validate("discovery", bytesAt(text, size)) }

//go:wasmexport quorate:policy/disowning@1.0.0#decide
func disowningDecide(arguments uint32) uint32 { return decide("disowning", arguments) }

//go:wasmexport quorate:policy/disowning@1.0.0#validate-settings
func disowningValidate(text, size uint32) uint32 { return validate("disowning", bytesAt(text, size)) }

//go:wasmexport quorate:policy/membership@1.0.0#decide
func membershipDecide(arguments uint32) uint32 { return decide("membership", arguments) }

//go:wasmexport quorate:policy/membership@1.0.0#validate-settings
func membershipValidate(text, size uint32) uint32 { return validate("membership", bytesAt(text, size)) }

//go:wasmexport quorate:policy/rollout@1.0.0#decide
func rolloutDecide(arguments uint32) uint32 { return decide("rollout", arguments) }

//go:wasmexport quorate:policy/rollout@1.0.0#validate-settings
func rolloutValidate(text, size uint32) uint32 { return validate("rollout", bytesAt(text, size)) }

//go:wasmexport quorate:policy/maintenance@1.0.0#decide
func maintenanceDecide(arguments uint32) uint32 { return decide("maintenance", arguments) }

//go:wasmexport quorate:policy/maintenance@1.0.0#validate-settings
func maintenanceValidate(text, size uint32) uint32 {
	return validate("maintenance", bytesAt(text, size))
}

//go:wasmexport quorate:policy/gate@1.1.0#decide
func gateDecide(arguments uint32) uint32 { return decide("gate", arguments) }

//go:wasmexport quorate:policy/gate@1.1.0#validate-settings
func gateValidate(text, size uint32) uint32 { return validate("gate", bytesAt(text, size)) }

//go:wasmexport quorate:policy/gate@1.1.0#wanted-facts
func gateWantedFacts(text, size uint32) uint32 { return wantedFacts(bytesAt(text, size)) }

// The host calls this for room to put the arguments in, and never to grow it.
//
//go:wasmexport cabi_realloc
func reallocate(_, _, _, size uint32) uint32 { return allocate(size) }
