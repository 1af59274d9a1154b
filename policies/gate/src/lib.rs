#[macro_use]
extern crate quorate_policy;
use quorate_policy::Snapshot;
use quorate_policy::gate::{Action, Change, Decision, Policy};
#[derive(serde::Deserialize)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
struct Gate {
    freeze_annotation: String,
}
export!(gate: Gate);
impl Policy for Gate {
    fn decide(&self, snapshot: &Snapshot, _change: &Change) -> Decision {
        match snapshot.cluster.annotation(&self.freeze_annotation) {
            Some(why) => Action::Hold.because(format!("changes are frozen: {why}")),
            None => Action::Allow.because("no rule holds it"),
        }
    }
}
