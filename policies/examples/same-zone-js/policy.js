// A discovery policy that asks the voters in one zone first. It is a twin of the Rust example same-zone.

/**
 * The parts of wit/types.wit that this policy reads.
 * @typedef {{name: string, role: string, health: string, zone?: string}} Member
 * @typedef {{members: Member[], facts: [string, string][]}} Snapshot
 * @typedef {{tag: "dial", val: string[]} | {tag: "wait"}} Action
 */

export const discovery = {
  /**
   * @param {Snapshot} snapshot
   * @param {string | undefined} subject
   * @param {string} settings
   * @returns {{action: Action, reason: string}}
   */
  decide(snapshot, subject, settings) {
    const zone = JSON.parse(settings).zone ?? new Map(snapshot.facts).get("operator.zone");
    let voters = snapshot.members.filter((member) => member.role === "voter" && member.health === "healthy");
    if (voters.length > 1) {
      voters = voters.filter((voter) => voter.name !== subject);
    }
    if (voters.length === 0) {
      return { action: { tag: "wait" }, reason: "no voter is healthy" };
    }
    const distance = (/** @type {Member} */ voter) => Number(zone === undefined || voter.zone !== zone);
    voters.sort((a, b) => distance(a) - distance(b));
    return { action: { tag: "dial", val: voters.map((voter) => voter.name) }, reason: "nearest first" };
  },

  /**
   * A thrown string becomes the error of the WIT result.
   * @param {string} settings
   * @returns {void}
   */
  validateSettings(settings) {
    for (const [key, value] of Object.entries(JSON.parse(settings))) {
      if (key !== "zone") {
        throw `unknown field \`${key}\`, expected \`zone\``;
      }
      if (value !== null && typeof value !== "string") {
        throw "`zone` must be a string";
      }
    }
  },
};
