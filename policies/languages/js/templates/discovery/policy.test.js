import assert from "node:assert/strict";
import { test } from "node:test";
import { discovery } from "./policy.js";
import { cluster, decide } from "./sdk/testing.js";

test("asks a member on a cordoned node last", () => {
  const snapshot = cluster(3);
  snapshot.facts["member.demo-0.node.cordoned"] = "true";
  assert.deepEqual(decide(discovery, { snapshot, subject: "demo-2" }).members, ["demo-1", "demo-0"]);
});
