//! Taking a changed spec as the goal, once its Pod is known to be acceptable and its version safe to reach.
//!
//! Until then everything goes on towards the last goal, so a bad edit deletes nothing and holds up no repair.

use super::Pass;
use crate::situation::Situation;
use crate::step::{Request, Step, Write};
use crate::version::Version;
use crate::wait::Wait;

/// What stands between the running cluster and a version.
enum Gate {
    Open,
    Request(&'static str, Request),
    Closed(Wait),
}

impl Pass<'_> {
    pub(super) fn accept_spec(&mut self) {
        let Situation { seen, ledger } = self.situation;
        let (goal, template) = match &seen.cluster.spec.wanted {
            Ok(wanted) => wanted,
            Err(why) => return self.wait(Wait::InvalidSpec(why.clone())),
        };
        let gate = self.gate(template.version);
        if *goal == ledger.goal && !matches!(gate, Gate::Request(..)) {
            return;
        }
        // A claim that is being deleted goes as soon as its Pod does, and a stop hook takes its member out of etcd.
        let doomed = self
            .input
            .snapshot
            .members
            .iter()
            .find(|it| matches!(it.replace.as_deref(), Some("volume-deleted" | "stop-hook")));
        if let Some(member) = doomed.filter(|_| goal.replicas == 0 && ledger.goal.replicas > 0) {
            return self.wait(Wait::StopPending(member.name.clone()));
        }
        let mut next = ledger.clone();
        next.goal = goal.clone();
        next.templates.insert(goal.revision.clone(), template.clone());
        next.progressed = seen.now;
        let (old, new) = (&ledger.goal, goal);
        let same_pod = (&old.revision, &old.labels, &old.annotations) == (&new.revision, &new.labels, &new.annotations);
        let sample = ledger.seats.iter().find(|seat| seat.is_in_etcd()).filter(|_| !same_pod);
        let trial = sample.map(|seat| Situation { seen, ledger: &next }.try_pod(&seat.name));
        let (summary, last) = match gate {
            Gate::Open => ("accept the spec", Write::ledger(next)),
            Gate::Request(summary, request) => (summary, self.etcd(request, None)),
            Gate::Closed(wait) => return self.wait(wait),
        };
        self.propose(Step::new(summary, trial.into_iter().chain([last])));
    }

    /// Whether etcd's data is of a later version than the goal's. That happens when an upgrade is taken back
    /// half-way, and the last member that had not upgraded is then lost.
    pub(super) fn has_moved_past_goal(&self) -> bool {
        let ledger = self.situation.ledger;
        let minor = |revision| ledger.templates.get(revision).map(|template| template.version.minor);
        let goal = minor(&ledger.goal.revision);
        ledger.seats.iter().any(|seat| minor(&seat.revision) > goal)
            && self.situation.quorate_probes().any(|probe| probe.storage_minor > goal)
    }

    fn gate(&self, to: Version) -> Gate {
        let (situation, snapshot) = (self.situation, &self.input.snapshot);
        let ran = || situation.ledger.seats.iter().filter(|seat| seat.is_in_etcd()).filter_map(|seat| seat.version);
        let probes = || situation.quorate_probes();
        let pending = |condition| Gate::Closed(Wait::VersionPending { minor: to.minor, condition });
        let downgrade = Gate::Request("enable the downgrade", Request::EnableDowngrade { minor: to.minor });
        if snapshot.is_quorate() && probes().any(|probe| probe.downgrading_to.is_some_and(|minor| minor < to.minor)) {
            return Gate::Request("cancel the downgrade", Request::CancelDowngrade);
        }
        let current = situation.ledger.goal_template().map(|it| it.version);
        if current.is_some_and(|current| current.minor == to.minor) {
            let must_go_back =
                snapshot.is_quorate() && self.has_moved_past_goal() && probes().all(|it| it.downgrading_to.is_none());
            return if must_go_back { downgrade } else { Gate::Open };
        }
        if let Some(why) = ran().find_map(|version| version.check_path(to).err()) {
            return Gate::Closed(Wait::UnsafeVersion(why));
        }
        // While one member has never run a later minor, the cluster has not moved on, and going back needs no leave.
        let oldest = ran().map(|version| version.minor).min().unwrap_or(to.minor);
        let all_healthy = snapshot.is_quorate() && snapshot.voters().all(|voter| voter.is_healthy());
        if oldest == to.minor {
            Gate::Open
        } else if !all_healthy {
            pending("all voters are healthy")
        } else if oldest < to.minor {
            let migrated = probes().all(|probe| probe.storage_minor.unwrap_or(5) == probe.version.minor);
            if migrated { Gate::Open } else { pending("etcd has finished the last upgrade") }
        } else if probes().all(|probe| probe.downgrading_to.is_none()) {
            downgrade
        } else if probes().all(|probe| probe.storage_minor.is_none_or(|minor| minor <= to.minor)) {
            Gate::Open
        } else {
            pending("every member has converted its data")
        }
    }
}
