import assert from "node:assert/strict";
import { test } from "node:test";
import { membership } from "./policy.js";
import { cluster, decide } from "./sdk/testing.js";

test("promotes a learner unless the cluster is annotated", () => {
  const snapshot = cluster(3);
  snapshot.members[2].role = "learner";
  const { action, member } = decide(membership, { snapshot });
  assert.deepEqual([action, member], ["promote", "demo-2"]);
  snapshot.cluster.annotations["example.com/no-promotions"] = "true";
  assert.equal(decide(membership, { snapshot }).action, "wait");
});
