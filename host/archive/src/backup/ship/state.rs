//! What the shipper knows, and what follows from it.

use super::timeline::Timeline;
use crate::chain::Runs;
use crate::format::{Millis, SegmentName, SnapshotRecord, TooLarge};
use quorate_core::model::{Incarnation, NeedCause, Shipping, SnapshotNeed};
use quorate_etcd::AuthStatus;
use std::collections::BTreeMap;
use std::io::Write;

/// What can fail. If several do, the first here is reported.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Work {
    Uploading,
    Listing,
    Following,
    Reading,
    AskingAboutUsers,
}

#[derive(Clone, Copy)]
pub struct Users {
    pub status: AuthStatus,
    pub asked: Millis,
}

#[derive(Default)]
pub struct State {
    incarnation: Incarnation,
    started: Millis,
    pub timeline: Timeline,
    pub users: Option<Users>,
    /// The oldest first. None until they have been listed.
    pub snapshots: Option<Vec<SnapshotRecord>>,
    runs: Runs,
    /// What has been stored since a listing of the log began, which that may miss.
    stored_meanwhile: Option<Vec<SegmentName>>,
    /// Every revision up to this one is stored or given up. None until there is a snapshot to start from.
    pub position: Option<u64>,
    need: Option<SnapshotNeed>,
    /// The users that `need` is about.
    needed_users: Option<AuthStatus>,
    problems: BTreeMap<Work, String>,
    /// The last change that the log could not hold.
    left_out: Option<TooLarge>,
}

impl State {
    pub fn new(incarnation: Incarnation, started: Millis) -> Self {
        Self { incarnation, started, ..Self::default() }
    }

    pub fn report(&self, now: Millis) -> Shipping {
        let snapshots = self.snapshots.as_deref().unwrap_or_default();
        // A snapshot that is ahead does not count: history before it is still to be shipped, and must not be compacted.
        let reached = snapshots.iter().map(|record| record.revision).rfind(|revision| Some(*revision) <= self.position);
        let all_stored = self.position.and_then(|position| self.timeline.nothing_after(position));
        Shipping {
            incarnation: self.incarnation.clone(),
            shipped: self.log_end().max(reached),
            lag_millis: now.saturating_sub(all_stored.unwrap_or(self.started)),
            window: self.runs.windows(snapshots).pop(),
            needs_snapshot: self.need,
            problem: self.problem(),
        }
    }

    /// A change that was left out stays a problem until a snapshot has it.
    fn problem(&self) -> Option<String> {
        if let Some(problem) = self.problems.values().next() {
            return Some(problem.clone());
        }
        let change = self.left_out?;
        let is_saved = self.newest_snapshot().is_some_and(|newest| newest.revision >= change.revision);
        if is_saved { None } else { Some(change.to_string()) }
    }

    pub fn left_out(&mut self, change: TooLarge) {
        log(&change.to_string());
        self.left_out = Some(change);
    }

    pub fn failed(&mut self, work: Work, error: &anyhow::Error) {
        let problem = format!("{error:#}");
        if self.problems.get(&work) != Some(&problem) {
            log(&problem);
            self.problems.insert(work, problem);
        }
    }

    pub fn works(&mut self, work: Work) {
        self.problems.remove(&work);
    }

    pub fn stored(&mut self, segment: SegmentName) {
        self.runs.add(segment);
        if let Some(meanwhile) = &mut self.stored_meanwhile {
            meanwhile.push(segment);
        }
        self.move_to(segment.last);
    }

    pub fn move_to(&mut self, revision: u64) {
        self.position = Some(revision);
        self.timeline.forget_through(revision);
    }

    pub fn begin_listing_log(&mut self) {
        self.stored_meanwhile = Some(Vec::new());
    }

    /// With None if the listing has failed.
    pub fn end_listing_log(&mut self, listed: Option<Runs>) {
        let meanwhile = self.stored_meanwhile.take().unwrap_or_default();
        if let Some(listed) = listed {
            self.runs = listed;
            for segment in meanwhile {
                self.runs.add(segment);
            }
        }
    }

    /// The first snapshot to be found sets the shipper going, from the end of the log if that has come so far.
    pub fn listed_snapshots(&mut self, oldest_first: Vec<SnapshotRecord>) {
        if self.position.is_none()
            && let Some(oldest) = oldest_first.first()
            && let Some(newest) = oldest_first.last()
        {
            let usable_log_end = self.log_end().filter(|end| *end >= oldest.revision);
            self.move_to(usable_log_end.unwrap_or(newest.revision));
        }
        self.snapshots = Some(oldest_first);
    }

    pub fn newest_snapshot(&self) -> Option<&SnapshotRecord> {
        self.snapshots.as_ref()?.last()
    }

    /// Why a snapshot is needed, going by the last listing.
    pub fn cause(&self) -> Option<NeedCause> {
        let Some(newest) = self.snapshots.as_ref()?.last() else { return Some(NeedCause::First) };
        // If the log leads to its end from any snapshot, it does from the newest.
        let reach = self.runs.reach(newest.revision);
        if Some(reach) < self.log_end().max(self.position) {
            return Some(NeedCause::Gap { after: reach });
        }
        let users = self.users?;
        let saved = AuthStatus { enabled: newest.description.authentication, revision: newest.auth_revision };
        // An answer from before the snapshot can differ from it just by being old.
        let is_current = users.asked > newest.time || users.status.revision > saved.revision;
        if is_current && users.status != saved { Some(NeedCause::Users) } else { None }
    }

    /// Whether `cause` is not what is reported.
    pub fn has_new_cause(&self) -> bool {
        let cause = self.cause();
        let users = self.users.map(|users| users.status);
        let users_changed_again = cause == Some(NeedCause::Users) && users != self.needed_users;
        cause != self.need.map(|need| need.cause) || users_changed_again
    }

    pub fn report_cause(&mut self, now: Millis) {
        if self.has_new_cause() {
            self.need = self.cause().map(|cause| SnapshotNeed { cause, since: now / 1000 });
            self.needed_users = self.users.map(|users| users.status);
        }
    }

    fn log_end(&self) -> Option<u64> {
        self.runs.end().map(|end| end.revision)
    }
}

/// For the Pod's log. `eprintln` would panic on a closed pipe.
fn log(line: &str) {
    _ = writeln!(std::io::stderr(), "{line}");
}
