// Tells `quorate policy check` which labels, annotations and facts a policy reads, so that it can vary them.
//
// Only `check` sets the fact that turns this on. Each key is then logged once, as `quorate:read PLACE KEY`.

/** @import { Snapshot } from "./model.js" */

const FACT = "check.probe";
const OPEN_FACTS = /^(platform|namespace\.label)\./;

const logged = new Set();

/** @param {string} place @param {string | symbol} key */
function note(place, key) {
  // The language itself looks for keys such as toString and toJSON.
  if (typeof key !== "string" || key in Object.prototype || key === "toJSON") {
    return;
  }
  const line = `quorate:read ${place} ${key}`;
  if (!logged.has(line) && (place !== "fact" || OPEN_FACTS.test(key))) {
    logged.add(line);
    console.log(line);
  }
}

/** @template {object} T @param {string} place @param {T} pairs @returns {T} */
function watched(place, pairs) {
  return new Proxy(pairs, {
    get(target, key) {
      note(place, key);
      return Reflect.get(target, key);
    },
    has(target, key) {
      note(place, key);
      return Reflect.has(target, key);
    },
  });
}

/** @param {Snapshot} snapshot */
export function watch(snapshot) {
  if (!(FACT in snapshot.facts)) {
    return;
  }
  snapshot.facts = watched("fact", snapshot.facts);
  for (const record of [snapshot.cluster, ...snapshot.members]) {
    const prefix = record === snapshot.cluster ? "" : "member-";
    record.labels = watched(`${prefix}label`, record.labels);
    record.annotations = watched(`${prefix}annotation`, record.annotations);
  }
}
