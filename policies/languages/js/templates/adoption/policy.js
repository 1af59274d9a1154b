// The built-in adoption policy, with one change: it adopts nothing that has the label `example.com/hands-off`.
//
// The built-in logic is in sdk/builtin/adoption.js.

import { actions, adoptionPolicy, builtin, log } from "./sdk/index.js";

export const adoption = adoptionPolicy({
  // Add your own here, with the readers in sdk/settings.js.
  settings: { ...builtin.adoption.settings },
  validate: builtin.adoption.validate,

  decide(input) {
    const decision = builtin.adoption.decide(input);
    if (decision.action === "adopt" && input.claim.candidate.labels["example.com/hands-off"] !== undefined) {
      log("the built-in policy would adopt it:", decision.reason);
      return actions.refuse("it is labelled hands-off");
    }
    return decision;
  },
});
