// A function for each hook, which makes a policy. policy.js exports that under the hook's name.

/** @import { Decision } from "./actions.js" */
/** @import { Change, Claim, Snapshot } from "./model.js" */
/** @import { Fields, Values } from "./settings.js" */

/**
 * @template {Fields} F
 * @template Question What the hook is asked about, besides the snapshot.
 * @typedef {object} Policy
 * @property {F} settings A reader from `setting` for each key.
 * @property {(input: {snapshot: Snapshot, settings: Values<F>} & Question) => Decision} decide
 * @property {(settings: Values<F>) => void} [validate] Throws SettingsError for what the readers cannot rule out.
 * @property {(settings: Values<F>) => string[]} [wantedFacts] For a gate: "latency", or "clusters:NAMESPACE:KEY=VALUE".
 */

/**
 * May this member or cluster use this existing object?
 * @template {Fields} F
 * @param {Policy<F, {claim: Claim}>} policy
 */
export const adoptionPolicy = (policy) => policy;

/**
 * Which members may be asked about membership? The subject is the member that is joining, if one is.
 * @template {Fields} F
 * @param {Policy<F, {subject?: string}>} policy
 */
export const discoveryPolicy = (policy) => policy;

/**
 * Which member should stop counting as a replica?
 * @template {Fields} F
 * @param {Policy<F, {}>} policy
 */
export const disowningPolicy = (policy) => policy;

/**
 * What is the next membership change?
 * @template {Fields} F
 * @param {Policy<F, {}>} policy
 */
export const membershipPolicy = (policy) => policy;

/**
 * Which member restarts next?
 * @template {Fields} F
 * @param {Policy<F, {}>} policy
 */
export const rolloutPolicy = (policy) => policy;

/**
 * Does a database need care?
 * @template {Fields} F
 * @param {Policy<F, {}>} policy
 */
export const maintenancePolicy = (policy) => policy;

/**
 * May this change happen now?
 * @template {Fields} F
 * @param {Policy<F, {change: Change}>} policy
 */
export const gatePolicy = (policy) => policy;

/**
 * Adds a line to the output of `eval` or of a test, and to the decision record.
 * @param {unknown[]} values
 */
export function log(...values) {
  console.log(...values);
}
