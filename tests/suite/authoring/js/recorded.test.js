import assert from "node:assert/strict";
import { test } from "node:test";
import { adoption, gate, rollout } from "./policy.js";
import { decide, recorded } from "./sdk/testing.js";

test("a_record_is_an_input", () => {
  assert.equal(decide(rollout, recorded("rollout.json")).action, "restart");
  assert.equal(decide(adoption, recorded("adoption.json")).action, "adopt");
  const record = recorded("gate.json");
  assert.equal(decide(gate, record).until, record.snapshot.now + 60);
});

test("another file is refused", () => {
  assert.throws(() => recorded("settings.schema.json"), /is not one decision record/);
});
