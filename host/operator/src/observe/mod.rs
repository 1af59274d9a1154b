//! Building an [`Observation`] from Kubernetes objects and etcd's answers.

mod dialer;
mod objects;
mod pod;
mod spec;

pub use dialer::Dialer;
pub use objects::Objects;

use crate::cache::{Caches, ZONE};
use crate::{Context, render, seconds};
use k8s_openapi::api::core::v1::PersistentVolumeClaim;
use kube::ResourceExt;
use kube::api::{DynamicObject, ObjectMeta};
use quorate_api::cluster_status::EtcdClusterStatus;
use quorate_api::{Quantity, keys};
use quorate_core::Pairs;
use quorate_core::decision::Reference;
use quorate_core::names::Names;
use quorate_core::observation::{Cluster, ConfigMap, Kind, MemberObject, Node, Object, Observation, Volume};
use serde::Deserialize;

/// An observation, with the objects that it was made from.
pub struct Sighting {
    pub seen: Observation,
    pub objects: Objects,
    pub status: EtcdClusterStatus,
}

impl Sighting {
    /// Everything but what etcd has to be asked for.
    pub fn new(context: &Context, objects: Objects) -> Self {
        let caches = &context.caches;
        let status = EtcdClusterStatus::deserialize(&objects.cluster.data["status"]).unwrap_or_default();
        let own_zone = context.options.node.as_ref().and_then(|name| node(caches, name).zone);
        let seen = Observation {
            now: objects.time,
            live: objects.live,
            chance: uuid::Uuid::new_v4().simple().to_string().split_off(20),
            cluster: cluster(&objects.cluster, &status),
            members: objects.members.iter().map(|it| (it.name_any(), member(&it.metadata))).collect(),
            pods: objects.pods.iter().map(|it| (it.name_any(), pod::observe(caches, it))).collect(),
            volumes: objects.volumes.iter().map(|it| (it.name_any(), volume(caches, it))).collect(),
            config_map: objects.config_map.as_ref().map(|it| ConfigMap {
                object: object(Kind::ConfigMap, &it.metadata),
                boot: render::read_boot(it.data.as_ref().unwrap_or(&Pairs::new())),
            }),
            fittings: (objects.services.iter().map(|it| object(Kind::Service, &it.metadata)))
                .chain(objects.budget.iter().map(|it| object(Kind::Budget, &it.metadata)))
                .collect(),
            facts: own_zone.map(|zone| ("operator.zone".into(), zone)).into_iter().collect(),
            ..Observation::default()
        };
        Self { seen, objects, status }
    }
}

fn cluster(object: &DynamicObject, status: &EtcdClusterStatus) -> Cluster {
    let mut spec = spec::read(&object.data["spec"]);
    let ledger = objects::ledger(object).unwrap_or_else(|why| {
        // Nothing may be done on a guess. Reporting goes on, and so does deletion, which then deletes nothing.
        let fix = "Restore it, or remove it to have it rebuilt from the members";
        spec.wanted = Err(format!("the annotation {} is unreadable: {why}. {fix}", keys::LEDGER));
        None
    });
    Cluster {
        names: Names::new(object.namespace().unwrap_or_default(), object.name_any()),
        uid: object.uid().unwrap_or_default(),
        labels: object.labels().clone(),
        annotations: user_annotations(&object.metadata),
        deleting: object.metadata.deletion_timestamp.is_some(),
        orphaning: object.finalizers().iter().any(|it| it == "orphan"),
        finalizer: object.finalizers().iter().any(|it| it == keys::FINALIZER),
        history: crate::status::history(status),
        spec,
        ledger,
    }
}

/// Without the bulky ones that only repeat the spec, and so would put all of it into decision records.
fn user_annotations(metadata: &ObjectMeta) -> Pairs {
    let bulky = [keys::LEDGER, "kubectl.kubernetes.io/last-applied-configuration"];
    let annotations = metadata.annotations.iter().flatten().filter(|(key, _)| !bulky.contains(&key.as_str()));
    annotations.map(|(key, value)| (key.clone(), value.clone())).collect()
}

fn annotation<'a>(metadata: &'a ObjectMeta, key: &str) -> Option<&'a String> {
    metadata.annotations.as_ref()?.get(key)
}

pub fn object(kind: Kind, metadata: &ObjectMeta) -> Object {
    let labels = metadata.labels.clone().unwrap_or_default();
    let member = labels.get(keys::MEMBER).cloned();
    let controller = metadata.owner_references.iter().flatten().find(|owner| owner.controller == Some(true));
    let controller =
        controller.map(|it| Reference { kind: it.kind.clone(), name: it.name.clone(), uid: it.uid.clone() });
    let recorded = member.clone().zip(annotation(metadata, keys::MEMBER_UID).filter(|_| kind == Kind::Volume));
    Object {
        kind,
        name: metadata.name.clone().unwrap_or_default(),
        uid: metadata.uid.clone().unwrap_or_default(),
        version: metadata.resource_version.clone().unwrap_or_default(),
        created: metadata.creation_timestamp.as_ref().map_or(0, |time| seconds(time.0)),
        deleting: metadata.deletion_timestamp.is_some(),
        owner: controller.or(recorded.map(|(name, uid)| Reference {
            kind: Kind::Member.to_string(),
            name,
            uid: uid.clone(),
        })),
        incarnation: labels.get(keys::INCARNATION).cloned(),
        member,
        labels,
    }
}

fn member(metadata: &ObjectMeta) -> MemberObject {
    MemberObject {
        object: object(Kind::Member, metadata),
        annotations: user_annotations(metadata),
        finalizer: metadata.finalizers.iter().flatten().any(|it| it == keys::FINALIZER),
        marked: annotation(metadata, keys::REPLACE).is_some_and(|value| value != "false"),
    }
}

fn volume(caches: &Caches, claim: &PersistentVolumeClaim) -> Volume {
    let bytes = |sizes: Option<
        &std::collections::BTreeMap<_, k8s_openapi::apimachinery::pkg::api::resource::Quantity>,
    >| { Quantity::from(sizes?.get::<String>(&"storage".into())?.0.as_str()).units().ok() };
    let (spec, metadata) = (claim.spec.as_ref(), &claim.metadata);
    let class = spec.and_then(|spec| spec.storage_class_name.clone());
    let requested = bytes(spec.and_then(|spec| spec.resources.as_ref()?.requests.as_ref())).unwrap_or(0);
    // A claim that names a volume is as good as bound, whatever its status says yet.
    let bound = spec.is_some_and(|spec| spec.volume_name.is_some());
    Volume {
        object: object(Kind::Volume, metadata),
        capacity: bytes(claim.status.as_ref().and_then(|it| it.capacity.as_ref())).or(bound.then_some(requested)),
        expandable: class
            .as_ref()
            .and_then(|name| caches.classes.get("", name)?.allow_volume_expansion)
            .unwrap_or(false),
        borrowed: annotation(metadata, keys::BORROWED).is_some(),
        memo: annotation(metadata, keys::MEMO).and_then(|memo| serde_json::from_str(memo).ok()),
        node: annotation(metadata, "volume.kubernetes.io/selected-node").map(|name| node(caches, name)),
        requested,
        class,
    }
}

fn node(caches: &Caches, name: &str) -> Node {
    let node = caches.nodes.get("", name);
    let conditions = node.iter().filter_map(|node| node.status.as_ref()?.conditions.as_ref());
    Node {
        name: name.into(),
        lost: !conditions.flatten().any(|it| it.type_ == "Ready" && it.status == "True"),
        zone: node.as_ref().and_then(|node| node.labels().get(ZONE).cloned()),
    }
}
