//! How a spec asks members to use TLS, and how the member in a Pod does.

use crate::{PeerMode, Security};
use k8s_openapi::api::core::v1::Pod;
use kube::ResourceExt;
use quorate_api::cluster::EtcdClusterSpec;
use quorate_api::keys;
use quorate_api::security::ClientTls;
use quorate_core::ledger::Ledger;

/// With no stage yet.
pub fn security_asked_for(spec: &EtcdClusterSpec) -> Security {
    let client = spec.tls.as_ref().and_then(|tls| tls.client.as_ref());
    let peer = match spec.tls.as_ref().and_then(|tls| tls.peer.as_ref()) {
        None => PeerMode::Plain,
        Some(peer) if peer.auto.is_some() => PeerMode::Auto,
        Some(_) => PeerMode::Mutual,
    };
    Security {
        peer,
        client_tls: client.is_some(),
        client_certificates: client.is_some_and(operator_has_certificate),
        also_plaintext: client.is_some_and(|client| client.allow_plaintext),
        stage: String::new(),
        jwt: spec.auth.jwt.clone().map(|jwt| (jwt.secret_name, jwt.key, jwt.options)),
    }
}

/// If it has one, every client needs one.
fn operator_has_certificate(client: &ClientTls) -> bool {
    let by_cert_manager =
        client.cert_manager.as_ref().is_some_and(|issuers| issuers.operator_client_issuer_ref.is_some());
    client.managed.is_some() || client.operator_client_secret_ref.is_some() || by_cert_manager
}

/// None for a Pod that is no member's. The Pod's own annotation stands in for a template that is lost.
pub fn security_of_pod(pod: &Pod, ledger: Option<&Ledger>) -> Option<Security> {
    let template_hash = pod.annotations().get(keys::REVISION)?;
    if let Some(template) = ledger.and_then(|ledger| ledger.templates.get(template_hash)) {
        return Some(Security::of(template));
    }
    let recorded = pod.annotations().get(keys::SECURITY).and_then(|json| serde_json::from_str(json).ok());
    Some(recorded.unwrap_or_default())
}
