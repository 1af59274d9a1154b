//! The cluster's own Secrets, and the Certificates that it orders from cert-manager.

use super::metadata;
use crate::CERT_MANAGER_CERTIFICATE;
use k8s_openapi::ByteString;
use k8s_openapi::api::core::v1::Secret;
use kube::core::{DynamicObject, ObjectMeta, TypeMeta};
use quorate_core::Pairs;
use quorate_core::model::{Issuer, Reference, SecretTarget, Subject};
use serde_json::json;
use std::collections::BTreeSet;

/// One that exists is given the UID and version that were observed, so that it replaces no other.
pub fn secret(target: &SecretTarget, data: Pairs) -> Secret {
    let mut metadata = metadata::named(&target.name, &target.metadata);
    if let Some(existing) = &target.existing {
        metadata.uid = Some(existing.uid.to_string());
        metadata.resource_version = Some(existing.version.clone());
    }
    let data = data.into_iter().map(|(key, value)| (key, ByteString(value.into_bytes()))).collect();
    Secret { metadata, data: Some(data), ..Default::default() }
}

/// cert-manager issues it into the Secret of the same name.
pub fn cert_manager_certificate(
    name: &str,
    owner: &Reference,
    subject: &Subject,
    usages: &BTreeSet<String>,
    issuer: &Issuer,
) -> DynamicObject {
    let (api_version, kind) = CERT_MANAGER_CERTIFICATE;
    let mut spec = json!({
        "secretName": name,
        "commonName": subject.common_name,
        "usages": usages,
        "issuerRef": {"name": issuer.name, "kind": issuer.kind},
    });
    if !subject.hosts.is_empty() {
        spec["dnsNames"] = json!(subject.hosts);
    }
    let owner_references = Some(metadata::owner_references(Some(owner), &[]));
    DynamicObject {
        types: Some(TypeMeta { api_version: api_version.into(), kind: kind.into() }),
        metadata: ObjectMeta { name: Some(name.into()), owner_references, ..Default::default() },
        data: json!({"spec": spec}),
    }
}
