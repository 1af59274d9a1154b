// The built-in rollout policy, with one change: it does not restart the member that `example.com/debugging` names.
//
// The built-in logic is in sdk/builtin/rollout.js.

import { actions, builtin, log, rolloutPolicy } from "./sdk/index.js";

export const rollout = rolloutPolicy({
  // Add your own here, with the readers in sdk/settings.js.
  settings: { ...builtin.rollout.settings },
  validate: builtin.rollout.validate,

  decide(input) {
    const decision = builtin.rollout.decide(input);
    const debugged = input.snapshot.cluster.annotations["example.com/debugging"];
    if (decision.action === "restart" && decision.member === debugged) {
      log(`the built-in policy would restart ${debugged}: ${decision.reason}`);
      return actions.wait(`${debugged} is being debugged`);
    }
    return decision;
  },
});
