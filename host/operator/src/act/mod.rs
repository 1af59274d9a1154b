//! Making the writes. Each is one request, conditional on the UID and resource version that were observed.

#![expect(clippy::disallowed_methods, reason = "this is the actuator")]

mod fittings;
mod quota;
mod sources;

pub use fittings::{Fitter, covers};

use crate::kubernetes::{describe, dynamic, urgently};
use crate::observe::{Dialer, Sighting};
use crate::{clock::now, context::Context, kubernetes::MANAGER, render};
use k8s_openapi::api::core::v1::{ConfigMap, PersistentVolumeClaim, Pod, Service};
use k8s_openapi::api::policy::v1::PodDisruptionBudget;
use kube::api::{DeleteParams, DynamicObject, ObjectMeta, Patch, PatchParams, PostParams, Preconditions};
use kube::{Api, ResourceExt};
use quorate_api::{EtcdCluster, EtcdMember, Quantity, keys};
use quorate_core::agenda::Agenda;
use quorate_core::decision::Reference;
use quorate_core::ledger::Ledger;
use quorate_core::names::Names;
use quorate_core::observation::{Kind, Object};
use quorate_core::step::{PodOrder, Setback, Write};
use serde_json::{Value, json};

type Written = Result<(), Setback>;

pub struct Actuator<'a> {
    pub context: &'a Context,
    pub sighting: &'a Sighting,
    pub dialer: &'a Dialer,
}

impl Actuator<'_> {
    pub async fn work_through(&self, agenda: &mut Agenda) {
        while let Some(write) = agenda.next(now()) {
            let result = self.write(write).await;
            agenda.record(result);
        }
    }

    async fn write(&self, write: &Write) -> Written {
        let (cluster, blank) = (&self.sighting.seen.cluster, Ledger::default());
        let ledger = cluster.ledger.as_ref().unwrap_or(&blank);
        match write {
            Write::Ledger(ledger) => {
                let finalizers = finalizers(&self.sighting.objects.cluster.metadata, true);
                let annotations = json!({keys::LEDGER: serde_json::to_string(ledger).map_err(failed)?});
                self.patch_cluster(json!({"annotations": annotations, "finalizers": finalizers})).await
            }
            Write::ReleaseCluster => {
                self.patch_cluster(json!({"finalizers": finalizers(&self.sighting.objects.cluster.metadata, false)}))
                    .await
            }
            Write::ReleaseMember(member) => {
                self.patch(member, json!({"metadata": {"finalizers": finalizers(self.metadata(member)?, false)}})).await
            }
            Write::Configure { boot, existing: None } => {
                self.create(Kind::ConfigMap, render::config_map(cluster, ledger, boot)).await
            }
            Write::Configure { boot, existing: Some(map) } => {
                let old = self.sighting.objects.config_map.iter().filter_map(|map| map.data.as_ref()).flatten();
                // The Pods of an adopted cluster may still read other keys.
                let old = old.filter(|(key, _)| key.ends_with(render::PEERS_SUFFIX));
                let mut data: Value = old.map(|(key, _)| (key.clone(), Value::Null)).collect();
                render::boot_data(boot).into_iter().for_each(|(key, value)| data[key] = value.into());
                self.patch(map, json!({"data": data})).await
            }
            Write::CreateMember { name, owned } => {
                self.create(Kind::Member, render::member(cluster, ledger, name, *owned)).await
            }
            Write::CreateVolume { member } => {
                self.create(Kind::Volume, render::volume(&cluster.names, ledger, member)).await
            }
            Write::TryPod(order) => self.try_pod(order).await,
            Write::CreatePod(order) => {
                self.create(Kind::Pod, render::pod(&cluster.names, order).map_err(failed)?).await
            }
            Write::CreateSeeder(order) => self.create_seeder(order, ledger).await,
            Write::DeleteSeeder(pod) => self.delete(pod, false).await,
            Write::DeleteRemnant(remnant) => self.delete_remnant(remnant).await,
            Write::Adopt { object, owner, borrowed } => self.adopt(object, owner, *borrowed, ledger).await,
            Write::Disown(object) => {
                self.patch(object, json!({"metadata": {"ownerReferences": self.other_owners(object)?}})).await
            }
            Write::Serve(pod) => self.patch(pod, json!({"metadata": {"labels": {keys::ROLE: keys::VOTER}}})).await,
            Write::GrowVolume { volume, bytes } => {
                self.patch(
                    volume,
                    json!({"spec": {"resources": {"requests": {"storage": Quantity::from_units(*bytes)}}}}),
                )
                .await
            }
            Write::Memorise { volume, memo } => {
                self.patch(volume, json!({"metadata": {"annotations": {keys::MEMO: json!(memo).to_string()}}})).await
            }
            Write::Delete { object, force } => self.delete(object, *force).await,
            Write::Etcd { via, request } => {
                let connection =
                    self.dialer.connection(via).ok_or_else(|| failed(format!("{via} is not reachable")))?;
                connection.request(request).await.map_err(failed)
            }
        }
    }

    /// The API server checks for an existing name last, so AlreadyExists means that validation and admission passed.
    async fn try_pod(&self, order: &PodOrder) -> Written {
        let pod = decode(render::pod(&self.sighting.seen.cluster.names, order).map_err(failed)?)?;
        let dry_run = PostParams { dry_run: true, field_manager: Some(MANAGER.into()) };
        let predecessor = self.sighting.objects.pods.iter().find(|pod| pod.name_any() == order.member);
        match urgently(self.api(Kind::Pod).create(&dry_run, &pod)).await {
            Err(kube::Error::Api(status)) if status.is_already_exists() => Ok(()),
            Err(kube::Error::Api(status)) if predecessor.is_some_and(|it| quota::fits_without(&status.message, it)) => {
                Ok(())
            }
            other => written(other),
        }
    }

    async fn adopt(&self, object: &Object, owner: &Reference, borrowed: bool, ledger: &Ledger) -> Written {
        let cluster = &self.sighting.seen.cluster.names.cluster;
        let mut metadata = json!({"labels": {keys::CLUSTER: cluster, keys::INCARNATION: ledger.incarnation}});
        match object.kind {
            Kind::Pod | Kind::Volume => metadata["labels"][keys::MEMBER] = json!(owner.name),
            Kind::Member => metadata["finalizers"] = finalizers(self.metadata(object)?, true),
            _ => {}
        }
        let mut owners = self.other_owners(object)?;
        if let Some(seat) =
            ledger.seat(&object.name).filter(|_| object.kind == Kind::Pod && object.incarnation.is_none())
        {
            metadata["annotations"] = json!({keys::REVISION: seat.revision});
        }
        if object.kind == Kind::Volume {
            // Any reference at all would let the garbage collector reach it.
            owners.clear();
            metadata["annotations"] = json!({keys::MEMBER_UID: owner.uid});
            if borrowed {
                metadata["annotations"][keys::BORROWED] = "true".into();
            }
        } else {
            owners.push(render::owner_reference(owner));
        }
        metadata["ownerReferences"] = owners.into();
        self.patch(object, json!({"metadata": metadata})).await
    }

    fn other_owners(&self, object: &Object) -> Result<Vec<Value>, Setback> {
        let owners = self.metadata(object)?.owner_references.iter().flatten();
        Ok(owners.filter(|owner| owner.controller != Some(true)).map(|owner| json!(owner)).collect())
    }

    fn metadata(&self, object: &Object) -> Result<&ObjectMeta, Setback> {
        let mut children = self.sighting.objects.children().map(|(_, metadata)| metadata);
        children.find(|metadata| metadata.uid.as_ref() == Some(&object.uid)).ok_or(Setback::Overtaken)
    }

    async fn create(&self, kind: Kind, manifest: Value) -> Written {
        let params = PostParams { dry_run: false, field_manager: Some(MANAGER.into()) };
        written(urgently(self.api(kind).create(&params, &decode(manifest)?)).await)
    }

    async fn patch_cluster(&self, metadata: Value) -> Written {
        let cluster = crate::observe::object(Kind::Cluster, &self.sighting.objects.cluster.metadata);
        self.patch(&cluster, json!({"metadata": metadata})).await
    }

    async fn patch(&self, object: &Object, change: Value) -> Written {
        patch(&self.api(object.kind), object, change).await
    }

    async fn delete(&self, object: &Object, force: bool) -> Written {
        let preconditions =
            Preconditions { uid: Some(object.uid.clone()), resource_version: Some(object.version.clone()) };
        let params = DeleteParams { grace_period_seconds: force.then_some(0), ..DeleteParams::background() };
        written(urgently(self.api(object.kind).delete(&object.name, &params.preconditions(preconditions))).await)
    }

    fn api(&self, kind: Kind) -> Api<DynamicObject> {
        let api = match kind {
            Kind::Cluster => dynamic::<EtcdCluster>,
            Kind::Member => dynamic::<EtcdMember>,
            Kind::Pod => dynamic::<Pod>,
            Kind::Volume => dynamic::<PersistentVolumeClaim>,
            Kind::ConfigMap => dynamic::<ConfigMap>,
            Kind::Service => dynamic::<Service>,
            Kind::Budget => dynamic::<PodDisruptionBudget>,
        };
        api(&self.context.client, Some(&self.sighting.seen.cluster.names.namespace))
    }
}

/// Lets deleted members go whose cluster is gone. Others stay as they are: a restore may be about to bring it back.
pub async fn release_strays(context: &Context, names: &Names) -> anyhow::Result<()> {
    let api = dynamic::<EtcdMember>(&context.client, Some(&names.namespace));
    for member in context.caches.members.children(names, &names.cluster) {
        if member.metadata.deletion_timestamp.is_some() && member.finalizers().iter().any(|it| it == keys::FINALIZER) {
            let change = json!({"metadata": {"finalizers": finalizers(&member.metadata, false)}});
            match patch(&api, &crate::observe::object(Kind::Member, &member.metadata), change).await {
                Ok(()) | Err(Setback::Overtaken) => {}
                Err(setback) => anyhow::bail!("release EtcdMember {}: {setback}", member.name_any()),
            }
        }
    }
    Ok(())
}

async fn patch(api: &Api<DynamicObject>, object: &Object, mut change: Value) -> Written {
    change["metadata"]["uid"] = json!(object.uid);
    change["metadata"]["resourceVersion"] = json!(object.version);
    let params = PatchParams { field_manager: Some(MANAGER.into()), ..PatchParams::default() };
    written(urgently(api.patch(&object.name, &params, &Patch::Merge(change))).await)
}

fn finalizers(metadata: &ObjectMeta, with_ours: bool) -> Value {
    let others = metadata.finalizers.iter().flatten().map(String::as_str).filter(|it| *it != keys::FINALIZER);
    others.chain(with_ours.then_some(keys::FINALIZER)).collect()
}

fn decode(manifest: Value) -> Result<DynamicObject, Setback> {
    serde_json::from_value(manifest).map_err(failed)
}

fn failed(error: impl ToString) -> Setback {
    Setback::Failed(error.to_string())
}

fn written<T>(result: kube::Result<T>) -> Written {
    result.map(drop).map_err(|error| match &error {
        kube::Error::Api(status) if matches!(status.code, 404 | 409) => Setback::Overtaken,
        kube::Error::Api(status) if matches!(status.code, 400 | 403 | 422) => Setback::Rejected(describe(&error)),
        _ => Setback::Failed(describe(&error)),
    })
}
