//! Taking the EtcdSnapshots of one cluster. The agent does the work, in a Pod that its EtcdSnapshot owns.
//!
//! Every name here follows from an EtcdSnapshot's UID, so a repeated step collides with itself and does nothing.

mod schedule;

pub use schedule::Standing;

use crate::kubernetes::{describe, dynamic, timely};
use crate::observe::{Dialer, Sighting, errand};
use crate::render::Agent;
use crate::{Context, status};
use anyhow::{Result, anyhow, bail};
use k8s_openapi::api::core::v1::Pod;
use kube::api::{DeleteParams, DynamicObject, PostParams};
use kube::{Api, ResourceExt};
use quorate_api::EtcdSnapshot;
use quorate_api::agent::Task;
use quorate_api::snapshot::{Artifact, EtcdSnapshotSpec, EtcdSnapshotStatus, Location, Phase};
use quorate_core::decision::Reference;
use quorate_core::names::Names;
use quorate_core::plan::Plan;
use quorate_core::report::Condition;
use serde::Deserialize;

/// Seconds that the agent's Pod may take to start.
const START_WITHIN: u64 = 600;
pub const NO_IMAGE: &str = "the operator was started without --agent-image, so it cannot move snapshots";

pub struct Snapshot {
    object: DynamicObject,
    spec: EtcdSnapshotSpec,
    pub status: EtcdSnapshotStatus,
}

/// What a pass knows of the cluster, if that exists.
pub struct Taker<'a> {
    pub context: &'a Context,
    pub names: &'a Names,
    pub cluster: Option<(&'a Sighting, &'a Plan, &'a Dialer)>,
}

impl Snapshot {
    /// None if it cannot be decoded.
    pub fn new(object: DynamicObject) -> Option<Self> {
        let (spec, status) = (
            Deserialize::deserialize(&object.data["spec"]).ok()?,
            Deserialize::deserialize(&object.data["status"]).unwrap_or_default(),
        );
        Some(Self { object, spec, status })
    }

    fn reference(&self) -> Reference {
        Reference {
            kind: "EtcdSnapshot".into(),
            name: self.object.name_any(),
            uid: self.object.uid().unwrap_or_default(),
        }
    }

    fn unique_name(&self, suffix: &str) -> String {
        format!("{}-{:.8}{suffix}", self.object.name_any(), self.reference().uid)
    }

    /// A backup tool gives the object a new UID, so once the file is stored its name is taken from status.
    pub fn file(&self) -> Location {
        let stored = self.status.artifact.as_ref().and_then(|artifact| artifact.uri.rsplit('/').next());
        self.spec.destination.join(stored.unwrap_or(&self.unique_name(".db")))
    }

    fn created(&self) -> quorate_core::Timestamp {
        self.object.creation_timestamp().map_or(0, |time| crate::seconds(time.0))
    }

    fn is_over(&self) -> bool {
        matches!(self.status.phase, Phase::Complete | Phase::Failed)
    }
}

impl Taker<'_> {
    /// Gives how the schedule stands, if there is one. A snapshot's trouble holds up neither the cluster nor another.
    pub async fn pass(&self) -> Option<Standing> {
        let all = self.context.caches.snapshots.children(self.names, "");
        let mut snapshots: Vec<_> = all.into_iter().filter_map(Snapshot::new).collect();
        snapshots.sort_by_key(|snapshot| (snapshot.created(), snapshot.object.name_any()));
        for snapshot in &snapshots {
            if let Err(error) = self.tend(snapshot).await {
                tracing::warn!("EtcdSnapshot {}: {error:#}", snapshot.object.name_any());
            }
        }
        self.keep_schedule(&snapshots).await
    }

    async fn tend(&self, snapshot: &Snapshot) -> Result<()> {
        let name = snapshot.unique_name("-save");
        if snapshot.is_over() {
            // Only now, since the result lives in the Pod until status has it.
            let left_over = self
                .context
                .caches
                .pods
                .get(&self.names.namespace, &name)
                .is_some_and(|it| it.metadata.deletion_timestamp.is_none());
            return if left_over { self.delete::<Pod>(&name).await } else { Ok(()) };
        }
        let mut artifact = None;
        let (phase, reason, message) = match self.pod(&name).await? {
            Some(pod) => match errand::progress(&pod) {
                errand::Progress::Done(report) => {
                    artifact = Some(serde_json::from_str::<Artifact>(&report)?);
                    (Phase::Complete, "SnapshotStored", "the file is stored, and its hash is verified".into())
                }
                errand::Progress::Failed(why) => (Phase::Failed, "AgentFailed", why),
                errand::Progress::Waiting(why) if errand::age(&pod) > START_WITHIN => {
                    (Phase::Failed, "AgentFailed", format!("the Pod {name} did not start: {why}"))
                }
                errand::Progress::Waiting(why) => {
                    (Phase::Started, "AgentStarting", format!("the Pod {name} has not started: {why}"))
                }
                errand::Progress::Running => (Phase::Started, "AgentRunning", format!("the Pod {name} is saving it")),
            },
            None if snapshot.status.phase == Phase::Started => {
                (Phase::Failed, "AgentLost", format!("the Pod {name} was deleted"))
            }
            None if self.cluster.is_none() => {
                (Phase::Pending, "ClusterNotFound", format!("there is no EtcdCluster {}", self.names.cluster))
            }
            None => match self.start(snapshot, &name).await {
                Ok(()) => (Phase::Started, "AgentStarting", format!("the Pod {name} has been created")),
                Err(why) => (Phase::Pending, "Waiting", format!("{why:#}")),
            },
        };
        let ready = Condition { holds: phase == Phase::Complete, reason, message };
        let conditions =
            vec![status::condition(&snapshot.status.conditions, "Ready", &ready, snapshot.object.metadata.generation)];
        let new = serde_json::json!(EtcdSnapshotStatus { phase, artifact, conditions });
        status::update(
            &dynamic::<EtcdSnapshot>(&self.context.client, Some(&self.names.namespace)),
            &snapshot.object,
            new,
        )
        .await
        .map(drop)
    }

    /// From a follower if there is one, to spare the leader.
    async fn start(&self, snapshot: &Snapshot, name: &str) -> Result<()> {
        let reachable = self.cluster.and_then(|(_, plan, dialer)| {
            dialer.route(&plan.snapshot.healthy_voters().min_by_key(|voter| (voter.leader, voter.raft_lag))?.name)
        });
        let Some((member, host)) = reachable else { bail!("no member is healthy") };
        // The cache may show a snapshot as new whose Pod has been and gone.
        let live = timely(
            dynamic::<EtcdSnapshot>(&self.context.client, Some(&self.names.namespace)).get(&snapshot.object.name_any()),
        )
        .await?;
        anyhow::ensure!(live.resource_version() == snapshot.object.resource_version(), "it has just changed");
        self.send(snapshot, name, &Task::Save { member, host, file: snapshot.file() }).await
    }

    async fn send(&self, snapshot: &Snapshot, name: &str, task: &Task) -> Result<()> {
        let template = self.cluster.and_then(|(_, plan, _)| plan.ledger.goal_template());
        let (Some(image), Some(template)) = (&self.context.options.agent_image, template) else { bail!(NO_IMAGE) };
        let pod =
            Agent { image, names: self.names, template }.errand(name, &snapshot.reference(), &snapshot.file(), task)?;
        self.create::<Pod>(pod).await
    }

    async fn pod(&self, name: &str) -> Result<Option<Pod>> {
        match self.context.caches.pods.get(&self.names.namespace, name) {
            Some(pod) => Ok(Some(pod)),
            None => {
                Ok(timely(Api::namespaced(self.context.client.clone(), &self.names.namespace).get_opt(name)).await?)
            }
        }
    }

    async fn create<K: kube::Resource<DynamicType = ()>>(&self, manifest: serde_json::Value) -> Result<()> {
        let api = dynamic::<K>(&self.context.client, Some(&self.names.namespace));
        match timely(api.create(&PostParams::default(), &serde_json::from_value(manifest)?)).await {
            Err(kube::Error::Api(status)) if status.is_already_exists() => Ok(()),
            other => other.map(drop).map_err(|error| anyhow!("create a {}: {}", K::kind(&()), describe(&error))),
        }
    }

    async fn delete<K: kube::Resource<DynamicType = ()>>(&self, name: &str) -> Result<()> {
        match timely(
            dynamic::<K>(&self.context.client, Some(&self.names.namespace)).delete(name, &DeleteParams::background()),
        )
        .await
        {
            Err(kube::Error::Api(status)) if status.code == 404 => Ok(()),
            other => other.map(drop).map_err(|error| anyhow!("delete {} {name}: {}", K::kind(&()), describe(&error))),
        }
    }
}
