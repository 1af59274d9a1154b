//! The cases that would save the wrong data, or lose a backup.

use super::case::*;
use crate::model::SnapshotPhase::{Complete, Failed, Started};
use crate::model::*;
use crate::testing::{DAY, HOUR, NOW, REVISION, agent_pod, artifact, folder};

pub fn start(task: AgentTask) -> Write {
    let spec = Spec::unreadable(String::new());
    let agent = AgentOrder::new("agent".into(), Metadata::default(), "agent".into(), Template::default(), &spec);
    Write::StartAgent { agent: Box::new(agent), task }
}

fn source(observed: &Observation, member: &str) -> DataSource {
    DataSource {
        address: observed.endpoints[member].address.to_string(),
        server_name: None,
        cluster_id: observed.ledger().cluster_id.unwrap(),
        incarnation: "this".into(),
        uid: "uid".into(),
        ancestors: Vec::new(),
    }
}

fn save(member: &str, source: DataSource, name: &str) -> Write {
    start(AgentTask::Save { member: member.into(), source, destination: folder(), name: name.into() })
}

fn delete(pod: Object) -> Write {
    Write::DeleteAgent { pod, force: false }
}

pub fn saves_from_healthy_voter() -> Vec<Case> {
    vec![
        write("a learner's data is saved", |observed| {
            observed.add_member(Role::Learner);
            save("demo-3", source(observed, "demo-3"), "new")
        }),
        write("a learner's address is given as a voter's", |observed| {
            observed.add_member(Role::Learner);
            save("demo-1", source(observed, "demo-3"), "new")
        }),
        write("the data of a voter with no quorum is saved", |observed| {
            observed.lose_quorum();
            save("demo-0", source(observed, "demo-0"), "new")
        }),
    ]
}

pub fn backs_up_own_data() -> Vec<Case> {
    vec![
        write("another etcd's data is saved", |observed| {
            save("demo-1", DataSource { cluster_id: EtcdId(1), ..source(observed, "demo-1") }, "new")
        }),
        write("the log is shipped into another incarnation's folder", |observed| {
            let source = DataSource { incarnation: "other".into(), ..source(observed, "demo-1") };
            start(AgentTask::Ship { source, destination: folder(), interval: 2 })
        }),
    ]
}

pub fn one_save_at_a_time() -> Vec<Case> {
    vec![write("a second member streams", |observed| {
        observed.add_snapshot("first", 0, Started).add_attempt("demo-2", Progress::Running);
        save("demo-1", source(observed, "demo-1"), "second")
    })]
}

pub fn save_never_overwrites() -> Vec<Case> {
    vec![write("a stored file is saved again", |observed| {
        let name = observed.add_snapshot("old", DAY, Complete).unique_name();
        save("demo-1", source(observed, "demo-1"), &name)
    })]
}

pub fn record_keeps_its_file() -> Vec<Case> {
    vec![write("an EtcdSnapshot is pointed at another file", |observed| {
        let snapshot = observed.add_snapshot("old", DAY, Complete).object.clone();
        Write::RecordSnapshot { snapshot, artifact: artifact("new", NOW), destination: folder() }
    })]
}

/// Prunes `old.db` under a retention of one, where `add` gives the snapshots.
fn prune(name: &'static str, add: impl FnOnce(&mut Observation)) -> Case {
    prune_with_log(name, None, add)
}

fn prune_with_log(name: &'static str, log: Option<LogCut>, add: impl FnOnce(&mut Observation)) -> Case {
    write(name, |observed| {
        observed.schedule("@hourly", 1);
        add(observed);
        start(AgentTask::Prune { destination: folder(), path: "old.db".into(), size: 0, log })
    })
}

fn add_old_and_new(observed: &mut Observation) {
    observed.add_scheduled("old", DAY, Complete);
    observed.add_scheduled("new", HOUR, Complete);
}

pub fn only_scheduled_are_pruned() -> Vec<Case> {
    vec![
        prune("no snapshot has the file", |observed| _ = observed.add_scheduled("new", HOUR, Complete)),
        prune("a person's snapshot has the file too", |observed| {
            add_old_and_new(observed);
            observed.add_snapshot("copy", DAY, Complete).artifact = Some(artifact("old", NOW - DAY));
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

pub fn only_own_are_pruned() -> Vec<Case> {
    let anothers_log = Some(LogCut { incarnation: "earlier".into(), through: 1 });
    vec![
        prune("it is an earlier incarnation's", |observed| {
            add_old_and_new(observed);
            observed.snapshots[0].artifact_mut().incarnation = Some("earlier".into());
        }),
        prune("release 0.1 took it, and this cluster is a later release's", |observed| {
            add_old_and_new(observed);
            observed.snapshots[0].artifact_mut().incarnation = None;
        }),
        prune_with_log("an earlier incarnation's log goes with it", anothers_log, add_old_and_new),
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
        prune_old("the newer one only mends a gap", |observed| {
            observed.add_scheduled("new", HOUR, Complete).object.set_label(keys::SCHEDULED, Trigger::Mend.as_str());
        }),
        prune_old("the newer one is another incarnation's", |observed| {
            observed.add_scheduled("new", HOUR, Complete).artifact_mut().incarnation = Some("other".into());
        }),
        prune_old("the other one is older", |observed| _ = observed.add_scheduled("older", 2 * DAY, Complete)),
        prune_old("the retention is zero", |observed| _ = observed.schedule("@hourly", 0)),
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

pub fn window_remains() -> Vec<Case> {
    vec![prune("no other snapshot reaches as far back as retainFor", |observed| {
        observed.schedule("@hourly", 1).retain_for = 2 * HOUR;
        add_old_and_new(observed);
    })]
}

pub fn no_pruning_before_restore() -> Vec<Case> {
    vec![prune("a rollback has been approved", |observed| {
        add_old_and_new(observed);
        observed.approve_rollback(0);
    })]
}

pub fn kept_chains_stay_whole() -> Vec<Case> {
    let log = Some(LogCut { incarnation: "this".into(), through: NOW - HOUR + 1 });
    vec![prune_with_log("the revision after a kept snapshot goes", log, add_old_and_new)]
}

pub fn file_goes_first() -> Vec<Case> {
    vec![write("an EtcdSnapshot is deleted while its file is being pruned", |observed| {
        let snapshot = observed.add_scheduled("old", DAY, Complete);
        snapshot.prune_pod = Some(agent_pod("prune", 0, Progress::Running));
        Write::DeleteSnapshot(snapshot.object.clone())
    })]
}

pub fn stream_ends_first() -> Vec<Case> {
    vec![acting("a member is defragmented while it streams", on(Action::Defragment, 1), |observed| {
        observed.add_snapshot("manual", HOUR, Started).add_attempt("demo-1", Progress::Running);
        observed.ledger_mut().intent = intent(Change::Defragment { member: "demo-1".into(), size_before: 0 });
        vec![Write::Etcd { via: "demo-1".into(), request: Request::Defragment }]
    })]
}

pub fn history_is_shipped_first() -> Vec<Case> {
    let compact = |name, change: fn(&mut Observation)| {
        acting(name, Action::Compact, |observed| {
            observed.ship(Shipping { shipped: Some(REVISION), ..Shipping::default() });
            observed.all_report(|probe| probe.alarms = vec![(probe.id, Alarm::NoSpace)]);
            change(observed);
            vec![ask(Request::Compact { revision: REVISION })]
        })
    };
    vec![
        compact("the shipper is behind", |observed| {
            observed.ship(Shipping { shipped: Some(REVISION - 1), ..Shipping::default() });
        }),
        compact("the shipper does not answer", |observed| observed.shipping = None),
        compact("the shipper is another incarnation's", |observed| {
            observed.shipping = Some(Ok(Shipping { shipped: Some(REVISION), ..Shipping::default() }));
        }),
    ]
}

pub fn agent_is_ours() -> Vec<Case> {
    vec![
        write("a member's Pod is deleted as an agent's", |observed| delete(observed.pod("demo-1").object.clone())),
        write("someone else's Pod has the restore Pod's name", |observed| {
            delete(observed.restore_pod.insert(agent_pod("demo-restore", 0, Progress::Running)).object.clone())
        }),
        write("someone else's Pod has the shipper's name", |observed| {
            delete(observed.shipper_pod.insert(agent_pod("demo-shipper", 0, Progress::Running)).object.clone())
        }),
    ]
}

pub fn stopped_agent_has_ended() -> Vec<Case> {
    vec![
        write("a member's Pod is stopped as an agent's", |observed| {
            Write::StopAgent(observed.pod("demo-1").object.clone())
        }),
        write("an agent is stopped in the middle of its task", |observed| {
            Write::StopAgent(observed.add_verify_pod(0, Progress::Running))
        }),
        write("someone else's Pod has the name of the one that verifies", |observed| {
            let pod = agent_pod("demo-verify", 0, Progress::Done(String::new()));
            Write::StopAgent(observed.verify_pod.insert(pod).object.clone())
        }),
    ]
}

pub fn result_is_recorded_first() -> Vec<Case> {
    let done = || Progress::Done(String::new());
    vec![
        write("a save's Pod is deleted before status has its report", |observed| {
            delete(observed.add_snapshot("new", 0, Started).add_attempt("demo-1", done()))
        }),
        write("the restore Pod is deleted before the ledger has its success", |observed| {
            observed.await_restore();
            delete(observed.add_restore_pod(0, done()))
        }),
    ]
}
