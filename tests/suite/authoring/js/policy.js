// Every hook in one module: five new projects, the same-zone example, and a gate that does what its settings say.

import { actions, gatePolicy, log, setting } from "./sdk/index.js";

export { adoption } from "./adoption.js";
export { discovery } from "./discovery.js";
export { disowning } from "./disowning.js";
export { maintenance } from "./maintenance.js";
export { membership } from "./membership.js";
export { rollout } from "./rollout.js";

export const gate = gatePolicy({
  settings: {
    mistake: setting.oneOf(["none", "exception", "action", "flood"], "none"),
    windows: setting.list(setting.object({ openFor: setting.duration() })),
  },

  wantedFacts: () => ["latency"],

  decide({ snapshot, change, settings }) {
    log("asked about", change.fields[0].name);
    console.log(snapshot.members[0].id);
    if (settings.mistake === "exception") {
      throw new RangeError("on purpose");
    }
    if (settings.mistake === "action") {
      return actions.wait("no gate may");
    }
    if (settings.mistake === "flood") {
      log("é".repeat(100_000));
    }
    const until = settings.windows.reduce((time, window) => time + window.openFor, snapshot.now);
    return actions.hold(snapshot.facts.quote ?? "as told", until);
  },
});
