// A gate that holds every change to a cluster while it has an annotation.

import { actions, gatePolicy, log, setting } from "./sdk/index.js";

export const gate = gatePolicy({
  settings: { annotation: setting.text("example.com/freeze") },

  decide({ snapshot, change, settings }) {
    const why = snapshot.cluster.annotations[settings.annotation];
    if (why === undefined) {
      return actions.allow("there is no freeze");
    }
    log(`holding ${change.id}, whose cause is ${change.cause}`);
    return actions.hold(`changes are frozen: ${why}`);
  },
});
