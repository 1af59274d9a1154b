//! An EtcdSnapshot, with the Pods that work on its file.

use crate::location;
use kube::core::DynamicObject;
use quorate_api::snapshot::{EtcdSnapshotSpec, EtcdSnapshotStatus, Phase};
use quorate_core::model::{AgentPod, Artifact, Kind, Snapshot, SnapshotPhase};
use serde::Deserialize;

/// None if its spec cannot be decoded. `agent_pod` looks a Pod up by name.
pub fn snapshot(resource: &DynamicObject, agent_pod: impl Fn(&str) -> Option<AgentPod>) -> Option<Snapshot> {
    let spec = EtcdSnapshotSpec::deserialize(&resource.data["spec"]).ok()?;
    let status = EtcdSnapshotStatus::deserialize(&resource.data["status"]).unwrap_or_default();
    let mut snapshot = Snapshot {
        object: super::object(Kind::Snapshot, &resource.metadata),
        destination: location::read(&spec.destination)?,
        phase: match status.phase {
            Phase::Pending => SnapshotPhase::Pending,
            Phase::Started => SnapshotPhase::Started,
            Phase::Complete => SnapshotPhase::Complete,
            Phase::Failed => SnapshotPhase::Failed,
        },
        artifact: status.artifact.map(|artifact| Artifact {
            uri: artifact.uri,
            size_bytes: artifact.size_bytes,
            checksum: artifact.checksum,
            revision: artifact.revision,
        }),
        message: status.conditions.into_iter().next().map(|condition| condition.message),
        save_pod: None,
        prune_pod: None,
    };
    snapshot.save_pod = agent_pod(&snapshot.save_pod_name());
    snapshot.prune_pod = agent_pod(&snapshot.prune_pod_name());
    Some(snapshot)
}
