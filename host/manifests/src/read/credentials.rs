//! What a spec asks of TLS and authentication, and what the objects behind those hold.

use k8s_openapi::api::core::v1::Secret;
use kube::core::DynamicObject;
use quorate_api::cert_manager::IssuerRef;
use quorate_api::cluster::EtcdClusterSpec;
use quorate_api::security::{Auth, CertificateRef, ClientTls, Managed, PeerTls};
use quorate_core::Pairs;
use quorate_core::model::{
    CertManagerCertificate, CertificateKeys, CertificateSource, CredentialsSpec, Issuer, PeerMode, SecretKey, Security,
    Side, Subject, Terms,
};
use serde::Deserialize;
use serde_json::Value;

/// A hundred years, in seconds.
const LONGEST_DURATION: i64 = 100 * 365 * 86_400;
/// A rotation begins with a third of the CA's life left, and has to fit two overlaps and its rollouts into that.
const OVERLAPS_PER_CA_LIFETIME: u64 = 9;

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
        // If the operator has a certificate, every client needs one.
        client_certificates: client.and_then(client_source).is_some(),
        also_plaintext: client.is_some_and(|client| client.allow_plaintext),
        stage: String::new(),
        jwt: spec.auth.jwt.clone().map(|jwt| (jwt.secret_name, jwt.key, jwt.options)),
    }
}

pub fn credentials(spec: &EtcdClusterSpec) -> CredentialsSpec {
    let peer = spec.tls.as_ref().and_then(|tls| tls.peer.as_ref());
    let client = spec.tls.as_ref().and_then(|tls| tls.client.as_ref());
    let sources = [
        (Side::Peer, peer.and_then(peer_source)),
        (Side::Server, client.and_then(server_source)),
        (Side::Client, client.and_then(client_source)),
    ];
    let certificates = sources.into_iter().filter_map(|(side, source)| Some((side, source?))).collect();
    CredentialsSpec { certificates, password: password(&spec.auth) }
}

fn password(auth: &Auth) -> Option<SecretKey> {
    if !auth.enabled {
        return None;
    }
    let secret = auth.root_credentials_secret_ref.as_ref()?;
    Some(secret_key(&secret.name, &auth.password_key, "password"))
}

fn peer_source(peer: &PeerTls) -> Option<CertificateSource> {
    if let Some(managed) = &peer.managed {
        return Some(from_managed(managed, ""));
    }
    if let Some(secret) = &peer.secret_ref {
        return Some(from_secret(secret, secret));
    }
    Some(from_issuer(&peer.cert_manager.as_ref()?.issuer_ref))
}

fn server_source(client: &ClientTls) -> Option<CertificateSource> {
    if let Some(managed) = &client.managed {
        return Some(from_managed(&managed.managed, &managed.client_name));
    }
    if let Some(secret) = &client.server_secret_ref {
        return Some(from_secret(secret, secret));
    }
    Some(from_issuer(&client.cert_manager.as_ref()?.server_issuer_ref))
}

fn client_source(client: &ClientTls) -> Option<CertificateSource> {
    if let Some(managed) = &client.managed {
        return Some(from_managed(&managed.managed, &managed.client_name));
    }
    if let Some(operator) = &client.operator_client_secret_ref {
        // Clients are trusted from the server's CA, unless another is named.
        let ca = match &client.server_secret_ref {
            Some(server) if operator.ca_name.is_none() => server,
            _ => operator,
        };
        return Some(from_secret(operator, ca));
    }
    Some(from_issuer(client.cert_manager.as_ref()?.operator_client_issuer_ref.as_ref()?))
}

fn from_managed(managed: &Managed, application: &str) -> CertificateSource {
    CertificateSource::Managed { terms: terms(managed), application: application.into() }
}

fn terms(managed: &Managed) -> Result<Terms, String> {
    let ca_lifetime = seconds(&managed.ca_lifetime)?;
    let overlap = seconds(&managed.ca_overlap)?.min(ca_lifetime / OVERLAPS_PER_CA_LIFETIME);
    Ok(Terms { lifetime: seconds(&managed.lifetime)?, ca_lifetime, overlap, generation: managed.ca_generation })
}

pub(super) fn seconds(text: &str) -> Result<u64, String> {
    match text.parse::<jiff::SignedDuration>() {
        Ok(duration) => Ok(duration.as_secs().clamp(0, LONGEST_DURATION).unsigned_abs()),
        Err(_) => Err(format!("`{text}` is not a duration such as 2160h")),
    }
}

fn from_secret(leaf: &CertificateRef, ca: &CertificateRef) -> CertificateSource {
    CertificateSource::Secret(CertificateKeys {
        certificate: secret_key(&leaf.name, &leaf.cert_key, "tls.crt"),
        key: secret_key(&leaf.name, &leaf.key_key, "tls.key"),
        ca: secret_key(ca.ca_name.as_ref().unwrap_or(&ca.name), &ca.ca_key, "ca.crt"),
    })
}

fn secret_key(secret: &str, key: &Option<String>, default: &str) -> SecretKey {
    SecretKey { secret: secret.into(), key: key.as_deref().unwrap_or(default).into() }
}

fn from_issuer(issuer: &IssuerRef) -> CertificateSource {
    CertificateSource::CertManager(Issuer { name: issuer.name.clone(), kind: issuer.kind.clone() })
}

/// Its values that are text.
pub fn secret_data(secret: &Secret) -> Pairs {
    let data = secret.data.iter().flatten();
    data.filter_map(|(key, bytes)| Some((key.clone(), String::from_utf8(bytes.0.clone()).ok()?))).collect()
}

pub fn cert_manager_certificate(certificate: &DynamicObject) -> CertManagerCertificate {
    let spec = &certificate.data["spec"];
    let text = |value: &Value| value.as_str().unwrap_or_default().to_owned();
    let texts = |value: &Value| Deserialize::deserialize(value).unwrap_or_default();
    CertManagerCertificate {
        controller: super::controller(&certificate.metadata).map(|owner| owner.uid.as_str().into()),
        secret: text(&spec["secretName"]),
        subject: Subject { common_name: text(&spec["commonName"]), hosts: texts(&spec["dnsNames"]) },
        usages: texts(&spec["usages"]),
        issuer: Issuer { name: text(&spec["issuerRef"]["name"]), kind: text(&spec["issuerRef"]["kind"]) },
    }
}
