// What a policy may answer. Each takes a reason for people to read: keep that of a lasting wait constant.

/**
 * @typedef {"wait" | "keep" | "adopt" | "refuse" | "dial" | "disown" | "add-learner" | "promote" | "retire"
 *   | "transfer-leadership" | "restart" | "defragment" | "compact" | "disarm" | "allow" | "hold"} Action
 */

/**
 * @typedef {object} Decision
 * @property {Action} action
 * @property {string} reason
 * @property {string} [member] The member that the action names.
 * @property {string[]} [members] Those to dial.
 * @property {number} [until] When a hold is expected to end.
 */

/**
 * For every hook but adoption and the gate.
 * @type {(reason: string) => Decision}
 */
export const wait = (reason) => ({ action: "wait", reason });

/**
 * Adoption: the object is the claimant's already.
 * @type {(reason: string) => Decision}
 */
export const keep = (reason) => ({ action: "keep", reason });

/**
 * Adoption: make the claimant its owner.
 * @type {(reason: string) => Decision}
 */
export const adopt = (reason) => ({ action: "adopt", reason });

/**
 * Adoption: leave it alone.
 * @type {(reason: string) => Decision}
 */
export const refuse = (reason) => ({ action: "refuse", reason });

/**
 * Discovery: ask these healthy voters, in order.
 * @type {(members: string[], reason: string) => Decision}
 */
export const dial = (members, reason) => ({ action: "dial", members, reason });

/**
 * Disowning: it stops counting as a replica.
 * @type {(member: string, reason: string) => Decision}
 */
export const disown = (member, reason) => ({ action: "disown", member, reason });

/**
 * Membership: the operator names the new member.
 * @type {(reason: string) => Decision}
 */
export const addLearner = (reason) => ({ action: "add-learner", reason });

/**
 * Membership: make this learner a voter.
 * @type {(member: string, reason: string) => Decision}
 */
export const promote = (member, reason) => ({ action: "promote", member, reason });

/**
 * Membership: remove this disowned member, with its Pod and volume.
 * @type {(member: string, reason: string) => Decision}
 */
export const retire = (member, reason) => ({ action: "retire", member, reason });

/**
 * Membership, rollout and maintenance: make this voter the leader.
 * @type {(member: string, reason: string) => Decision}
 */
export const transferLeadership = (member, reason) => ({ action: "transfer-leadership", member, reason });

/**
 * Rollout: make its Pod again from the present spec.
 * @type {(member: string, reason: string) => Decision}
 */
export const restart = (member, reason) => ({ action: "restart", member, reason });

/**
 * Maintenance: shrink its database file.
 * @type {(member: string, reason: string) => Decision}
 */
export const defragment = (member, reason) => ({ action: "defragment", member, reason });

/**
 * Maintenance: discard every old revision, under a NOSPACE alarm.
 * @type {(reason: string) => Decision}
 */
export const compact = (reason) => ({ action: "compact", reason });

/**
 * Maintenance: clear the NOSPACE alarm that it raised.
 * @type {(member: string, reason: string) => Decision}
 */
export const disarm = (member, reason) => ({ action: "disarm", member, reason });

/**
 * Gate: the change may happen now.
 * @type {(reason: string) => Decision}
 */
export const allow = (reason) => ({ action: "allow", reason });

/**
 * Gate: it may not. `until` is only shown to people.
 * @type {(reason: string, until?: number) => Decision}
 */
export const hold = (reason, until) => ({ action: "hold", reason, until });
