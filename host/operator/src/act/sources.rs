//! The writes that concern where a cluster's data comes from: a snapshot, a survivor, or an adopted source.

use super::{Actuator, Written, failed, written};
use crate::backup::{NO_IMAGE, Snapshot};
use crate::kubernetes::{foreign, urgently};
use crate::render::{Agent, Seed};
use kube::ResourceExt;
use kube::api::{DeleteParams, Patch, PatchParams, Preconditions};
use quorate_api::snapshot::Location;
use quorate_core::ledger::{Ledger, Remnant};
use quorate_core::observation::Kind;
use quorate_core::step::{PodOrder, Setback};
use serde_json::json;

impl Actuator<'_> {
    pub(super) async fn create_seeder(&self, order: &PodOrder, ledger: &Ledger) -> Written {
        let (cluster, generation) = (&self.sighting.seen.cluster, self.sighting.objects.cluster.metadata.generation);
        let image = self.context.options.agent_image.as_ref().ok_or(Setback::Rejected(NO_IMAGE.into()))?;
        let agent = Agent { image, names: &cluster.names, template: &order.template };
        let pod = agent.seeder(
            &cluster.reference(),
            order,
            self.seed(ledger).map_err(Setback::Rejected)?,
            generation.unwrap_or(0),
        );
        self.create(Kind::Pod, pod.map_err(failed)?).await
    }

    /// As the spec says now, so that a source that turns out bad can be changed for another.
    fn seed(&self, ledger: &Ledger) -> Result<Seed, String> {
        let spec = self.sighting.objects.spec.as_ref()?;
        let source = match (&ledger.fenced, &spec.recovery) {
            (Some(fenced), Some(recovery)) => match &recovery.from_member {
                Some(name) => {
                    return fenced.data.get(name).cloned().map(Seed::Survivor).ok_or(format!("{name} was no member"));
                }
                None => recovery.from_snapshot.as_ref(),
            },
            (Some(_), None) => {
                return Err("the recovery has begun, and needs spec.recovery until its data is restored".into());
            }
            (None, _) => spec.bootstrap.as_ref().and_then(|it| it.restore.as_ref()).map(|restore| &restore.source),
        };
        let source =
            source.ok_or("spec.bootstrap.restore is gone: put it back, or create the cluster anew to start empty")?;
        let Some(name) = source.snapshot_ref.as_ref().map(|reference| &reference.name) else {
            return Ok(Seed::File(Location { s3: source.s3.clone(), pvc: source.pvc.clone() }, None));
        };
        let snapshot = self
            .context
            .caches
            .snapshots
            .get(&self.sighting.seen.cluster.names.namespace, name)
            .and_then(Snapshot::new);
        let snapshot = snapshot.ok_or(format!("there is no EtcdSnapshot {name} in this namespace"))?;
        let artifact = snapshot.status.artifact.as_ref().ok_or(format!("the EtcdSnapshot {name} is not complete"))?;
        Ok(Seed::File(snapshot.file(), Some(artifact.checksum.clone())))
    }

    /// Its operator's finalizers come off first: that operator would remove members, if it ever ran again.
    pub(super) async fn delete_remnant(&self, remnant: &Remnant) -> Written {
        let namespace = &self.sighting.seen.cluster.names.namespace;
        let api = foreign(&self.context.client, &remnant.api_version, &remnant.kind, Some(namespace));
        let object = match urgently(api.get(&remnant.name)).await {
            Ok(object) => object,
            failure => return written(failure),
        };
        if object.finalizers().iter().any(|it| it != "orphan") {
            let kept: Vec<_> = object.finalizers().iter().filter(|it| *it == "orphan").collect();
            let change = json!({"metadata": {"uid": remnant.uid, "resourceVersion": object.resource_version(), "finalizers": kept}});
            return written(urgently(api.patch(&remnant.name, &PatchParams::default(), &Patch::Merge(change))).await);
        }
        if object.metadata.deletion_timestamp.is_some() {
            return Err(Setback::Overtaken);
        }
        let only_it = Preconditions { uid: Some(remnant.uid.clone()), resource_version: None };
        written(urgently(api.delete(&remnant.name, &DeleteParams::orphan().preconditions(only_it))).await)
    }
}
