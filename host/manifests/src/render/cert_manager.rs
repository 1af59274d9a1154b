//! The Certificates that the operator orders from cert-manager.

use super::metadata;
use crate::CERT_MANAGER_CERTIFICATE;
use kube::core::{DynamicObject, ObjectMeta, TypeMeta};
use quorate_core::Timestamp;
use quorate_core::model::{CertManagerCertificate, CertManagerOrder, Extras, Reference, keys};
use quorate_core::text::rfc3339;
use serde_json::{Value, json};
use std::net::IpAddr;

/// For a server-side apply, so what it leaves out is taken out, unless someone else has set it.
pub fn cert_manager_certificate(name: &str, owner: &Reference, order: &CertManagerOrder) -> DynamicObject {
    let CertManagerOrder { secret, subject, usages, issuer, extras } = order;
    let (addresses, names): (Vec<_>, Vec<_>) = subject.hosts.iter().partition(|host| host.parse::<IpAddr>().is_ok());
    let key = extras.private_key.as_ref();
    let with_nulls = json!({
        "secretName": secret,
        "commonName": subject.common_name,
        "dnsNames": if names.is_empty() { None } else { Some(names) },
        "ipAddresses": if addresses.is_empty() { None } else { Some(addresses) },
        "usages": usages,
        "issuerRef": {"name": issuer.name, "kind": issuer.kind, "group": issuer.group},
        "duration": extras.duration.map(|seconds| format!("{seconds}s")),
        "privateKey": {
            "rotationPolicy": "Always",
            "algorithm": key.map(|key| &key.algorithm),
            "size": key.and_then(|key| key.size),
        },
    });
    // Merging leaves out each field that is null.
    let mut spec = json!({});
    json_patch::merge(&mut spec, &with_nulls);
    let mut metadata = ObjectMeta {
        name: Some(name.into()),
        owner_references: Some(metadata::owner_references(Some(owner), &[])),
        ..Default::default()
    };
    if *extras != Extras::default() {
        metadata.annotations = Some([(keys::EXTRAS.into(), json!(extras).to_string())].into());
    }
    let (api_version, kind) = CERT_MANAGER_CERTIFICATE;
    let types = Some(TypeMeta { api_version: api_version.into(), kind: kind.into() });
    DynamicObject { types, metadata, data: json!({"spec": spec}) }
}

/// The patch of a Certificate's status that has it issued again, as `cmctl renew` does.
pub fn renewal_patch(certificate: &CertManagerCertificate, at: Timestamp) -> Value {
    let mut conditions = certificate.conditions.clone();
    conditions.retain(|condition| condition["type"] != "Issuing");
    conditions.push(json!({
        "type": "Issuing",
        "status": "True",
        "reason": "ManuallyTriggered",
        "message": "Its issuer has moved to another CA",
        "lastTransitionTime": rfc3339(at),
        "observedGeneration": certificate.generation,
    }));
    let metadata = json!({"uid": certificate.uid, "resourceVersion": certificate.version});
    json!({"metadata": metadata, "status": {"conditions": conditions}})
}
