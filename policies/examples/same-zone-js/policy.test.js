import assert from "node:assert/strict";
import { test } from "node:test";
import { discovery } from "./policy.js";
import { cluster, decide } from "./sdk/testing.js";

test("asks the preferred zone first", () => {
  const snapshot = cluster(3);
  snapshot.members[2].zone = "b";
  const decision = decide(discovery, { snapshot, subject: "demo-1", settings: { zone: "b" } });
  assert.deepEqual(decision.members, ["demo-2", "demo-0"]);
});
