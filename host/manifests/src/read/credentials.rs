//! What a spec asks of TLS and authentication, and what the objects behind those hold.

use super::cert_manager::from_issuer;
use k8s_openapi::api::core::v1::Secret;
use quorate_api::cluster::EtcdClusterSpec;
use quorate_api::security::{Auth, CertificateRef, ClientTls, Managed, PeerTls};
use quorate_core::Pairs;
use quorate_core::model::{
    CertificateKeys, CertificateSource, CredentialsSpec, PeerMode, SecretKey, Security, Side, Terms,
};
use std::collections::BTreeSet;
use std::net::IpAddr;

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
        token_key_changes: None,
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
    CredentialsSpec {
        certificates,
        extra_hosts: client.map(extra_hosts).unwrap_or_default(),
        password: password(&spec.auth),
        token_key: spec.auth.jwt.clone().map(|jwt| SecretKey { secret: jwt.secret_name, key: jwt.key }),
    }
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
    let issuer = peer.cert_manager.as_ref()?;
    Some(from_issuer(&issuer.issuer_ref, &issuer.request))
}

fn server_source(client: &ClientTls) -> Option<CertificateSource> {
    if let Some(managed) = &client.managed {
        return Some(from_managed(&managed.managed, &managed.client_name));
    }
    if let Some(secret) = &client.server_secret_ref {
        return Some(from_secret(secret, secret));
    }
    let issuers = client.cert_manager.as_ref()?;
    Some(from_issuer(&issuers.server_issuer_ref, &issuers.request))
}

fn client_source(client: &ClientTls) -> Option<CertificateSource> {
    if let Some(managed) = &client.managed {
        let is_mutual = managed.client_certificates.unwrap_or(true);
        return if is_mutual { Some(from_managed(&managed.managed, &managed.client_name)) } else { None };
    }
    if let Some(operator) = &client.operator_client_secret_ref {
        // Clients are trusted from the server's CA, unless another is named.
        let ca = match &client.server_secret_ref {
            Some(server) if operator.ca_name.is_none() => server,
            Some(_) | None => operator,
        };
        return Some(from_secret(operator, ca));
    }
    let issuers = client.cert_manager.as_ref()?;
    Some(from_issuer(issuers.operator_client_issuer_ref.as_ref()?, &issuers.request))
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

fn extra_hosts(client: &ClientTls) -> BTreeSet<String> {
    let managed = client.managed.iter().map(|managed| &managed.extra_names);
    let all = managed.chain(client.cert_manager.iter().map(|issuers| &issuers.extra_names));
    all.flat_map(|extra| extra.dns_names.iter().chain(&extra.ip_addresses)).map(|host| canonical_host(host)).collect()
}

/// One spelling for each name and address. Go writes an IPv4 address that is mapped into IPv6 as the plain one.
pub(super) fn canonical_host(host: &str) -> String {
    match host.parse::<IpAddr>() {
        Ok(address) => address.to_canonical().to_string(),
        Err(_) => host.to_ascii_lowercase(),
    }
}

/// Its values that are text.
pub fn secret_data(secret: &Secret) -> Pairs {
    let data = secret.data.iter().flatten();
    data.filter_map(|(key, bytes)| Some((key.clone(), String::from_utf8(bytes.0.clone()).ok()?))).collect()
}
