//! The ledger, its copy, and which data is the cluster's.

use super::case::{Case, store, write};
use crate::model::*;

pub fn takes_back_only_its_own() -> Vec<Case> {
    let take_back = |observed: &Observation, object: Object| Write::TakeBack {
        object,
        owner: observed.cluster.reference(),
        marks: Marks { labels: Default::default(), template: None, borrowed: false },
    };
    vec![
        write("someone else's ConfigMap is taken before any member has run from it", |observed| {
            observed.ledger_mut().cluster_id = None;
            observed.config_map().object.give_away();
            let object = observed.config_map().object.clone();
            take_back(observed, object)
        }),
        write("someone else's Service is taken", |observed| {
            observed.service("demo").object.give_away();
            let object = observed.service("demo").object.clone();
            take_back(observed, object)
        }),
    ]
}

pub fn founders_hold_no_data() -> Vec<Case> {
    vec![write("founders that are running are replaced by fewer", |observed| {
        observed.ledger_mut().formed = false;
        observed.ledger_mut().goal.replicas = 1;
        observed.config_map().boot.existing = false;
        store(observed, |ledger| {
            ledger.members.iter_mut().for_each(|founder| founder.role = Role::Removed);
            ledger.enrol(3, Member::new("demo-3".into(), Role::Voter, 0));
        })
    })]
}

pub fn ledger_can_be_read() -> Vec<Case> {
    vec![write("a ledger is stored that is past its limits", |observed| {
        store(observed, |ledger| ledger.next = u32::MAX)
    })]
}

pub fn copy_is_of_stored_ledger() -> Vec<Case> {
    let copy = |observed: &mut Observation, json: &str| {
        let existing = observed.config_map().clone();
        Write::UpdateConfigMap { boot: existing.boot.clone(), existing, ledger: Some(json.into()) }
    };
    vec![
        write("a ledger is copied that was never stored", |observed| copy(observed, "later")),
        write("an old ledger is copied over the newer copy", |observed| {
            observed.cluster.object.metadata_mut().annotations.insert(keys::LEDGER.into(), "earlier".into());
            observed.cluster.ledger_is_recalled = true;
            copy(observed, "earlier")
        }),
    ]
}

pub fn only_earlier_are_superseded() -> Vec<Case> {
    let supersede = |volume: &Volume| Write::Supersede { volume: volume.object.clone(), by: "this".into() };
    vec![
        write("a member's volume is marked", |observed| supersede(observed.volume("demo-1"))),
        write("a later incarnation's volume is marked", |observed| {
            supersede(observed.add_retained_volume("later", 7, |memo| memo.born = Some(u64::MAX)))
        }),
    ]
}

pub fn pod_has_its_own_volume() -> Vec<Case> {
    vec![write("a Pod is started on another incarnation's volume", |observed| {
        observed.volume("demo-1").object.set_label(keys::INCARNATION, "earlier");
        Write::CreatePod(observed.pod_order("demo-1"))
    })]
}
