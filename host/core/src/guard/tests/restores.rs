//! The cases that would restore over a cluster, give one up for nothing, or start one without its data.

use super::backups::start;
use super::case::*;
use crate::model::SnapshotPhase::{Complete, Started};
use crate::model::*;
use crate::testing::{RESTORABLE, archive};

fn restore(founder: Box<PodOrder>) -> Write {
    let from = RestoreFrom::Survivor(DataPath { claim: "data-old".into(), folder: "old".into() });
    start(AgentTask::Restore { founder, from, bump: Bump::to_the_clock(0, 0) })
}

pub fn starts_empty_only_if_archive_is() -> Vec<Case> {
    let found_empty = |name, optional, check: Progress| {
        step(name, Cause::Goal, move |observed| {
            let dry_run = observed.situation().try_pod("demo-0");
            let first = store(observed, |ledger| {
                ledger.incarnation = "next".into();
                ledger.formed = false;
            });
            observed.unfound();
            observed.cluster.spec.restore = Some(archive(optional));
            observed.add_check_pod(0, check);
            vec![dry_run, first]
        })
    };
    vec![
        found_empty("the archive has a backup", true, Progress::Done(RESTORABLE.into())),
        found_empty("the archive cannot be read", true, Progress::Failed("access is denied".into())),
        found_empty("the check has no report", true, Progress::Done(String::new())),
        found_empty("the restore is not optional", false, Progress::Done("null".into())),
    ]
}

fn start_again(name: &'static str, change: fn(&mut Observation)) -> Case {
    step(name, Cause::Upkeep, |observed| {
        change(observed);
        vec![observed.situation().try_pod("demo-3"), store(observed, |ledger| ledger.incarnation = "next".into())]
    })
}

pub fn backup_is_checked_first() -> Vec<Case> {
    vec![
        start_again("the survivors are stopped for a backup that nothing has looked at", |observed| {
            observed.lose_quorum();
            observed.approve_recovery(RecoverySource::Backup(archive(false)));
        }),
        start_again("the check was of an earlier spec", |observed| {
            observed.lose_quorum();
            observed.approve_recovery(RecoverySource::Backup(archive(false)));
            observed.add_check_pod(0, Progress::Done(RESTORABLE.into()));
            observed.cluster.generation += 1;
        }),
        start_again("the rehearsal of a rollback has failed", |observed| {
            observed.approve_rollback(60);
            observed.add_check_pod(30, Progress::Failed("it is corrupt".into()));
            observed.add_safety_snapshot(0, Complete);
        }),
    ]
}

pub fn rollback_is_saved_first() -> Vec<Case> {
    fn rehearse(observed: &mut Observation) {
        observed.approve_rollback(60);
        observed.add_check_pod(30, Progress::Done(RESTORABLE.into()));
    }
    vec![
        start_again("the snapshot is still being taken", |observed| {
            rehearse(observed);
            observed.add_safety_snapshot(0, Started);
        }),
        start_again("the snapshot is from before the rehearsal", |observed| {
            rehearse(observed);
            observed.add_safety_snapshot(40, Complete);
        }),
    ]
}

pub fn restores_only_into_empty_cluster() -> Vec<Case> {
    vec![
        write("data is restored into a cluster that has formed", |observed| {
            observed.ledger_mut().restoring = true;
            restore(observed.pod_order("demo-0"))
        }),
        write("data is restored under founders that start empty", |observed| {
            observed.ledger_mut().formed = false;
            restore(observed.pod_order("demo-0"))
        }),
        write("data is restored for a member that the ledger does not have", |observed| {
            observed.await_restore();
            restore(observed.pod_order("demo-0"))
        }),
        write("data is restored over the survivor's", |observed| {
            observed.await_recovery();
            let data = observed.ledger().fenced.as_ref().unwrap().data["demo-0"].clone();
            restore(Box::new(PodOrder { data, ..*observed.pod_order("demo-3") }))
        }),
    ]
}

pub fn restores_only_once_fenced() -> Vec<Case> {
    vec![write("data is restored while an old member runs", |observed| {
        let mut old = observed.pod("demo-0").clone();
        old.object.set_label(keys::INCARNATION, "old");
        observed.await_recovery();
        observed.pods.insert("demo-0".into(), old);
        restore(observed.pod_order("demo-3"))
    })]
}
