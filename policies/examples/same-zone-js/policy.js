// A discovery policy that asks the voters in one zone first. It is a twin of the Rust example same-zone.
//
// To try it, copy these files into a project from `quorate policy new same-zone --hook discovery --lang js`.

import { actions, discoveryPolicy, healthyVoters, setting } from "./sdk/index.js";

export const discovery = discoveryPolicy({
  settings: {
    /** The zone to prefer. The default is the operator's own. */
    zone: setting.optional(setting.text()),
  },

  decide({ snapshot, subject, settings }) {
    const zone = settings.zone ?? snapshot.facts["operator.zone"];
    let voters = healthyVoters(snapshot);
    if (voters.length > 1) {
      voters = voters.filter((voter) => voter.name !== subject);
    }
    if (voters.length === 0) {
      return actions.wait("no voter is healthy");
    }
    const near = voters.filter((voter) => zone !== undefined && voter.zone === zone);
    const far = voters.filter((voter) => !near.includes(voter));
    return actions.dial([...near, ...far].map((voter) => voter.name), "nearest first");
  },
});
