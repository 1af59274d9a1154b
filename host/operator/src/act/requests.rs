//! Single requests to the API server. One that changes an object is conditional on the UID and version that were seen.
//!
//! Objects go undecoded, so that there is one copy of this code and not one for each kind.

use crate::kubernetes::{CONFLICT, NOT_FOUND, describe, dynamic, foreign, urgently};
use k8s_openapi::api::core::v1::{ConfigMap, PersistentVolumeClaim, Pod, Secret, Service};
use k8s_openapi::api::discovery::v1::EndpointSlice;
use k8s_openapi::api::networking::v1::NetworkPolicy;
use k8s_openapi::api::policy::v1::PodDisruptionBudget;
use kube::api::{DeleteParams, DynamicObject, Patch, PatchParams, PostParams, Preconditions};
use kube::{Api, Client, Resource, ResourceExt};
use quorate_api::{EtcdCluster, EtcdMember, EtcdSnapshot, EtcdUser};
use quorate_core::model::{CertManagerCertificate, Kind, MANAGER, Object, SourceObject, Uid, Usage, WriteError};
use quorate_manifests::{CERT_MANAGER_CERTIFICATE, read};
use serde::Serialize;
use serde_json::{Value, json};

/// Bad request, forbidden and invalid: asking again would get the same answer.
const REJECTED: [u16; 3] = [400, 403, 422];
const UNDER_TWO_BUDGETS: &str = "more than one PodDisruptionBudget";

pub type Written = Result<(), WriteError>;

#[derive(Clone, Copy)]
pub struct Requests<'a> {
    pub client: &'a Client,
    pub namespace: &'a str,
}

impl Requests<'_> {
    /// It cannot be conditional. A repeat collides with the first by name.
    pub async fn create<K: Resource<DynamicType = ()> + Serialize>(self, manifest: K) -> Written {
        written(urgently(self.of::<K>().create(&post(), &erase(manifest)?)).await)
    }

    pub async fn create_pod(self, pod: Pod) -> Written {
        self.create(pod).await.map_err(advise_on_pod)
    }

    /// Replaces the version that the manifest has. With none, it creates the object.
    pub async fn store<K: Resource<DynamicType = ()> + Serialize>(self, manifest: K) -> Written {
        if manifest.meta().resource_version.is_none() {
            return self.create(manifest).await;
        }
        written(urgently(self.of::<K>().replace(&manifest.name_any(), &post(), &erase(manifest)?)).await)
    }

    /// The API server checks for an existing name last, so AlreadyExists means that validation and admission passed.
    pub async fn try_pod(self, pod: Pod, replaces: Option<&Usage>) -> Written {
        let dry_run = PostParams { dry_run: true, ..post() };
        let fits_in_freed_quota = |refusal: &str| replaces.is_some_and(|freed| read::fits_without(refusal, freed));
        match urgently(self.of::<Pod>().create(&dry_run, &erase(pod)?)).await {
            Err(kube::Error::Api(status)) if status.is_already_exists() || fits_in_freed_quota(&status.message) => {
                Ok(())
            }
            other => written(other).map_err(advise_on_pod),
        }
    }

    pub async fn patch(self, object: &Object, patch: Value) -> Written {
        merge(self.of_kind(object.kind), &object.name, &object.uid, &object.version, patch).await
    }

    pub async fn delete(self, object: &Object, force: bool) -> Written {
        let unchanged =
            Preconditions { uid: Some(object.uid.to_string()), resource_version: Some(object.version.clone()) };
        let mut params = DeleteParams::background().preconditions(unchanged);
        if force {
            params.grace_period_seconds = Some(0);
        }
        written(urgently(self.of_kind(object.kind).delete(&object.name, &params)).await)
    }

    /// By UID alone: the API server takes from the budget before it compares versions, and would not give it back.
    pub async fn evict(self, pod: &Object) -> Written {
        let eviction = json!({
            "apiVersion": "policy/v1",
            "kind": "Eviction",
            "metadata": {"name": pod.name},
            "deleteOptions": {"preconditions": {"uid": pod.uid}},
        });
        let pods = self.of::<Pod>();
        match urgently(pods.create_subresource::<_, Value>("eviction", &pod.name, &post(), &eviction)).await {
            // Nobody can evict such a Pod, so there is no drain to race.
            Err(kube::Error::Api(status)) if status.message.contains(UNDER_TWO_BUDGETS) => {
                self.delete(pod, false).await
            }
            other => written(other),
        }
    }

    pub async fn apply_certificate(self, certificate: DynamicObject) -> Written {
        let api = self.certificates();
        let params = PatchParams::apply(MANAGER).force();
        match urgently(api.patch(&certificate.name_any(), &params, &Patch::Apply(json!(certificate)))).await {
            Err(kube::Error::Api(status)) if status.code == NOT_FOUND => Err(WriteError::Rejected(
                "cert-manager is not installed: install it, or use `managed: {}` in place of certManager".into(),
            )),
            other => written(other),
        }
    }

    pub async fn patch_certificate_status(self, name: &str, patch: Value) -> Written {
        written(urgently(self.certificates().patch_status(name, &patching(), &Patch::Merge(patch))).await)
    }

    pub async fn delete_certificate(self, certificate: &CertManagerCertificate, keep_secret: bool) -> Written {
        let unchanged = Preconditions {
            uid: Some(certificate.uid.to_string()),
            resource_version: Some(certificate.version.clone()),
        };
        let params = if keep_secret { DeleteParams::orphan() } else { DeleteParams::background() };
        written(urgently(self.certificates().delete(&certificate.name, &params.preconditions(unchanged))).await)
    }

    pub async fn release_source_object(self, object: &SourceObject, finalizers: &[String]) -> Written {
        let patch = json!({"metadata": {"finalizers": finalizers}});
        merge(self.of_source(object), &object.reference.name, &object.reference.uid, &object.version, patch).await
    }

    /// By UID alone, since its controller may go on changing its status.
    pub async fn delete_source_object(self, object: &SourceObject) -> Written {
        let only_it = Preconditions { uid: Some(object.reference.uid.to_string()), resource_version: None };
        let params = DeleteParams::orphan().preconditions(only_it);
        written(urgently(self.of_source(object).delete(&object.reference.name, &params)).await)
    }

    fn of<K: Resource<DynamicType = ()>>(self) -> Api<DynamicObject> {
        dynamic::<K>(self.client, Some(self.namespace))
    }

    fn of_kind(self, kind: Kind) -> Api<DynamicObject> {
        match kind {
            Kind::Cluster => self.of::<EtcdCluster>(),
            Kind::Member => self.of::<EtcdMember>(),
            Kind::Pod => self.of::<Pod>(),
            Kind::Volume => self.of::<PersistentVolumeClaim>(),
            Kind::ConfigMap => self.of::<ConfigMap>(),
            Kind::Service => self.of::<Service>(),
            Kind::Budget => self.of::<PodDisruptionBudget>(),
            Kind::EndpointSlice => self.of::<EndpointSlice>(),
            Kind::NetworkPolicy => self.of::<NetworkPolicy>(),
            Kind::Secret => self.of::<Secret>(),
            Kind::Snapshot => self.of::<EtcdSnapshot>(),
            Kind::User => self.of::<EtcdUser>(),
        }
    }

    fn certificates(self) -> Api<DynamicObject> {
        let (api_version, kind) = CERT_MANAGER_CERTIFICATE;
        foreign(self.client, api_version, kind, Some(self.namespace))
    }

    fn of_source(self, object: &SourceObject) -> Api<DynamicObject> {
        foreign(self.client, &object.reference.api_version, &object.reference.kind, Some(self.namespace))
    }
}

async fn merge(api: Api<DynamicObject>, name: &str, uid: &Uid, version: &str, mut patch: Value) -> Written {
    patch["metadata"]["uid"] = uid.as_str().into();
    patch["metadata"]["resourceVersion"] = version.into();
    written(urgently(api.patch(name, &patching(), &Patch::Merge(patch))).await)
}

fn advise_on_pod(error: WriteError) -> WriteError {
    match error {
        WriteError::Rejected(refusal) => WriteError::Rejected(read::with_advice(refusal)),
        WriteError::Overtaken | WriteError::Failed(_) => error,
    }
}

fn post() -> PostParams {
    PostParams { dry_run: false, field_manager: Some(MANAGER.into()) }
}

fn patching() -> PatchParams {
    PatchParams { field_manager: Some(MANAGER.into()), ..PatchParams::default() }
}

fn erase(manifest: impl Serialize) -> Result<DynamicObject, WriteError> {
    serde_json::to_value(manifest).and_then(serde_json::from_value).map_err(failed)
}

pub fn failed(error: impl ToString) -> WriteError {
    WriteError::Failed(error.to_string())
}

fn written<T>(result: kube::Result<T>) -> Written {
    let Err(error) = result else { return Ok(()) };
    Err(match &error {
        kube::Error::Api(status) if matches!(status.code, NOT_FOUND | CONFLICT) => WriteError::Overtaken,
        kube::Error::Api(status) if REJECTED.contains(&status.code) => WriteError::Rejected(describe(&error)),
        _ => WriteError::Failed(describe(&error)),
    })
}
