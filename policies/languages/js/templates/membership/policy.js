// The built-in membership policy, with one change: a learner waits while the cluster has `example.com/no-promotions`.
//
// The built-in logic is in sdk/builtin/membership.js.

import { actions, builtin, log, membershipPolicy } from "./sdk/index.js";

export const membership = membershipPolicy({
  // Add your own here, with the readers in sdk/settings.js.
  settings: { ...builtin.membership.settings },
  validate: builtin.membership.validate,

  decide(input) {
    const decision = builtin.membership.decide(input);
    const isAnnotated = input.snapshot.cluster.annotations["example.com/no-promotions"] !== undefined;
    if (decision.action === "promote" && isAnnotated) {
      log(`the built-in policy would promote ${decision.member}: ${decision.reason}`);
      return actions.wait(`${decision.member} stays a learner, as the annotation asks`);
    }
    return decision;
  },
});
