//! `backupWithin`: the newest snapshot, or the end of the restorable window, is this recent.

use crate::objection::Objection;
use quorate_policy::{Duration, Snapshot};
use serde::Deserialize;

#[derive(Deserialize)]
#[serde(transparent)]
pub struct BackupWithin(Duration);

impl BackupWithin {
    pub fn objection(&self, snapshot: &Snapshot) -> Option<Objection> {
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
    fn either_a_snapshot_or_continuous_backup_will_do() {
        assert_eq!(answer(cluster(3).backed_up(3600).restorable(90_000, 7200)).action, Action::Allow);
        assert_eq!(answer(cluster(3).backed_up(90_000).restorable(90_000, 10)).action, Action::Allow);
    }
}
