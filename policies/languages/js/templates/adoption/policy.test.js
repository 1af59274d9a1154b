import assert from "node:assert/strict";
import { test } from "node:test";
import { adoption } from "./policy.js";
import { claim, cluster, decide } from "./sdk/testing.js";

test("adopts an orphan unless it is labelled", () => {
  const input = { snapshot: cluster(3), claim: claim("PersistentVolumeClaim") };
  input.claim.candidate.owner = undefined;
  assert.equal(decide(adoption, input).action, "adopt");
  input.claim.candidate.labels["example.com/hands-off"] = "true";
  assert.equal(decide(adoption, input).action, "refuse");
});
