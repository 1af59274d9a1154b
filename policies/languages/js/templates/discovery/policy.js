// The built-in discovery policy, with one change: members on cordoned nodes are asked last.
//
// The built-in logic is in sdk/builtin/discovery.js.

import { builtin, discoveryPolicy, isOnCordonedNode, log } from "./sdk/index.js";

export const discovery = discoveryPolicy({
  // Add your own here, with the readers in sdk/settings.js.
  settings: { ...builtin.discovery.settings },
  validate: builtin.discovery.validate,

  decide(input) {
    const decision = builtin.discovery.decide(input);
    decision.members?.sort(
      (a, b) => Number(isOnCordonedNode(input.snapshot, a)) - Number(isOnCordonedNode(input.snapshot, b)),
    );
    log("the order is", decision.members);
    return decision;
  },
});
