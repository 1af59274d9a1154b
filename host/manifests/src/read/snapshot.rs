//! An EtcdSnapshot, with the Pods that work on its file.

use super::object::timestamp;
use crate::location;
use crate::receipt::Receipt;
use kube::core::DynamicObject;
use quorate_api::location::Location;
use quorate_api::snapshot::{self as api, EtcdSnapshotSpec, EtcdSnapshotStatus, Phase};
use quorate_core::model::{AgentPod, Artifact, Incarnation, Kind, SAVE_ATTEMPTS, Snapshot, SnapshotPhase, keys};
use serde::Deserialize;

/// None if its spec cannot be decoded. `agent_pod` looks a Pod up by name.
pub fn snapshot(resource: &DynamicObject, agent_pod: impl Fn(&str) -> Option<AgentPod>) -> Option<Snapshot> {
    let spec = EtcdSnapshotSpec::deserialize(&resource.data["spec"]).ok()?;
    let status = EtcdSnapshotStatus::deserialize(&resource.data["status"]).unwrap_or_default();
    let object = super::object(Kind::Snapshot, &resource.metadata);
    let receipt = object.annotation(keys::ARTIFACT).and_then(|json| serde_json::from_str::<Receipt>(json).ok());
    let receipt = receipt.filter(|receipt| receipt.snapshot == object.name);
    let saved_to = receipt.as_ref().map(|receipt| receipt.destination.clone());
    let recorded = receipt.map(|receipt| receipt.artifact);
    let mut snapshot = Snapshot {
        object,
        destination: None,
        phase: match status.phase {
            Phase::Pending => SnapshotPhase::Pending,
            Phase::Started => SnapshotPhase::Started,
            Phase::Complete => SnapshotPhase::Complete,
            Phase::Failed => SnapshotPhase::Failed,
        },
        message: status.conditions.into_iter().next().map(|condition| condition.message),
        is_recorded: recorded.is_some(),
        artifact: recorded.or(status.artifact.map(artifact)),
        save_pods: Vec::new(),
        prune_pod: None,
    };
    snapshot.save_pods =
        (1..=SAVE_ATTEMPTS).filter_map(|attempt| agent_pod(&snapshot.save_pod_name(attempt))).collect();
    snapshot.prune_pod = agent_pod(&snapshot.prune_pod_name());
    let destination = spec.destination.or(saved_to).or_else(|| saving_to(&snapshot));
    snapshot.destination = destination.as_ref().and_then(location::read);
    Some(snapshot)
}

/// The destination that its last Pod was given.
fn saving_to(snapshot: &Snapshot) -> Option<Location> {
    serde_json::from_str(snapshot.save_pods.last()?.object.annotation(keys::SAVING_TO)?).ok()
}

fn artifact(artifact: api::Artifact) -> Artifact {
    Artifact {
        uri: artifact.uri,
        size_bytes: artifact.size_bytes,
        checksum: artifact.checksum,
        revision: artifact.revision,
        incarnation: artifact.incarnation.map(Incarnation::from),
        time: artifact.time.as_ref().map(timestamp),
        others: Vec::new(),
    }
}
