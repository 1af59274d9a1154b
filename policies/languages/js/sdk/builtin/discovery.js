import { dial, wait } from "../actions.js";
import { discoveryPolicy } from "../hooks.js";
import { healthyVoters } from "../model.js";

/** Asks only other healthy voters about a member, and the member itself only when there is no other. */
export const discovery = discoveryPolicy({
  settings: {},

  decide({ snapshot, subject }) {
    const voters = healthyVoters(snapshot).map((voter) => voter.name);
    const others = voters.filter((name) => name !== subject);
    if (others.length > 0) {
      return dial(others, "they are healthy voters");
    }
    return voters.length > 0 ? dial(voters, "there is no other healthy voter to ask") : wait("no voter is healthy");
  },
});
