// The built-in maintenance policy, with one change: routine care waits while the cluster has `example.com/busy`.
//
// The built-in logic is in sdk/builtin/maintenance.js.

import { actions, builtin, log, maintenancePolicy } from "./sdk/index.js";

export const maintenance = maintenancePolicy({
  // Add your own here, with the readers in sdk/settings.js.
  settings: { ...builtin.maintenance.settings },
  validate: builtin.maintenance.validate,

  decide(input) {
    const decision = builtin.maintenance.decide(input);
    const { cluster, members } = input.snapshot;
    const isFull = members.some((member) => member.alarms.includes("NOSPACE"));
    if (cluster.annotations["example.com/busy"] !== undefined && !isFull) {
      log("the built-in policy says:", decision.reason);
      return actions.wait("the cluster is busy");
    }
    return decision;
  },
});
