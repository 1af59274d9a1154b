//! What a spec asks of cert-manager, and what its Certificates say.

use super::credentials::{canonical_host, seconds};
use kube::ResourceExt;
use kube::core::DynamicObject;
use quorate_api::cert_manager::{IssuerRef, KeyAlgorithm, Request};
use quorate_core::Timestamp;
use quorate_core::model::{
    CertManagerCertificate, CertManagerOrder, CertManagerSource, CertificateSource, Issuance, Issuer, PrivateKey,
    Subject, keys,
};
use quorate_core::text::printable;
use serde::Deserialize;
use serde_json::Value;

/// The group of cert-manager's own issuers, which some of its versions fill in.
const OWN_GROUP: &str = "cert-manager.io";
const LONGEST_MESSAGE: usize = 400;

pub(super) fn from_issuer(issuer: &IssuerRef, request: &Request) -> CertificateSource {
    let private_key = request.private_key.as_ref().map(|key| {
        let algorithm = match key.algorithm {
            KeyAlgorithm::Rsa => "RSA",
            KeyAlgorithm::Ecdsa => "ECDSA",
            KeyAlgorithm::Ed25519 => "Ed25519",
        };
        PrivateKey { algorithm: algorithm.into(), size: key.size }
    });
    CertificateSource::CertManager(CertManagerSource {
        issuer: self::issuer(&issuer.name, &issuer.kind, issuer.group.as_deref().unwrap_or_default()),
        ca_secret: issuer.ca_name.clone(),
        ca_key: issuer.ca_key.clone(),
        duration: request.duration.as_deref().and_then(|text| seconds(text).ok()),
        private_key,
    })
}

fn issuer(name: &str, kind: &str, group: &str) -> Issuer {
    let kind = if kind.is_empty() { "Issuer" } else { kind };
    let is_external = !group.is_empty() && group != OWN_GROUP;
    Issuer { name: name.into(), kind: kind.into(), group: if is_external { Some(group.into()) } else { None } }
}

/// `request` is the CertificateRequest that [`request_underway`] names, if that could be read.
pub fn cert_manager_certificate(
    certificate: &DynamicObject,
    request: Option<&DynamicObject>,
) -> CertManagerCertificate {
    let metadata = &certificate.metadata;
    CertManagerCertificate {
        name: certificate.name_any(),
        uid: certificate.uid().unwrap_or_default().into(),
        version: certificate.resource_version().unwrap_or_default(),
        generation: metadata.generation.unwrap_or(0),
        created: super::created(metadata),
        deleting: metadata.deletion_timestamp.is_some(),
        controller: super::controller(metadata).map(|owner| owner.uid.as_str().into()),
        order: order(certificate),
        has_rotation_policy: certificate.data["spec"]["privateKey"]["rotationPolicy"].is_string(),
        has_other_formats: ["keystores", "additionalOutputFormats"]
            .iter()
            .any(|field| !certificate.data["spec"][field].is_null()),
        issuance: issuance(certificate, request),
        conditions: conditions(certificate).to_vec(),
    }
}

/// The name of the CertificateRequest that is being served. Only that says why it takes long.
pub fn request_underway(certificate: &DynamicObject) -> Option<String> {
    if !holds(certificate, "Issuing") {
        return None;
    }
    let revision = certificate.data["status"]["revision"].as_u64().unwrap_or(0);
    Some(format!("{}-{}", certificate.name_any(), revision.saturating_add(1)))
}

fn order(certificate: &DynamicObject) -> CertManagerOrder {
    let spec = &certificate.data["spec"];
    let texts = |field: &str| Vec::<String>::deserialize(&spec[field]).unwrap_or_default();
    let hosts = texts("dnsNames").into_iter().chain(texts("ipAddresses")).map(|host| canonical_host(&host)).collect();
    let extras = certificate.annotations().get(keys::EXTRAS).and_then(|json| serde_json::from_str(json).ok());
    let reference = &spec["issuerRef"];
    CertManagerOrder {
        secret: text(&spec["secretName"]).into(),
        subject: Subject { common_name: text(&spec["commonName"]).into(), hosts },
        usages: texts("usages").into_iter().collect(),
        issuer: issuer(text(&reference["name"]), text(&reference["kind"]), text(&reference["group"])),
        extras: extras.unwrap_or_default(),
    }
}

fn issuance(certificate: &DynamicObject, request: Option<&DynamicObject>) -> Issuance {
    let is_current = |condition: &Value| {
        condition["observedGeneration"].as_i64().is_none_or(|seen| Some(seen) >= certificate.metadata.generation)
    };
    let Some(ready) = condition(certificate, "Ready") else { return Issuance::Unseen };
    if !is_current(ready) {
        return Issuance::Outdated;
    }
    let is_ready = ready["status"] == "True";
    match condition(certificate, "Issuing") {
        Some(issuing) if issuing["status"] == "True" => {
            let why = request.and_then(delay).unwrap_or_else(|| message(issuing));
            Issuance::Underway { since: since(issuing), is_renewal: is_ready, why }
        }
        // A failure stays in the status when the spec is put back to one that needs no new certificate.
        Some(issuing) if is_current(issuing) => Issuance::Failed(message(issuing)),
        Some(_) | None if is_ready => Issuance::Ready,
        Some(_) | None => Issuance::Idle { since: since(ready), why: message(ready) },
    }
}

/// What a CertificateRequest is waiting for.
fn delay(request: &DynamicObject) -> Option<String> {
    let name = request.name_any();
    if holds(request, "Denied") {
        return condition(request, "Denied").map(message);
    }
    if !holds(request, "Approved") {
        return Some(format!("nothing has approved the CertificateRequest {name}"));
    }
    match condition(request, "Ready") {
        None => Some(format!("no issuer has answered the CertificateRequest {name}")),
        Some(ready) if ready["status"] == "True" => None,
        Some(ready) => Some(message(ready)),
    }
}

fn conditions(object: &DynamicObject) -> &[Value] {
    object.data["status"]["conditions"].as_array().map_or(&[], Vec::as_slice)
}

fn condition<'a>(object: &'a DynamicObject, kind: &str) -> Option<&'a Value> {
    conditions(object).iter().find(|condition| condition["type"] == kind)
}

fn holds(object: &DynamicObject, kind: &str) -> bool {
    condition(object, kind).is_some_and(|condition| condition["status"] == "True")
}

fn message(condition: &Value) -> String {
    printable(text(&condition["message"]).trim_end_matches('.'), LONGEST_MESSAGE)
}

fn since(condition: &Value) -> Timestamp {
    Deserialize::deserialize(&condition["lastTransitionTime"]).as_ref().map_or(0, super::object::timestamp)
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}
