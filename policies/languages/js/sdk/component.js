// What `quorate policy build` makes a module of. It joins policy.js to the bindings that componentize-js generates.

import * as exported from "../policy.js";
import { watch } from "./probe.js";
import { SettingsError, object } from "./settings.js";

/** @import { Action, Decision } from "./actions.js" */
/** @import { Policy } from "./hooks.js" */

/** The host keeps less than this of a reason or a log, and refuses an answer that is much longer. */
const MOST_CHARACTERS = 5000;

/** @param {unknown} text */
const shortened = (text) => String(text).slice(0, MOST_CHARACTERS).toWellFormed();

/** @param {string} kind @param {string} text */
const marked = (kind, text) => `\0quorate:${kind}\0${shortened(text)}`;

/** @type {string[]} */
const logged = [];
for (const level of /** @type {const} */ (["debug", "log", "info", "warn", "error"])) {
  console[level] = (...values) => logged.push(values.map(shown).join(" "));
}

/** @param {unknown} value */
function shown(value) {
  const isData = typeof value === "object" && !(value instanceof Error);
  if (!isData) {
    return String(value);
  }
  try {
    return JSON.stringify(value);
  } catch {
    // It is circular, or holds a BigInt.
    return Object.prototype.toString.call(value);
  }
}

/** With the author's last line on the way to it. @param {unknown} error */
function explain(error) {
  if (!(error instanceof Error)) {
    return `it threw ${shown(error)}`;
  }
  const places = [...(error.stack ?? "").matchAll(/@\/?(.+:\d+):\d+$/gm)].map(([, place]) => place);
  const own = places.find((place) => !place.startsWith("sdk/") && !place.includes("initializer.js"));
  return `${own ? `${own}: ` : ""}${error.name}: ${error.message}`;
}

/**
 * The bindings give pairs as arrays, and 64-bit numbers as BigInts.
 * @param {Record<string, any>} record
 * @returns {any}
 */
function plain(record) {
  for (const key in record) {
    if (key === "labels" || key === "annotations" || key === "facts") {
      record[key] = Object.fromEntries(record[key]);
    } else if (typeof record[key] === "bigint") {
      record[key] = key === "id" ? record[key].toString(16).padStart(16, "0") : Number(record[key]);
    }
  }
  return record;
}

/** @param {unknown} member */
function nameOf(member) {
  if (typeof member !== "string") {
    throw new TypeError(`an action takes a member's name, and was given ${shown(member)}`);
  }
  return shortened(member);
}

/**
 * The bindings would trap on a wrong type, so each is checked here.
 * @param {string} name
 * @param {Action[]} actions
 * @param {Decision} decision
 */
function encode(name, actions, decision) {
  if (decision?.action === undefined) {
    throw new TypeError(`decide returned ${shown(decision)}: return one of the SDK's actions`);
  }
  const { action, member, members, until } = decision;
  if (!actions.includes(action)) {
    throw new TypeError(`the ${name} hook cannot answer ${action}, only ${actions.join(", ")}`);
  }
  // A reason may quote what a tenant wrote, which must not pass for a marker.
  const reason = shortened(decision.reason).replaceAll("\0", "\\0");
  if (name === "adoption" || name === "gate") {
    const hasEnd = until !== undefined && until !== null;
    return { action, reason, until: hasEnd ? BigInt(Math.max(Math.floor(until), 0)) : undefined };
  }
  if (action === "wait" || action === "add-learner" || action === "compact") {
    return { action: { tag: action }, reason };
  }
  return { action: { tag: action, val: action === "dial" ? (members ?? []).map(nameOf) : nameOf(member) }, reason };
}

/**
 * @param {string} name
 * @param {Action[]} actions The first is what goes with a failure.
 * @param {(question: any) => object} [ask] Names what the hook is asked about besides the snapshot.
 */
function hook(name, actions, ask = () => ({})) {
  const policy = /** @type {Record<string, Policy<any, any>>} */ (/** @type {unknown} */ (exported))[name];
  /** @param {string} text */
  const read = (text) => object(policy.settings).read(JSON.parse(text), "");
  return {
    /** A thrown string is the error of the WIT's result. @param {string} text */
    validateSettings(text) {
      if (typeof policy?.decide !== "function") {
        throw `policy.js lacks \`export const ${name} = ${name}Policy({ settings, decide })\``;
      }
      try {
        const settings = read(text);
        policy.validate?.(settings);
        // wanted-facts cannot return an error, so it is tried here, where one can be reported.
        policy.wantedFacts?.(settings).map(String);
      } catch (error) {
        throw shortened(error instanceof SettingsError ? error.message : explain(error));
      }
    },

    /** @param {string} text */
    wantedFacts: (text) => (policy.wantedFacts?.(read(text)) ?? []).map(String),

    /** @param {any} snapshot @param {any[]} rest What else the hook is asked about, and last the settings. */
    decide(snapshot, ...rest) {
      [snapshot, snapshot.cluster, ...snapshot.members].forEach(plain);
      watch(snapshot);
      let answer;
      try {
        const settings = read(rest.at(-1));
        answer = encode(name, actions, policy.decide({ snapshot, settings, ...ask(rest[0]) }));
      } catch (error) {
        answer = encode(name, actions, { action: actions[0], reason: "" });
        answer.reason = marked("panic", explain(error));
      }
      if (logged.length > 0) {
        answer.reason += marked("log", logged.join("\n"));
      }
      return answer;
    },
  };
}

export const adoption = hook("adoption", ["refuse", "keep", "adopt"], (claim) => ({
  claim: { ...claim, candidate: plain(claim.candidate) },
}));
export const discovery = hook("discovery", ["wait", "dial"], (subject) => ({ subject }));
export const disowning = hook("disowning", ["wait", "disown"]);
export const membership = hook("membership", ["wait", "add-learner", "promote", "retire", "transfer-leadership"]);
export const rollout = hook("rollout", ["wait", "restart", "transfer-leadership"]);
export const maintenance = hook("maintenance", ["wait", "defragment", "compact", "disarm", "transfer-leadership"]);
export const gate = hook("gate", ["hold", "allow"], (change) => ({ change }));
