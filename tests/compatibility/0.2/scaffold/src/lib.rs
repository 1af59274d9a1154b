//! A gate that holds every change to a cluster while it has an annotation.
//!
//! ```sh
//! kubectl annotate qcluster demo example.com/freeze="year-end close"
//! ```

#[macro_use]
extern crate quorate_policy;

use quorate_policy::Snapshot;
use quorate_policy::gate::{Action, Change, Decision, Policy};

/// Its fields are the gate's settings. This one has none.
#[derive(serde::Deserialize)]
#[serde(deny_unknown_fields)]
struct Freeze {}

export!(gate: Freeze);

impl Policy for Freeze {
    fn decide(&self, snapshot: &Snapshot, _change: &Change) -> Decision {
        match snapshot.cluster.annotation("example.com/freeze") {
            Some(why) => Action::Hold.because(format!("changes are frozen: {why}")),
            None => Action::Allow.because("there is no freeze"),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use quorate_policy::testing::*;

    #[test]
    fn allows_a_change_when_there_is_no_freeze() {
        let decision = Freeze {}.decide(&cluster(3), &changes::upgrade("3.7.4"));
        assert_eq!(decision.action, Action::Allow);
    }

    #[test]
    fn holds_a_frozen_cluster_and_says_why() {
        let frozen = cluster(3).annotated("example.com/freeze", "year-end close");
        let decision = Freeze {}.decide(&frozen, &changes::upgrade("3.7.4"));
        assert_eq!(decision, Action::Hold.because("changes are frozen: year-end close"));
    }
}
