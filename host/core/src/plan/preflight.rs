//! Finding out all that can be known of a restore, before anything is started or stopped for it.

use super::Draft;
use super::schedule::may_try_again;
use crate::model::{
    AGENT_STARTS_WITHIN, AgentTask, Cause, Ledger, Location, Progress, RestoreFrom, SnapshotPhase, Step, Wait, Write,
};
use crate::situation::{CheckResult, Situation};

/// Seconds from the end of one attempt to the next.
pub(super) const RETRY_AFTER: u64 = 20;
/// Seconds for which an archive that was empty is taken to be so still.
const EMPTY_FOR: u64 = 600;

impl Draft<'_> {
    /// Has the agent check the backup that the next ledger would restore. None until that has passed.
    pub(super) fn check_backup(&mut self, task: AgentTask, next: &Ledger) -> Option<CheckResult> {
        let situation @ Situation { observed, .. } = self.situation;
        let Some(pod) = situation.check_pod() else {
            match &observed.check_pod {
                Some(earlier) if situation.may_delete_agent(earlier) => self.abandon_agent(Cause::Upkeep, earlier),
                Some(other) => self.wait(Wait::CheckingBackup(Some(format!("{} is in the way", other.object)))),
                None => self.start_check(task, next),
            }
            self.wait(Wait::CheckingBackup(None));
            return None;
        };
        let idle = observed.since(pod.idle_since());
        let checked = situation.check_result();
        let is_outdated = checked == Some(CheckResult::Empty) && idle > EMPTY_FOR;
        let never_started = matches!(pod.progress, Progress::Waiting(_)) && idle > AGENT_STARTS_WITHIN;
        let is_lost = situation.is_on_lost_node(pod) && checked.is_none();
        if is_outdated || never_started || is_lost {
            self.abandon_agent(Cause::Upkeep, pod);
            self.wait(Wait::CheckingBackup(None));
            return None;
        }
        if checked.is_some() {
            return checked;
        }
        let failure = match &pod.progress {
            Progress::Waiting(why) if idle >= RETRY_AFTER => {
                self.wait(Wait::CheckingBackup(Some(why.clone())));
                return None;
            }
            Progress::Waiting(_) | Progress::Running => {
                self.wait(Wait::CheckingBackup(None));
                return None;
            }
            Progress::Done(_) => format!("the report of {} cannot be read", pod.object),
            Progress::Failed(why) => why.clone(),
        };
        self.wait(Wait::RestoreRefused(failure));
        if idle >= RETRY_AFTER {
            self.delete_agent(Cause::Upkeep, pod);
        }
        None
    }

    fn start_check(&mut self, task: AgentTask, next: &Ledger) {
        let situation = self.situation;
        // A cluster with no ledger has no template either.
        let running = if situation.observed.cluster.ledger.is_some() { situation.ledger } else { next };
        let name = situation.names().check_pod();
        match (Situation { ledger: running, ..situation }).start_marked(name, situation.restore_mark(), task) {
            Ok(write) => self.propose(Step::upkeep("check the backup", [write])),
            Err(why) => self.wait(Wait::RestoreRefused(why)),
        }
    }

    /// Once there is nothing left to check.
    pub(super) fn delete_check_pod(&mut self) {
        let situation = self.situation;
        if let Some(pod) = &situation.observed.check_pod
            && situation.may_delete_agent(pod)
            && !situation.is_about_to_start_again()
        {
            self.abandon_agent(Cause::Upkeep, pod);
        }
    }

    /// What the next ledger would restore. None, with a wait, if the spec does not come to anything.
    pub(super) fn source_for(&mut self, next: &Ledger) -> Option<RestoreFrom> {
        let from = Situation { ledger: next, ..self.situation }.data_to_restore();
        self.unless_refused(from)
    }

    /// An error becomes the reason why the restore does not begin.
    fn unless_refused<T>(&mut self, result: Result<T, String>) -> Option<T> {
        match result {
            Ok(value) => Some(value),
            Err(why) => {
                self.wait(Wait::RestoreRefused(why));
                None
            }
        }
    }

    /// Dry runs of the founder's Pod, and of the one that brings its data.
    pub(super) fn try_founding(&mut self, next: &Ledger) -> Option<Vec<Write>> {
        let situation = Situation { ledger: next, ..self.situation };
        let name = next.members.first().map_or_else(|| situation.names().member(next.next), |first| first.name.clone());
        let mut dry_runs = vec![situation.try_pod(&name)];
        if let Some(founder) = next.founder_to_restore() {
            let (agent, task) = self.unless_refused(situation.restore_order(founder))?;
            // An old member's place in a quota is free by then.
            let old_member = situation.observed.pods.values().find(|pod| situation.is_fenced(&pod.object));
            dry_runs.push(Write::TryAgent { agent, task, replaces: old_member.map(|pod| pod.usage.clone()) });
        }
        Some(dry_runs)
    }

    /// Whether the cluster as it is now has been saved. If not, this sees to it.
    pub(super) fn take_safety_snapshot(&mut self) -> bool {
        let situation @ Situation { observed, .. } = self.situation;
        let attempts = situation.safety_snapshots();
        if attempts.iter().any(|snapshot| snapshot.is_complete()) {
            return true;
        }
        let failures = attempts.iter().filter(|snapshot| snapshot.phase == SnapshotPhase::Failed);
        let last_failure = failures.max_by_key(|snapshot| snapshot.object.created);
        let is_under_way = attempts.iter().any(|snapshot| !snapshot.is_over());
        match last_failure.and_then(|snapshot| snapshot.message.as_ref()).or(observed.snapshots_problem.as_ref()) {
            Some(why) if !is_under_way => {
                self.wait(Wait::RestoreRefused(format!("the snapshot that must come before a rollback failed: {why}")));
            }
            Some(_) | None => self.wait(Wait::SafetySnapshot),
        }
        let is_due = !is_under_way && may_try_again(&attempts, observed.now) && observed.snapshots_problem.is_none();
        if is_due && let Some((name, destination)) = situation.safety_snapshot_name().zip(self.safety_destination()) {
            self.create_snapshot(Cause::Upkeep, &name, None, destination);
        }
        false
    }

    /// Never the archive that is restored from, which may be another cluster's.
    fn safety_destination(&self) -> Option<Location> {
        let situation = self.situation;
        let scheduled = situation.spec().backup.as_ref().map(|schedule| &schedule.destination);
        let own_source =
            situation.observed.snapshot_to_restore.as_ref().filter(|source| situation.is_own_snapshot(source));
        scheduled.or(own_source.and_then(|source| source.destination.as_ref())).cloned()
    }

    /// Whether a rollback's rehearsal would count. If not, this says why.
    pub(super) fn may_rehearse(&mut self) -> bool {
        let observed = self.situation.observed;
        let is_source_missing =
            observed.cluster.snapshot_to_restore().is_some() && observed.snapshot_to_restore.is_none();
        if self.safety_destination().is_none() && !is_source_missing {
            let why = "the cluster must be saved before it is rolled back: give it a spec.backup";
            self.wait(Wait::RestoreRefused(why.into()));
            return false;
        }
        // What it rehearses must not be deleted afterwards.
        let mut prune_pods = observed.snapshots.iter().filter_map(|snapshot| snapshot.prune_pod.as_ref());
        let is_pruning = prune_pods.any(|pod| !pod.has_ended());
        if is_pruning {
            self.wait(Wait::CheckingBackup(Some("an old snapshot is being pruned".into())));
        }
        !is_pruning
    }
}
