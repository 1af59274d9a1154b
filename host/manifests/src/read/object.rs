//! What any object's metadata says, and what EtcdMembers, volumes, ConfigMaps and nodes add to that.

use crate::ZONE;
use crate::render::{PEERS_SUFFIX, STATE_KEY};
use k8s_openapi::api::core::v1::{self as k8s, PersistentVolumeClaim};
use k8s_openapi::apimachinery::pkg::api::resource::Quantity;
use k8s_openapi::apimachinery::pkg::apis::meta::v1::{ObjectMeta, OwnerReference};
use kube::ResourceExt;
use quorate_api::keys;
use quorate_core::decision::Reference;
use quorate_core::observation::{Boot, ConfigMap, Kind, MemberObject, Node, Object, Volume};
use quorate_core::{Pairs, Timestamp};
use std::collections::BTreeMap;

const SELECTED_NODE: &str = "volume.kubernetes.io/selected-node";

pub fn object(kind: Kind, metadata: &ObjectMeta) -> Object {
    Object {
        kind,
        name: metadata.name.clone().unwrap_or_default(),
        uid: metadata.uid.clone().unwrap_or_default(),
        version: metadata.resource_version.clone().unwrap_or_default(),
        created: created(metadata),
        deleting: metadata.deletion_timestamp.is_some(),
        owner: owner(kind, metadata),
        incarnation: label(metadata, keys::INCARNATION).cloned(),
        member: label(metadata, keys::MEMBER).cloned(),
        labels: metadata.labels.clone().unwrap_or_default(),
    }
}

pub fn created(metadata: &ObjectMeta) -> Timestamp {
    let seconds = metadata.creation_timestamp.as_ref().map_or(0, |time| time.0.as_second());
    seconds.try_into().unwrap_or(0)
}

pub fn controller(metadata: &ObjectMeta) -> Option<&OwnerReference> {
    metadata.owner_references.iter().flatten().find(|owner| owner.controller == Some(true))
}

/// Its controller, or for a volume with none, the member that it records.
fn owner(kind: Kind, metadata: &ObjectMeta) -> Option<Reference> {
    if let Some(owner) = controller(metadata) {
        return Some(Reference { kind: owner.kind.clone(), name: owner.name.clone(), uid: owner.uid.clone() });
    }
    if kind != Kind::Volume {
        return None;
    }
    Some(Reference {
        kind: Kind::Member.to_string(),
        name: label(metadata, keys::MEMBER)?.clone(),
        uid: annotation(metadata, keys::MEMBER_UID)?.clone(),
    })
}

fn label<'a>(metadata: &'a ObjectMeta, key: &str) -> Option<&'a String> {
    metadata.labels.as_ref()?.get(key)
}

fn annotation<'a>(metadata: &'a ObjectMeta, key: &str) -> Option<&'a String> {
    metadata.annotations.as_ref()?.get(key)
}

/// Without the bulky ones that only repeat the spec, and so would put all of it into decision records.
pub fn user_annotations(metadata: &ObjectMeta) -> Pairs {
    let bulky = [keys::LEDGER, "kubectl.kubernetes.io/last-applied-configuration"];
    let kept = metadata.annotations.iter().flatten().filter(|(key, _)| !bulky.contains(&key.as_str()));
    kept.map(|(key, value)| (key.clone(), value.clone())).collect()
}

pub fn member(metadata: &ObjectMeta) -> MemberObject {
    MemberObject {
        object: object(Kind::Member, metadata),
        annotations: user_annotations(metadata),
        finalizer: metadata.finalizers.iter().flatten().any(|finalizer| finalizer == keys::FINALIZER),
        marked: annotation(metadata, keys::REPLACE).is_some_and(|value| value != "false"),
    }
}

/// `is_expandable` looks a storage class up by name, and `node` a node.
pub fn volume(
    claim: &PersistentVolumeClaim,
    is_expandable: impl FnOnce(&str) -> bool,
    node: impl FnOnce(&str) -> Node,
) -> Volume {
    let metadata = &claim.metadata;
    let spec = claim.spec.as_ref();
    let class = spec.and_then(|spec| spec.storage_class_name.clone());
    let requested = spec.and_then(|spec| storage_bytes(spec.resources.as_ref()?.requests.as_ref()?)).unwrap_or(0);
    let mut capacity = claim.status.as_ref().and_then(|status| storage_bytes(status.capacity.as_ref()?));
    // A claim that names a volume is as good as bound, whatever its status says yet.
    let is_bound = spec.is_some_and(|spec| spec.volume_name.is_some());
    if is_bound && capacity.is_none() {
        capacity = Some(requested);
    }
    Volume {
        object: object(Kind::Volume, metadata),
        requested,
        capacity,
        expandable: class.as_deref().is_some_and(is_expandable),
        class,
        borrowed: annotation(metadata, keys::BORROWED).is_some(),
        memo: annotation(metadata, keys::MEMO).and_then(|memo| serde_json::from_str(memo).ok()),
        node: annotation(metadata, SELECTED_NODE).map(|name| node(name)),
    }
}

pub(crate) fn storage_bytes(sizes: &BTreeMap<String, Quantity>) -> Option<u64> {
    quorate_api::Quantity::from(sizes.get("storage")?.0.as_str()).units().ok()
}

pub fn config_map(map: &k8s::ConfigMap) -> ConfigMap {
    let mut boot = Boot::default();
    for (key, value) in map.data.iter().flatten() {
        if key == STATE_KEY {
            boot.existing = value == "existing";
        } else if let Some(member) = key.strip_suffix(PEERS_SUFFIX) {
            boot.peers.insert(member.into(), value.clone());
        }
    }
    ConfigMap { object: object(Kind::ConfigMap, &map.metadata), boot }
}

/// `found` is None if no node has that name.
pub fn node(name: &str, found: Option<&k8s::Node>) -> Node {
    let conditions = found.and_then(|node| node.status.as_ref()?.conditions.as_ref());
    let is_ready =
        conditions.into_iter().flatten().any(|condition| condition.type_ == "Ready" && condition.status == "True");
    Node { name: name.into(), lost: !is_ready, zone: found.and_then(|node| node.labels().get(ZONE).cloned()) }
}
