//! Building an [`Observation`] from Kubernetes objects and etcd's answers.

mod dialer;
pub mod errand;
mod objects;
mod pod;
pub mod spec;

pub use dialer::{Dialer, Route};
pub use objects::Objects;

use crate::cache::{Caches, ZONE};
use crate::credentials::Keeper;
use crate::render::Security;
use crate::{clock::seconds, context::Context, render};
use errand::Progress;
use k8s_openapi::api::core::v1::PersistentVolumeClaim;
use kube::ResourceExt;
use kube::api::ObjectMeta;
use quorate_api::cluster_status::EtcdClusterStatus;
use quorate_api::{Quantity, keys};
use quorate_core::Pairs;
use quorate_core::decision::Reference;
use quorate_core::observation::{
    Cluster, ConfigMap, Kind, MemberObject, Node, Object, Observation, Seeder, Spec, Volume,
};
use serde::Deserialize;
use std::collections::BTreeMap;

/// An observation, with the objects that it was made from.
pub struct Sighting {
    pub seen: Observation,
    pub objects: Objects,
    pub status: EtcdClusterStatus,
}

impl Sighting {
    /// Everything but what etcd has to be asked for.
    pub fn new(context: &Context, objects: Objects, keeper: &Keeper) -> Self {
        let caches = &context.caches;
        let status = EtcdClusterStatus::deserialize(&objects.cluster.data["status"]).unwrap_or_default();
        let own_zone = context.options.node.as_ref().and_then(|name| node(caches, name).zone);
        let seen = Observation {
            now: objects.time,
            live: objects.live,
            chance: uuid::Uuid::new_v4().simple().to_string().split_off(20),
            cluster: cluster(&objects, &status, keeper),
            seeder: seeder(&objects),
            waits: keeper.waits(objects.ledger()),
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

    /// How to reach each member that may be probed. Each listens as its own Pod's template says.
    pub fn routes(&self, context: &Context, keeper: &Keeper) -> BTreeMap<String, Route> {
        let route = |seen: &quorate_core::observation::Pod| {
            let (name, names, ledger) = (&seen.object.name, &self.seen.cluster.names, self.objects.ledger()?);
            let pod = self.objects.pods.iter().find(|pod| pod.name_any() == *name)?;
            let secure = Security::of_pod(pod, Some(ledger))?.client_tls;
            let tls = secure
                .then(|| keeper.installed.tls(names, &ledger.host(names, name), &context.options.cluster_domain))
                .flatten();
            Some((name.clone(), Route::to(pod, tls)?))
        };
        self.seen.pods_to_probe().filter_map(route).collect()
    }
}

/// Only one that was made for this incarnation can have succeeded.
fn seeder(objects: &Objects) -> Option<Seeder> {
    let name = objects.names().seeder();
    let pod = objects.pods.iter().find(|pod| pod.name_any() == name)?;
    let object = Some(object(Kind::Pod, &pod.metadata)).filter(|it| it.is_owned_by(&objects.reference().uid))?;
    let (incarnation, generation) = annotation(&pod.metadata, keys::SEEDING)?.split_once('/')?;
    let result = match errand::progress(pod) {
        _ if incarnation != objects.ledger()?.incarnation => Some(Err("an earlier attempt is in the way".into())),
        Progress::Done(_) => Some(Ok(())),
        Progress::Failed(why) => Some(Err(why)),
        Progress::Waiting(_) if generation.parse().ok() != objects.cluster.metadata.generation => {
            Some(Err("the spec has changed".into()))
        }
        Progress::Waiting(_) | Progress::Running => None,
    };
    Some(Seeder { object, result })
}

fn cluster(objects: &Objects, status: &EtcdClusterStatus, keeper: &Keeper) -> Cluster {
    let object = &objects.cluster;
    let mut spec = match &objects.spec {
        Ok(spec) => spec::read(spec, keeper.security(spec, objects)),
        // The defaults keep the volumes. A pause must hold even now.
        Err(why) => Spec { wanted: Err(why.clone()), paused: object.data["spec"]["paused"] == true, ..Spec::default() },
    };
    let ledger = objects.ledger.clone().unwrap_or_else(|why| {
        // Nothing may be done on a guess. Reporting goes on, and so does deletion, which then deletes nothing.
        let fix = "Restore it, or remove it to have it rebuilt from the members";
        spec.wanted = Err(format!("the annotation {} is unreadable: {why}. {fix}", keys::LEDGER));
        None
    });
    Cluster {
        names: objects.names(),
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
    type Sizes = BTreeMap<String, k8s_openapi::apimachinery::pkg::api::resource::Quantity>;
    let bytes = |sizes: Option<&Sizes>| Quantity::from(sizes?.get("storage")?.0.as_str()).units().ok();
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
