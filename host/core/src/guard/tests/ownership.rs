//! The cases that take, change or let go of what is not the operator's to.

use super::case::*;
use crate::model::*;
use crate::testing::{VOLUME_BYTES, object};

pub fn member_is_not_foreign() -> Vec<Case> {
    vec![decision("someone else's member is restarted", on(Action::Restart, 1), |view| {
        view.members[1].ownership = Ownership::Foreign;
    })]
}

pub fn only_own_is_kept() -> Vec<Case> {
    vec![adoption("a volume is kept whose owner has the claimant's name but not its UID", Action::Keep, |claim| {
        claim.candidate.owner = Some(Reference { uid: "uid-earlier".into(), ..claim.claimant.clone() });
    })]
}

pub fn no_live_owner() -> Vec<Case> {
    vec![adoption("a volume is taken from a live owner", Action::Adopt, |claim| claim.candidate.owner_exists = true)]
}

pub fn adoption_is_proven() -> Vec<Case> {
    vec![
        adoption("an earlier cluster's volume is adopted", Action::Adopt, |claim| {
            claim.candidate.incarnation = Some("earlier".into());
        }),
        adoption("another member's volume is adopted", Action::Adopt, |claim| {
            claim.candidate.member = Some("demo-2".into());
        }),
        adoption("a member that has data adopts an unmarked volume", Action::Adopt, |claim| {
            claim.candidate.incarnation = None;
        }),
    ]
}

pub fn unproven_volume_is_borrowed() -> Vec<Case> {
    let volume = object(Kind::Volume, "data-demo-3", Metadata::default());
    let member = object(Kind::Member, "demo-3", Metadata::default());
    let candidate = Candidate { kind: volume.kind.to_string(), name: volume.name.clone(), ..Candidate::default() };
    let case = acting("a provided volume is adopted as the cluster's own", Action::Adopt, |observed| {
        observed.add_member(Role::Pending);
        vec![adopt(&volume, &member)]
    });
    vec![case.about(Claim { claimant: member.reference(), candidate })]
}

/// A copy that is under another live owner.
fn foreign(object: &mut Object) -> Object {
    object.give_away();
    object.clone()
}

pub fn object_is_ours() -> Vec<Case> {
    vec![
        write("someone else's EtcdMember is released", |observed| {
            observed.member("demo-1").deleting = true;
            Write::ReleaseMember(foreign(observed.member("demo-1")))
        }),
        write("someone else's ConfigMap is updated", |observed| {
            let existing = observed.config_map();
            existing.object.give_away();
            Write::UpdateConfigMap { existing: existing.clone(), boot: existing.boot.clone(), ledger: None }
        }),
        write("someone else's Pod is disowned", |observed| {
            observed.member("demo-1").deleting = true;
            Write::Disown(foreign(&mut observed.pod("demo-1").object))
        }),
        write("someone else's Pod is given clients", |observed| {
            Write::Serve(foreign(&mut observed.pod("demo-1").object))
        }),
        write("someone else's volume is grown", |observed| Write::GrowVolume {
            volume: foreign(&mut observed.volume("demo-1").object),
            bytes: 2 * VOLUME_BYTES,
        }),
        write("someone else's volume gets a memo", |observed| {
            let volume = observed.volume("demo-1");
            Write::StoreMemo { memo: volume.memo().unwrap(), volume: foreign(&mut volume.object) }
        }),
        write("someone else's Pod is relabelled", |observed| Write::Relabel {
            object: foreign(&mut observed.pod("demo-1").object),
            patch: MetadataPatch::default(),
        }),
        write("a Secret that the cluster did not inherit is protected from pruning", |_| {
            let object = object(Kind::Secret, "theirs", Metadata::default());
            let patch = MetadataPatch { annotations: gitops::missing_protection(&object), ..MetadataPatch::default() };
            Write::Relabel { object, patch }
        }),
        write("an inherited Secret gets more than protection", |observed| {
            let object = object(Kind::Secret, "password", Metadata::default());
            observed.inherited_secrets.push(object.clone());
            let mut patch = MetadataPatch { annotations: gitops::missing_protection(&object), ..Default::default() };
            patch.labels.insert("team".into(), None);
            Write::Relabel { object, patch }
        }),
        write("an earlier cluster's Pod is deleted along with this one", |observed| {
            observed.cluster.object.deleting = true;
            observed.pod("demo-1").object.set_label(keys::INCARNATION, "earlier");
            Write::delete(&observed.pod("demo-1").object)
        }),
        write("a volume that a recovery left behind is deleted along with the cluster", |observed| {
            observed.ledger_mut().fenced =
                Some(Fenced { incarnation: "old".into(), data: Default::default(), approval: None });
            observed.cluster.object.deleting = true;
            observed.cluster.spec.delete_volumes = true;
            observed.volume("demo-1").object.set_label(keys::INCARNATION, "old");
            Write::delete(&observed.volume("demo-1").object)
        }),
        write("someone else's Service is updated", |observed| {
            observed.service("demo").object.give_away();
            update_service(observed.service("demo"))
        }),
        write("someone else's budget is updated", |observed| {
            observed.budget().object.give_away();
            update_budget(observed.budget(), 2)
        }),
    ]
}

pub fn only_deleted_are_released() -> Vec<Case> {
    vec![
        write("a live cluster loses its finalizer", |observed| Write::ReleaseCluster(observed.cluster.object.clone())),
        write("a live member loses its finalizer", |observed| Write::ReleaseMember(observed.member("demo-1").clone())),
        write("a live member is released whose cluster may yet be restored", |observed| {
            observed.cluster = Cluster::gone(observed.cluster.names.clone());
            Write::ReleaseMember(observed.member("demo-1").clone())
        }),
    ]
}

pub fn only_spared_pods_are_disowned() -> Vec<Case> {
    vec![
        write("the Pod of a live EtcdMember is disowned", |observed| {
            Write::Disown(observed.pod("demo-1").object.clone())
        }),
        write("an EtcdMember is disowned with no action", |observed| {
            observed.member("demo-1").deleting = true;
            Write::Disown(observed.member("demo-1").clone())
        }),
    ]
}

pub fn relabel_leaves_identity() -> Vec<Case> {
    let relabel = |name, change: fn(&mut MetadataPatch)| {
        let mut patch = MetadataPatch::default();
        change(&mut patch);
        write(name, |observed| Write::Relabel { object: observed.member("demo-1").clone(), patch })
    };
    vec![
        relabel("the incarnation is taken off", |patch| patch.labels = [(keys::INCARNATION.into(), None)].into()),
        relabel("another cluster is named", |patch| {
            patch.labels = [(keys::CLUSTER.into(), Some("other".into()))].into();
        }),
        relabel("the borrowed mark is taken off", |patch| patch.annotations = [(keys::BORROWED.into(), None)].into()),
        relabel("the owners are dropped", |patch| patch.owners = Some(Owners::default())),
        relabel("the finalizers are dropped", |patch| patch.finalizers = Some(Vec::new())),
    ]
}
