import assert from "node:assert/strict";
import { test } from "node:test";
import { disowning } from "./policy.js";
import { cluster, decide, fail } from "./sdk/testing.js";

test("replaces a dead member but not during an incident", () => {
  const snapshot = cluster(3);
  fail(snapshot.members[1], "crash-loop", 600);
  const { action, member } = decide(disowning, { snapshot });
  assert.deepEqual([action, member], ["disown", "demo-1"]);
  snapshot.facts["platform.incident"] = "INC-4711";
  assert.equal(decide(disowning, { snapshot }).action, "wait");
});
