//! The custom resources of `etcd.quorate.dev/v1alpha1`.
//!
//! Doc comments here become the descriptions that `kubectl explain` and the reference show, so they are written for
//! users, and give each default and unit. A field with no comment gets that of its type. The variants of an enum take
//! none, since that would change its schema.

// Printer columns that share a type look like a repeated attribute to clippy.
#![allow(clippy::duplicated_attributes)]

pub mod agent;
pub mod backup;
pub mod budget;
pub mod cert_manager;
pub mod cluster;
pub mod cluster_status;
pub mod extra_names;
pub mod location;
pub mod member;
pub mod metadata;
pub mod network;
mod plain_words;
pub mod pod_template;
pub mod policy;
mod quantity;
pub mod requests;
pub mod security;
pub mod snapshot;
pub mod user;

use k8s_openapi::apiextensions_apiserver::pkg::apis::apiextensions::v1::{
    CustomResourceDefinition, CustomResourceDefinitionVersion, JSONSchemaProps,
};
use kube::CustomResourceExt;

pub use cluster::EtcdCluster;
pub use member::EtcdMember;
pub use policy::EtcdPolicy;
pub use quantity::Quantity;
pub use snapshot::EtcdSnapshot;
pub use user::EtcdUser;

/// Deleting a CRD deletes every cluster, so uninstalling the operator must not.
const KEEP_ON_UNINSTALL: [(&str, &str); 2] =
    [("helm.sh/resource-policy", "keep"), ("argocd.argoproj.io/sync-options", "Delete=false,Prune=false")];

pub fn crds() -> Vec<CustomResourceDefinition> {
    let mut crds = vec![EtcdCluster::crd(), EtcdMember::crd(), EtcdPolicy::crd(), EtcdSnapshot::crd(), EtcdUser::crd()];
    for crd in &mut crds {
        crd.metadata.annotations = Some(KEEP_ON_UNINSTALL.map(|(key, value)| (key.into(), value.into())).into());
        for spec in crd.spec.versions.iter_mut().filter_map(schema_of_spec) {
            plain_words::reword(spec, "spec");
        }
    }
    crds
}

fn schema_of_spec(version: &mut CustomResourceDefinitionVersion) -> Option<&mut JSONSchemaProps> {
    version.schema.as_mut()?.open_api_v3_schema.as_mut()?.properties.as_mut()?.get_mut("spec")
}
