// Inputs for unit tests. They are plain objects, so change what the test is about:
//
//   const snapshot = cluster(3);
//   snapshot.members[1].outdated = true;

import { readFileSync } from "node:fs";
import { object } from "./settings.js";

/** @import { Policy } from "./hooks.js" */
/** @import { Change, Claim, Member, Snapshot } from "./model.js" */
/** @import { Fields } from "./settings.js" */

/** Monday 2024-01-01, 12:00 UTC. */
export const NOW = 1_704_110_400;
const YESTERDAY = NOW - 86_400;
const RECORD_FORMAT = 1;
const MEBIBYTE = 2 ** 20;

/**
 * Asks a policy as the operator would. The settings are as a user writes them, and throw SettingsError if refused.
 * @template {Fields} F
 * @template Question
 * @param {Policy<F, Question>} policy
 * @param {{snapshot: Snapshot, settings?: object} & NoInfer<Question>} input
 */
export function decide(policy, input) {
  const settings = object(policy.settings).read(input.settings, "");
  policy.validate?.(settings);
  return policy.decide({ ...input, settings });
}

/**
 * A settled cluster named demo, of healthy voters demo-0, demo-1 and so on. demo-0 leads.
 * @param {number} voters
 * @returns {Snapshot}
 */
export function cluster(voters) {
  return {
    now: NOW,
    cluster: {
      namespace: "default",
      name: "demo",
      uid: "uid-demo",
      incarnation: "this",
      labels: {},
      annotations: {},
      replicas: voters,
      version: "3.6.17",
      formed: true,
      availableSince: YESTERDAY,
      membershipConfirmed: true,
      roomForSpare: true,
      disruptionsLeft: 6,
    },
    members: Array.from({ length: voters }, (_, number) => ({ ...member(`demo-${number}`), leader: number === 0 })),
    facts: {},
  };
}

/**
 * A healthy, owned, up-to-date voter.
 * @param {string} name
 * @returns {Member}
 */
export function member(name) {
  return {
    name,
    created: YESTERDAY,
    labels: {},
    annotations: {},
    role: "voter",
    ownership: "owned",
    leader: false,
    health: "healthy",
    healthSince: YESTERDAY,
    outdated: false,
    onTrial: false,
    restartable: true,
    version: "3.6.17",
    raftLag: 0,
    compacted: false,
    alarms: [],
  };
}

/**
 * Makes it unhealthy for this reason, since so many seconds ago.
 * @type {(member: Member, problem: string, seconds: number) => void}
 */
export const fail = (member, problem, seconds) => {
  Object.assign(member, { health: "unhealthy", healthSince: NOW - seconds, problem });
};

/**
 * Gives it a database of so many MiB, of which so many are in use, and a quota of 1024.
 * @type {(member: Member, mebibytes: number, inUse: number) => void}
 */
export const resize = (member, mebibytes, inUse) => {
  const sizes = { dbSize: mebibytes * MEBIBYTE, dbSizeInUse: inUse * MEBIBYTE, dbQuota: 1024 * MEBIBYTE };
  Object.assign(member, sizes, { revision: 1000 });
};

/**
 * The member demo-0 claims an object of this kind, which is its own.
 * @param {string} kind
 * @returns {Claim}
 */
export function claim(kind) {
  const claimant = { kind: "EtcdMember", name: "demo-0", uid: "uid-demo-0" };
  const name = kind === "PersistentVolumeClaim" ? "data-demo-0" : "demo-0";
  const origin = { incarnation: "this", member: "demo-0", fromSource: false };
  return { claimant, candidate: { kind, name, labels: {}, owner: { ...claimant }, ownerExists: true, ...origin } };
}

/**
 * For a gate: an edit of this part of the spec.
 * @type {(name: string, before?: string, after?: string) => Change}
 */
export const edit = (name, before, after) => {
  return { id: "edit-1", kind: "edit", cause: "spec", edit: "edit-1", fields: [{ name, before, after }] };
};

/**
 * For a gate: a step such as "restart".
 * @type {(kind: string, member: string, cause?: string) => Change}
 */
export const step = (kind, member, cause = "policy") => ({ id: `${kind}-${member}`, kind, member, cause, fields: [] });

/**
 * Loads a file with one record from `quorate decisions`, as an input for `decide`. It has a subject, claim or change
 * only if its hook does.
 * @param {string | URL} path
 * @returns {{snapshot: Snapshot, settings: object, subject?: string, claim: Claim, change: Change}}
 */
export function recorded(path) {
  const fix = "save one with `quorate decisions CLUSTER --hook HOOK --last 1`";
  const bytes = readFileSync(path);
  const text = new TextDecoder(bytes[0] === 0xff ? "utf-16le" : "utf-8").decode(bytes);
  let records;
  try {
    records = [JSON.parse(text, (_, value) => value ?? undefined)].flat();
  } catch (error) {
    throw new Error(`${path} is not one decision record: ${fix}`, { cause: error });
  }
  if (records.length !== 1 || records[0]?.format === undefined) {
    throw new Error(`${path} is not one decision record: ${fix}`);
  }
  const [{ format, input, policy }] = records;
  if (format !== RECORD_FORMAT) {
    throw new Error(`${path} has format ${format}, which is newer: run \`quorate policy upgrade\``);
  }
  const { now, cluster, members, facts, subject, claim, change } = input;
  return { snapshot: { now, cluster, members, facts }, settings: policy.settings, subject, claim, change };
}
