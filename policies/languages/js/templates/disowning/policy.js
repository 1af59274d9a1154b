// The built-in disowning policy, with one change: it gives nobody up during an incident.
//
// The built-in logic is in sdk/builtin/disowning.js.

import { actions, builtin, disowningPolicy, log } from "./sdk/index.js";

export const disowning = disowningPolicy({
  // Add your own here, with the readers in sdk/settings.js.
  settings: { ...builtin.disowning.settings },
  validate: builtin.disowning.validate,

  decide(input) {
    const decision = builtin.disowning.decide(input);
    const incident = input.snapshot.facts["platform.incident"];
    if (decision.action === "disown" && incident !== undefined) {
      log(`the built-in policy would disown ${decision.member}: ${decision.reason}`);
      return actions.wait(`every member is kept until the end of ${incident}`);
    }
    return decision;
  },
});
