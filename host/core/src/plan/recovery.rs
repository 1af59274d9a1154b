//! Starting from restored data: for a new cluster, and for one that has lost its quorum.
//!
//! A recovery is a new incarnation with one founder. That alone fences the old members: etcd refuses their cluster ID,
//! the Services no longer select them, and their volumes count as someone else's.

use super::Pass;
use super::adoption::Withheld;
use crate::ledger::{Fenced, Ledger, Seat};
use crate::observation::Seeder;
use crate::quorum;
use crate::situation::Situation;
use crate::snapshot::Member;
use crate::step::{Step, Write};
use crate::wait::Wait;

/// Seconds without a quorum after which it is reported as lost. Shorter outages are restarts and elections.
const OUTAGE: u64 = 60;
/// Seconds from one attempt at restoring to the next.
const RETRY_AFTER: u64 = 20;

impl<'a> Pass<'a> {
    pub(super) fn recover(&mut self) {
        let situation @ Situation { seen, ledger } = self.situation;
        let Some(approval) = situation.approval() else { return };
        let survivor = seen.cluster.spec.recovery.as_ref().and_then(|recovery| recovery.member.as_ref());
        match survivor.filter(|name| !self.input.snapshot.member(name).is_some_and(has_data)) {
            _ if !situation.is_recovery_approved() => self.report_loss(approval),
            Some(name) => self.wait(Wait::BadRecovery(format!("{name} is not a member that still has its data"))),
            None => {
                let data = ledger.seats.iter().map(|seat| (seat.name.clone(), ledger.data_path(&seat.name))).collect();
                let mut next = Ledger {
                    incarnation: seen.chance.clone(),
                    fenced: Some(Fenced { incarnation: ledger.incarnation.clone(), data }),
                    seeding: true,
                    formed: false,
                    cluster_id: None,
                    seats: Vec::new(),
                    intent: None,
                    compacted: None,
                    progressed: seen.now,
                    ..ledger.clone()
                };
                let name = situation.names().member(ledger.next);
                let trial = situation.try_pod(&name);
                next.enrol(ledger.next, Seat { name, created: seen.now, ..Seat::default() });
                self.propose(Step::new("recover from the lost quorum", [trial, Write::ledger(next)]));
            }
        }
    }

    fn report_loss(&mut self, approval: String) {
        let (seen, snapshot) = (self.situation.seen, self.input.snapshot.clone());
        let (intact, voters) = (snapshot.voters().filter(|voter| has_data(voter)).count(), snapshot.voters().count());
        let lasting =
            seen.cluster.history.unavailable_since.is_some_and(|since| seen.now.saturating_sub(since) >= OUTAGE);
        let cause = match intact < quorum(voters) {
            true => format!("only {intact} of {voters} voters still have their data, which is no quorum"),
            false if lasting => "there is no quorum".into(),
            false => return,
        };
        let index = |member: &Member| seen.probes.get(&member.name).map(|probe| probe.committed);
        let best = snapshot
            .voters()
            .filter(|voter| has_data(voter))
            .max_by_key(|it| (index(it), it.problem.as_deref() != Some("node-lost")));
        let (cause, from) = match best.map(|member| (&member.name, index(member))) {
            Some((name, Some(index))) => (
                format!("{cause}. Of those that answer, {name} has the most data (index {index})"),
                format!("fromMember: {name}"),
            ),
            Some((name, None)) => {
                (format!("{cause}. No member answers, but {name} has its volume"), format!("fromMember: {name}"))
            }
            None => (cause, "fromSnapshot: {snapshotRef: {name: SNAPSHOT}}".into()),
        };
        self.wait(Wait::QuorumLost { cause, approval, from });
    }

    /// Stops the old members. The survivor stops cleanly, so that its database file is whole; the rest may be on
    /// nodes that will never confirm.
    pub(super) fn fence(&mut self) {
        let situation @ Situation { seen, .. } = self.situation;
        for pod in seen.pods.values().filter(|pod| situation.is_fenced(&pod.object) && !pod.forced) {
            let force = self.survivor() != Some(&pod.object.name);
            if force || !pod.object.deleting {
                self.propose(Step::new(
                    format!("fence {}", pod.object),
                    [Write::Delete { object: pod.object.clone(), force }],
                ));
            }
        }
        for member in seen.members.values().filter(|member| situation.is_fenced(&member.object)) {
            let object = member.object.clone();
            let write = if member.finalizer { Write::ReleaseMember(object) } else { Write::delete(&object) };
            if member.finalizer || !member.object.deleting {
                self.propose(Step::new(format!("fence {}", member.object), [write]));
            }
        }
    }

    fn survivor(&self) -> Option<&'a String> {
        self.situation.seen.cluster.spec.recovery.as_ref()?.member.as_ref()
    }

    /// Runs the seeder until it succeeds. The founder has not started, so an attempt can always be made again.
    pub(super) fn seed(&mut self, withheld: &Withheld) {
        let situation @ Situation { seen, ledger } = self.situation;
        let founder = ledger.seats.first().filter(|_| ledger.seeding);
        let delete = |seeder: &Seeder| {
            Step::new(format!("delete {}", seeder.object), [Write::DeleteSeeder(seeder.object.clone())])
        };
        match (founder, &seen.seeder) {
            (None, Some(seeder)) if !seeder.object.deleting => self.propose(delete(seeder)),
            (None, _) => {}
            (Some(_), Some(seeder @ Seeder { object, result: Some(Err(why)) })) => {
                self.wait(Wait::RestoreFailed(why.clone()));
                if !object.deleting && seen.now.saturating_sub(object.created) >= RETRY_AFTER {
                    self.propose(delete(seeder));
                }
            }
            (Some(founder), seeder) => {
                self.wait(Wait::Restoring);
                let fenced = seen.pods.values().all(|pod| !situation.is_fenced(&pod.object) || pod.forced);
                if seeder.is_none() && fenced && situation.has_disk(founder) && withheld.is_empty() {
                    let order = situation.order(&founder.name, &founder.revision);
                    self.propose(Step::new(
                        format!("restore the data of {}", founder.name),
                        [Write::CreateSeeder(Box::new(order))],
                    ));
                }
            }
        }
    }
}

fn has_data(member: &Member) -> bool {
    !matches!(member.problem.as_deref(), Some("data-lost" | "volume-missing" | "corrupt"))
}
