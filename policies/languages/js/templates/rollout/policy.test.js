import assert from "node:assert/strict";
import { test } from "node:test";
import { rollout } from "./policy.js";
import { cluster, decide } from "./sdk/testing.js";

test("restarts an outdated member unless it is being debugged", () => {
  const snapshot = cluster(3);
  snapshot.members[1].outdated = true;
  const { action, member } = decide(rollout, { snapshot });
  assert.deepEqual([action, member], ["restart", "demo-1"]);
  snapshot.cluster.annotations["example.com/debugging"] = "demo-1";
  assert.equal(decide(rollout, { snapshot }).action, "wait");
});
