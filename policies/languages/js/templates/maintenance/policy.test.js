import assert from "node:assert/strict";
import { test } from "node:test";
import { maintenance } from "./policy.js";
import { cluster, decide, resize } from "./sdk/testing.js";

test("defragments unless the cluster is busy", () => {
  const snapshot = cluster(3);
  resize(snapshot.members[1], 900, 100);
  const { action, member } = decide(maintenance, { snapshot });
  assert.deepEqual([action, member], ["defragment", "demo-1"]);
  snapshot.cluster.annotations["example.com/busy"] = "true";
  assert.equal(decide(maintenance, { snapshot }).action, "wait");
});
