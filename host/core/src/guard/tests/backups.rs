//! The cases that would save the wrong data, lose a snapshot, or restore over a cluster.

use super::case::*;
use crate::model::SnapshotPhase::{Complete, Failed, Started};
use crate::model::*;
use crate::testing::{DAY, HOUR, agent_pod, artifact, folder};

fn agent() -> Box<AgentOrder> {
    let template = Template::default();
    Box::new(AgentOrder { name: "agent".into(), metadata: Metadata::default(), image: "agent".into(), template })
}

fn save(observed: &Observation, member: &str, file: &str) -> Write {
    Write::StartSave { agent: agent(), member: observed.endpoints[member].clone(), file: folder().join(file) }
}

pub fn saves_from_healthy_voter() -> Vec<Case> {
    vec![
        write("a learner's data is saved", |observed| {
            observed.add_member(Role::Learner);
            save(observed, "demo-3", "new.db")
        }),
        write("the data of a voter with no quorum is saved", |observed| {
            observed.lose_quorum();
            save(observed, "demo-0", "new.db")
        }),
    ]
}

pub fn save_never_overwrites() -> Vec<Case> {
    vec![write("a stored file is saved again", |observed| {
        observed.add_snapshot("old", DAY, Complete);
        save(observed, "demo-1", "old.db")
    })]
}

/// Prunes `old.db` under a retention of one, where `add` gives the snapshots.
fn prune(name: &'static str, add: impl FnOnce(&mut Observation)) -> Case {
    write(name, |observed| {
        observed.schedule("@hourly", 1);
        add(observed);
        Write::StartPrune { agent: agent(), file: folder().join("old.db"), size: 0 }
    })
}

pub fn only_scheduled_are_pruned() -> Vec<Case> {
    vec![
        prune("no snapshot has the file", |_| {}),
        prune("a person's snapshot has the file too", |observed| {
            observed.add_scheduled("old", DAY, Complete);
            observed.add_snapshot("copy", DAY, Complete).artifact = Some(artifact("old"));
            observed.add_scheduled("new", HOUR, Complete);
        }),
        write("a person's EtcdSnapshot is deleted", |observed| {
            Write::DeleteSnapshot(observed.add_snapshot("manual", DAY, Failed).object.clone())
        }),
        write("another cluster's EtcdSnapshot is deleted", |observed| {
            observed.add_scheduled("other", DAY, Failed);
            Write::DeleteSnapshot(observed.snapshots.remove(0).object)
        }),
    ]
}

pub fn enough_newer_remain() -> Vec<Case> {
    let prune_old = |name, change: fn(&mut Observation)| {
        prune(name, |observed| {
            observed.add_scheduled("old", DAY, Complete);
            change(observed);
        })
    };
    vec![
        prune_old("the newer one has failed", |observed| _ = observed.add_scheduled("new", HOUR, Failed)),
        prune_old("the newer one is a person's", |observed| _ = observed.add_snapshot("new", HOUR, Complete)),
        prune_old("the other one is older", |observed| _ = observed.add_scheduled("older", 2 * DAY, Complete)),
        prune_old("the retention is zero", |observed| observed.schedule("@hourly", 0)),
        prune_old("the retention is two", |observed| {
            observed.schedule("@hourly", 2);
            observed.add_scheduled("new", HOUR, Complete);
        }),
        prune_old("there is no schedule any more", |observed| {
            observed.cluster.spec.backup = None;
            observed.add_scheduled("new", HOUR, Complete);
        }),
    ]
}

pub fn file_goes_first() -> Vec<Case> {
    vec![write("an EtcdSnapshot is deleted while its file is being pruned", |observed| {
        let snapshot = observed.add_scheduled("old", DAY, Complete);
        snapshot.prune_pod = Some(agent_pod("prune", 0, Progress::Running));
        Write::DeleteSnapshot(snapshot.object.clone())
    })]
}

pub fn agent_is_ours() -> Vec<Case> {
    vec![
        write("a member's Pod is deleted as an agent's", |observed| {
            Write::DeleteAgent(observed.pod("demo-1").object.clone())
        }),
        write("someone else's Pod has the restore Pod's name", |observed| {
            let pod = observed.restore_pod.insert(agent_pod("demo-restore", 0, Progress::Running));
            Write::DeleteAgent(pod.object.clone())
        }),
    ]
}

pub fn result_is_recorded_first() -> Vec<Case> {
    let done = || Progress::Done(String::new());
    vec![
        write("a save's Pod is deleted before status has its report", |observed| {
            let pod = observed.add_snapshot("new", 0, Started).save_pod.insert(agent_pod("save", 0, done()));
            Write::DeleteAgent(pod.object.clone())
        }),
        write("the restore Pod is deleted before the ledger has its success", |observed| {
            observed.await_restore();
            Write::DeleteAgent(observed.add_restore_pod(0, done()))
        }),
    ]
}

fn restore(founder: Box<PodOrder>) -> Write {
    let from = RestoreFrom::File { file: folder().join("old.db"), checksum: None };
    Write::StartRestore { agent: agent(), founder, from, bump: Bump::to_the_clock(0, 0) }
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
