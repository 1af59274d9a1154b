//! The cases that would lose data, or start a member without its own.

use super::case::*;
use crate::model::*;
use crate::testing::{VOLUME_BYTES, id};

pub fn restarted_comes_back() -> Vec<Case> {
    vec![decision("a member that would lose its data is restarted", on(Action::Restart, 1), |view| {
        view.members[1].restartable = false;
    })]
}

pub fn compacts_only_when_full() -> Vec<Case> {
    vec![decision("history is compacted though there is room", Action::Compact, |_| {})]
}

pub fn disarms_only_with_room() -> Vec<Case> {
    vec![
        decision("the alarm is disarmed while another voter is full", on(Action::Disarm, 1), |view| {
            view.members[1].alarms.push(Alarm::NoSpace);
            view.members[2].db_size = view.members[2].db_quota;
        }),
        decision("the alarm is disarmed while a voter's size is unknown", on(Action::Disarm, 1), |view| {
            view.members[1].alarms.push(Alarm::NoSpace);
            view.members[2].db_size = None;
        }),
    ]
}

pub fn disarms_only_for_removed() -> Vec<Case> {
    vec![
        write("a member's alarm is disarmed with no action", |_| {
            ask(Request::Disarm { id: id(1), alarm: Alarm::Corrupt })
        }),
        write("an alarm is disarmed with no member list to go by", |observed| {
            observed.membership = None;
            ask(Request::Disarm { id: id(9), alarm: Alarm::Corrupt })
        }),
    ]
}

pub fn new_incarnation_is_approved() -> Vec<Case> {
    let start_again = |name, befall: fn(&mut Observation), change: fn(&mut Ledger)| {
        step(name, Cause::Upkeep, |observed| {
            befall(observed);
            vec![observed.situation().try_pod("demo-3"), store(observed, change)]
        })
    };
    let reincarnate = |ledger: &mut Ledger| ledger.incarnation = "next".into();
    let approve_earlier_outage = |observed: &mut Observation| {
        observed.lose_quorum();
        observed.approve_recovery(RecoverySource::Survivor("demo-0".into()));
        observed.cluster.history.unavailable_since = Some(observed.now + 1);
    };
    let approve_and_go_blind = |observed: &mut Observation| {
        observed.lose_quorum();
        observed.approve_recovery(RecoverySource::Survivor("demo-0".into()));
        observed.pod("demo-1").ready = true;
    };
    vec![
        start_again("a recovery begins with no approval", Observation::lose_quorum, reincarnate),
        start_again("a recovery begins on an earlier outage's approval", approve_earlier_outage, reincarnate),
        start_again("the ledger forgets that the cluster has formed", |_| {}, |ledger| ledger.formed = false),
        start_again("a recovery begins while the operator is only blind", approve_and_go_blind, reincarnate),
        step("a cluster is made from old volumes with no approval", Cause::Goal, |observed| {
            let fenced = Some(Fenced { incarnation: "old".into(), data: Default::default(), approval: None });
            let writes = vec![observed.situation().try_pod("demo-3"), store(observed, |ledger| ledger.fenced = fenced)];
            observed.cluster.ledger = None;
            writes
        }),
    ]
}

pub fn permission_to_form_stays_spent() -> Vec<Case> {
    let boot = || Boot { existing: false, ..Boot::default() };
    vec![
        write("a lost ConfigMap is made again with the state `new`", |_| Write::CreateConfigMap {
            name: "demo-cluster-state".into(),
            metadata: Metadata::default(),
            boot: boot(),
            ledger: None,
        }),
        write("the state goes back to `new`", |observed| Write::UpdateConfigMap {
            existing: observed.config_map().clone(),
            boot: boot(),
            ledger: None,
        }),
    ]
}

pub fn member_is_recorded() -> Vec<Case> {
    vec![write("an EtcdMember is made that the ledger does not have", |_| Write::CreateMember {
        name: "demo-3".into(),
        metadata: Metadata::default(),
        claim: "data-demo-3".into(),
    })]
}

pub fn empty_volume_only_for_blank_member() -> Vec<Case> {
    let create = |member: &str| Write::CreateVolume {
        member: member.into(),
        metadata: Metadata::default(),
        storage: Storage::default(),
    };
    vec![
        write("a member that etcd knows gets an empty volume", |observed| {
            observed.recorded("demo-1").started = false;
            create("demo-1")
        }),
        write("a member that has run gets an empty volume", |observed| {
            observed.recorded("demo-1").id = None;
            create("demo-1")
        }),
        write("a volume is made for a member that the ledger does not have", |_| create("demo-3")),
    ]
}

pub fn volume_only_grows() -> Vec<Case> {
    vec![write("a volume shrinks", |observed| Write::GrowVolume {
        volume: observed.volume("demo-1").object.clone(),
        bytes: VOLUME_BYTES / 2,
    })]
}

pub fn pod_cannot_start_blank() -> Vec<Case> {
    vec![
        write("a member that has run could form a new cluster", |observed| {
            observed.config_map().boot.existing = false;
            Write::CreatePod(observed.pod_order("demo-1"))
        }),
        write("a member that has run could join again with no data", |observed| {
            observed.config_map().boot.peers.insert("demo-1".into(), "demo-0=a,demo-1=b,demo-2=c".into());
            Write::CreatePod(observed.pod_order("demo-1"))
        }),
    ]
}

pub fn pod_is_as_recorded() -> Vec<Case> {
    vec![
        write("a Pod comes back on a template that no restart gave it", |observed| {
            Write::CreatePod(Box::new(PodOrder { hash: "newer".into(), ..*observed.pod_order("demo-1") }))
        }),
        write("a Pod gets another member's data", |observed| {
            let data = observed.ledger().data_path("demo-2");
            Write::CreatePod(Box::new(PodOrder { data, ..*observed.pod_order("demo-1") }))
        }),
        write("a Pod is made for a member that the ledger does not have", |observed| {
            Write::CreatePod(observed.pod_order("demo-3"))
        }),
    ]
}

pub fn deleted_volume_is_unneeded() -> Vec<Case> {
    let delete = |name, change: fn(&mut Observation)| {
        write(name, |observed| {
            change(observed);
            Write::delete(&observed.volume("demo-2").object)
        })
    };
    vec![
        delete("a voter's volume is deleted", |_| {}),
        delete("no quorum confirms that its member is removed", |observed| {
            observed.remove_from_etcd("demo-2");
            observed.membership = None;
        }),
        delete("a removed member's volume is borrowed", |observed| {
            observed.remove_from_etcd("demo-2");
            observed.volume("demo-2").object.metadata_mut().annotations.insert(keys::BORROWED.into(), "true".into());
        }),
        delete("the deleted cluster retains its volumes", |observed| observed.cluster.object.deleting = true),
        delete("the cluster is not being deleted", |observed| observed.cluster.spec.delete_volumes = true),
        delete("a founder's volume is bound", |observed| observed.ledger_mut().formed = false),
        delete("a formed cluster's volume is not bound", |observed| observed.volume("demo-2").capacity = None),
    ]
}
