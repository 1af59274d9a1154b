//! What must be so before a cluster is founded on a backup, or given up for one.

use super::Situation;
use crate::model::{AgentPod, Progress, Restored, Snapshot};

/// Seconds within which an approved rollback must begin. One that was refused must not go ahead by itself next month.
const APPROVAL_LASTS: u64 = 2 * 3600;
/// By how many seconds the clock of whoever approves may be ahead.
const CLOCK_SKEW: u64 = 300;

/// What the agent has found in a backup that passed its check.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum CheckResult {
    Found(Restored),
    /// The archive is optional, and holds nothing.
    Empty,
}

impl<'a> Situation<'a> {
    /// Whether a person has just approved going back to a backup, while the cluster runs.
    pub fn is_rollback_approved(self) -> bool {
        let Some(recovery) = &self.spec().recovery else { return false };
        let now = self.observed.now;
        let is_recent = |given: u64| given <= now + CLOCK_SKEW && now < given + APPROVAL_LASTS;
        let is_from_backup = recovery.backup().is_some();
        let can_be_restored = self.ledger.formed && !self.ledger.goal.storage.memory;
        let is_approved = recovery.rollback_approved_at(&self.ledger.incarnation).is_some_and(is_recent);
        is_approved && is_from_backup && can_be_restored
    }

    /// Whether a person has approved starting again from other data, which has not begun yet.
    pub fn is_about_to_start_again(self) -> bool {
        self.is_recovery_approved() || self.is_rollback_approved()
    }

    /// The Pod that checks the restore which the spec asks for now.
    pub fn check_pod(self) -> Option<&'a AgentPod> {
        self.observed.check_pod.as_ref().filter(|pod| self.has_task(pod, &self.restore_mark()))
    }

    /// None until the check has passed.
    pub fn check_result(self) -> Option<CheckResult> {
        let Progress::Done(report) = &self.check_pod()?.progress else { return None };
        let found: Option<Restored> = serde_json::from_str(report).ok()?;
        Some(found.map_or(CheckResult::Empty, CheckResult::Found))
    }

    /// What the EtcdSnapshot that comes before the approved rollback is named after.
    pub fn safety_snapshot_name(self) -> Option<String> {
        let approved = self.spec().recovery.as_ref()?.rollback_approved_at(&self.ledger.incarnation)?;
        Some(format!("{}-before-rollback-{approved}", self.names().cluster))
    }

    /// The attempts at it since the check began, which alone hold the cluster's last moments.
    pub fn safety_snapshots(self) -> Vec<&'a Snapshot> {
        let (Some(name), Some(check)) = (self.safety_snapshot_name(), self.check_pod()) else { return Vec::new() };
        let is_attempt = |snapshot: &&Snapshot| {
            let object = &snapshot.object;
            object.name.starts_with(&name) && object.created >= check.object.created && self.is_own_snapshot(snapshot)
        };
        self.observed.snapshots.iter().filter(is_attempt).collect()
    }
}
