//! `quorate backup now`.

use super::subject::Subject;
use crate::cluster::failure::describe;
use crate::cluster::{Access, shown};
use crate::output::{Output, Verdict, note, size};
use crate::waiting::{Narrator, Timeout, Waiter};
use anyhow::{Context, Result, anyhow, bail};
use k8s_openapi::api::core::v1::LocalObjectReference;
use kube::api::PostParams;
use kube::{Api, ResourceExt};
use quorate_api::EtcdSnapshot;
use quorate_api::location::Location;
use quorate_api::snapshot::{Artifact, EtcdSnapshotSpec, Phase};
use quorate_operator::kubernetes::timely;
use serde_json::json;

/// Takes a snapshot, into the cluster's backup.destination. Retention never deletes it.
#[derive(clap::Args)]
pub struct Now {
    /// The name of the EtcdCluster.
    cluster: String,
    /// The EtcdSnapshot's name. Default: CLUSTER-manual- and a few letters.
    #[arg(long)]
    name: Option<String>,
    /// Returns as soon as the EtcdSnapshot is created.
    #[arg(long)]
    no_wait: bool,
    /// Waits until the snapshot is stored, which is the default.
    #[arg(long = "wait", conflicts_with = "no_wait")]
    _wait: bool,
    #[command(flatten)]
    timeout: Timeout,
    #[command(flatten)]
    access: Access,
    #[command(flatten)]
    output: Output,
}

pub enum Naming {
    Exactly(String),
    /// The API server adds a few letters.
    After(String),
}

impl Now {
    pub async fn run(self) -> Result<Verdict> {
        let subject = Subject::find(&self.access, &self.cluster).await?;
        if subject.destination().is_none() {
            bail!(
                "{} has no spec.backup, so there is nowhere to put a snapshot. Set its schedule and destination, or \
                 create an EtcdSnapshot with a spec.destination of its own",
                subject.name
            );
        }
        subject.ensure_not_paused()?;
        let naming = self.name.map_or(Naming::After(format!("{}-manual-", subject.name)), Naming::Exactly);
        let name = create(&subject, naming, None).await?;
        if self.no_wait {
            let text = || format!("Created the EtcdSnapshot {name}.");
            return self.output.emit(&json!({"name": name}), text).map(|()| Verdict::Yes);
        }
        let artifact = until_stored(&subject, &name, &Waiter::new(&self.timeout)?).await?;
        let text = || {
            format!(
                "The EtcdSnapshot {name} is complete.\n  file:     {}\n  revision: {}\n  size:     {}\n  checksum: {}",
                shown(&artifact.uri),
                artifact.revision,
                size(artifact.size_bytes.unsigned_abs()),
                shown(&artifact.checksum)
            )
        };
        self.output.emit(&json!({"name": name, "artifact": artifact}), text).map(|()| Verdict::Yes)
    }
}

fn snapshots(subject: &Subject) -> Api<EtcdSnapshot> {
    Api::namespaced(subject.client.clone(), &subject.cluster.names.namespace)
}

/// Gives the EtcdSnapshot's name.
pub async fn create(subject: &Subject, naming: Naming, destination: Option<Location>) -> Result<String> {
    let spec = EtcdSnapshotSpec { cluster_ref: LocalObjectReference { name: subject.name.clone() }, destination };
    let mut snapshot = EtcdSnapshot { metadata: Default::default(), spec, status: None };
    match naming {
        Naming::Exactly(name) => snapshot.metadata.name = Some(name),
        Naming::After(prefix) => snapshot.metadata.generate_name = Some(prefix),
    }
    let created = timely(snapshots(subject).create(&PostParams::default(), &snapshot)).await;
    Ok(created.map_err(|error| anyhow!("create the EtcdSnapshot: {}", describe(&error)))?.name_any())
}

pub async fn until_stored(subject: &Subject, name: &str, waiter: &Waiter) -> Result<Artifact> {
    note(format!("taking the EtcdSnapshot {name}"));
    let mut narrator = Narrator::default();
    let outcome = |snapshot: &EtcdSnapshot| {
        let status = snapshot.status.clone().unwrap_or_default();
        let message = status.conditions.into_iter().next().map(|ready| ready.message).unwrap_or_default();
        match status.phase {
            Phase::Complete => status.artifact.context("its status names no file").map(Some),
            Phase::Failed => bail!("it failed: {}", shown(&message)),
            Phase::Pending | Phase::Started => {
                narrator.say(message);
                Ok(None)
            }
        }
    };
    waiter.poll(&snapshots(subject), name, outcome).await.with_context(|| format!("wait for the EtcdSnapshot {name}"))
}
