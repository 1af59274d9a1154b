//! `backupWithin`: the newest snapshot, or the end of the restorable window, is this recent.

use crate::objection::Objection;
use quorate_policy::gate::Change;
use quorate_policy::{Duration, Member, Snapshot};
use serde::Deserialize;

/// An outage that has lasted this long is more than a restart.
const LASTING_OUTAGE: Duration = Duration::minutes(5);

#[derive(Deserialize)]
#[serde(transparent)]
pub struct BackupWithin(Duration);

impl BackupWithin {
    pub fn objection(&self, snapshot: &Snapshot, change: &Change) -> Option<Objection> {
        if must_come_before_any_backup(snapshot, change) {
            return None;
        }
        let limit = self.0;
        let last_snapshot = snapshot.last_backup().map(|backup| backup.time);
        let end_of_window = snapshot.restorable_window().map(|window| window.to);
        if last_snapshot.max(end_of_window).is_some_and(|newest| snapshot.seconds_since(newest) <= limit.seconds) {
            return None;
        }
        let reason = format!("there is no backup from the last {limit}: create an EtcdSnapshot");
        Some(Objection::new(reason, "there is no recent backup"))
    }

    pub fn check(&self) -> Result<(), String> {
        if self.0.seconds > 0 {
            return Ok(());
        }
        Err("backupWithin: no backup can be that recent: give a time such as 1h".into())
    }
}

/// No backup can be taken of a cluster that is stopped or down, so what may bring it back cannot wait for one. That
/// does not stretch to another version, unless a new spec is what has brought it down.
fn must_come_before_any_backup(snapshot: &Snapshot, change: &Change) -> bool {
    let is_long_down =
        |member: &Member| !member.is_healthy() && snapshot.seconds_since(member.health_since) >= LASTING_OUTAGE.seconds;
    let is_stopped = snapshot.desired() == 0;
    let is_down = snapshot.cluster.available_since.is_none() && snapshot.voters().any(is_long_down);
    let changes_etcd = change.field("version").or(change.field("image")).is_some();
    let may_be_a_revert = snapshot.voters().any(|voter| voter.on_trial);
    (is_stopped || is_down) && (!changes_etcd || may_be_a_revert)
}

#[cfg(test)]
mod tests {
    use crate::tests::*;

    fn answer(snapshot: Snapshot) -> Decision {
        decide(r#"{"backupWithin": "1h"}"#, &snapshot, &changes::upgrade("3.7.4"))
    }

    #[test]
    fn holds_without_a_recent_backup_for_one_constant_reason() {
        let held = Action::Hold.because("there is no backup from the last 1h: create an EtcdSnapshot");
        assert_eq!(answer(cluster(3)), held);
        assert_eq!(answer(cluster(3).backed_up(3601)), held);
        assert_eq!(answer(cluster(3).backed_up(90_000).restorable(90_000, 7200)), held);
    }

    #[test]
    fn lets_a_cluster_that_cannot_be_backed_up_be_brought_back() {
        let action = |snapshot, change| decide(r#"{"backupWithin": "1h"}"#, &snapshot, &change).action;
        let stopped = || cluster(3).replicas(0).unavailable();
        assert_eq!(action(stopped(), changes::scale(0, 3)), Action::Allow);
        assert_eq!(action(stopped(), changes::upgrade("3.7.4")), Action::Hold);
        let broken = cluster(1).unavailable().with_all(MemberBuilder::on_trial);
        assert_eq!(action(broken, changes::upgrade("3.6.17")), Action::Allow);
        let restarting = cluster(1).unavailable().with_all(|member| member.failing("starting", 5));
        assert_eq!(action(restarting, changes::scale(1, 3)), Action::Hold);
    }

    #[test]
    fn either_a_snapshot_or_continuous_backup_will_do() {
        assert_eq!(answer(cluster(3).backed_up(3600).restorable(90_000, 7200)).action, Action::Allow);
        assert_eq!(answer(cluster(3).backed_up(90_000).restorable(90_000, 10)).action, Action::Allow);
    }
}
