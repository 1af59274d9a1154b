//! What a member runs on: its volume, its node, and the ConfigMap that says how it starts.

use super::object;
use crate::ZONE;
use crate::render::{LEDGER_KEY, PEERS_SUFFIX, STATE_KEY};
use k8s_openapi::api::core::v1::{self as k8s, PersistentVolumeClaim};
use k8s_openapi::apimachinery::pkg::api::resource::Quantity;
use kube::ResourceExt;
use quorate_core::Timestamp;
use quorate_core::model::{Boot, ConfigMap, Kind, Node, Volume};
use std::collections::BTreeMap;

const RESIZE_PENDING: &str = "FileSystemResizePending";
const SELECTED_NODE: &str = "volume.kubernetes.io/selected-node";

/// `is_expandable` looks a storage class up by name, and `node` a node.
pub fn volume(
    claim: &PersistentVolumeClaim,
    is_expandable: impl FnOnce(&str) -> bool,
    node: impl FnOnce(&str) -> Node,
) -> Volume {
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
        object: object(Kind::Volume, &claim.metadata),
        requested,
        capacity,
        expandable: class.as_deref().is_some_and(is_expandable),
        resize_pending_since: resize_pending_since(claim),
        class,
        node: claim.annotations().get(SELECTED_NODE).map(|name| node(name)),
    }
}

fn resize_pending_since(claim: &PersistentVolumeClaim) -> Option<Timestamp> {
    let conditions = claim.status.as_ref()?.conditions.as_ref()?;
    let pending =
        conditions.iter().find(|condition| condition.type_ == RESIZE_PENDING && condition.status == "True")?;
    pending.last_transition_time.as_ref()?.0.as_second().try_into().ok()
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
    let copy = map.binary_data.as_ref().and_then(|data| data.get(LEDGER_KEY));
    let ledger = copy.and_then(|copy| str::from_utf8(&copy.0).ok()).map(Into::into);
    ConfigMap { object: object(Kind::ConfigMap, &map.metadata), boot, ledger }
}

/// `found` is None if no node has that name.
pub fn node(name: &str, found: Option<&k8s::Node>) -> Node {
    let conditions = found.and_then(|node| node.status.as_ref()?.conditions.as_ref());
    let is_ready =
        conditions.into_iter().flatten().any(|condition| condition.type_ == "Ready" && condition.status == "True");
    let spec = found.and_then(|node| node.spec.as_ref());
    Node {
        name: name.into(),
        lost: !is_ready,
        zone: found.and_then(|node| node.labels().get(ZONE).cloned()),
        cordoned: spec.is_some_and(|spec| spec.unschedulable == Some(true)),
        taints: spec.and_then(|spec| spec.taints.as_ref()).into_iter().flatten().map(taint).collect(),
    }
}

fn taint(k8s::Taint { key, value, effect, .. }: &k8s::Taint) -> String {
    match value.as_deref() {
        None | Some("") => format!("{key}:{effect}"),
        Some(value) => format!("{key}={value}:{effect}"),
    }
}
