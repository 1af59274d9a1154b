import assert from "node:assert/strict";
import { test } from "node:test";
import { gate } from "./policy.js";
import { cluster, decide, edit, step } from "./sdk/testing.js";

test("allows an upgrade", () => {
  assert.equal(decide(gate, { snapshot: cluster(3), change: edit("version", "3.6.17", "3.7.4") }).action, "allow");
});

test("holds a frozen cluster and says why", () => {
  const snapshot = cluster(3);
  snapshot.cluster.annotations["corp/freeze"] = "audit";
  const settings = { annotation: "corp/freeze" };
  const { action, reason } = decide(gate, { snapshot, change: step("restart", "demo-1"), settings });
  assert.deepEqual([action, reason], ["hold", "changes are frozen: audit"]);
});
