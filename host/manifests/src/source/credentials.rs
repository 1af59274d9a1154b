//! The `tls` and `auth` of a source's spec.

use super::files::SecretKey;
use super::process::Process;
use crate::read::security_asked_for;
use anyhow::{Context, Result, anyhow, ensure};
use kube::ResourceExt;
use kube::core::DynamicObject;
use quorate_api::cluster::EtcdClusterSpec;
use quorate_api::security::{Auto, CertificateRef, ClientTls, Jwt, PeerTls, Tls};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

/// Each reference to a Secret in a spec, and the fields that say which of its keys to read.
const KEY_FIELDS: [(&str, &[&str]); 4] = [
    ("/tls/peer/secretRef", &["/tls/peer/secretRef/certKey", "/tls/peer/secretRef/keyKey"]),
    ("/tls/client/serverSecretRef", &["/tls/client/serverSecretRef/certKey", "/tls/client/serverSecretRef/keyKey"]),
    (
        "/tls/client/operatorClientSecretRef",
        &["/tls/client/operatorClientSecretRef/certKey", "/tls/client/operatorClientSecretRef/keyKey"],
    ),
    ("/auth/rootCredentialsSecretRef", &["/auth/passwordKey"]),
];

/// `given` is the user's `tls`.
pub fn tls(source: &DynamicObject, process: &Process, given: &Value) -> Result<Option<Tls>> {
    ensure!(process.setting("auto-tls") != Some("true"), "it uses --auto-tls for clients, which nobody can verify");
    let peer = peer_tls(process, &given["peer"]["secretRef"])?;
    let client = client_tls(source, process, &given["client"]["serverSecretRef"])?;
    if peer.is_none() && client.is_none() {
        return Ok(None);
    }
    Ok(Some(Tls { client, peer }))
}

fn peer_tls(process: &Process, given: &Value) -> Result<Option<PeerTls>> {
    if !listens_with_tls(process, "listen-peer-urls") {
        return Ok(None);
    }
    let certificate = or_given(certificate(process, "peer-"), given, "{tls: {peer: {secretRef: {name: SECRET}}}}")?;
    Ok(Some(match certificate {
        Some(secret) => PeerTls { secret_ref: Some(secret), ..PeerTls::default() },
        None => PeerTls { auto: Some(Auto {}), ..PeerTls::default() },
    }))
}

fn client_tls(source: &DynamicObject, process: &Process, given: &Value) -> Result<Option<ClientTls>> {
    if !listens_with_tls(process, "listen-client-urls") {
        return Ok(None);
    }
    let server = or_given(certificate(process, ""), given, "{tls: {client: {serverSecretRef: {name: SECRET}}}}")?;
    let Some(mut server) = server else { return Ok(None) };
    let mut tls = ClientTls::default();
    if process.setting("trusted-ca-file").is_some() {
        tls.operator_client_secret_ref = Some(operator_certificate(source, &server));
    }
    if let Some(ca) = legacy_secret(source, "serverTrustedCASecret").or(legacy_secret(source, "serverSecret")) {
        server.ca_name = Some(ca);
    }
    tls.server_secret_ref = Some(server);
    Ok(Some(tls))
}

/// What could not be traced to a Secret is the user's to name, with `fields` of the spec.
fn or_given<T: DeserializeOwned>(traced: Result<Option<T>>, given: &Value, fields: &str) -> Result<Option<T>> {
    match traced {
        Ok(found) => Ok(found),
        Err(_) if given.is_object() => Ok(Some(serde_path_to_error::deserialize(given)?)),
        Err(why) => Err(anyhow!(
            "{why}. Put what all members are to use into one Secret, and name that in a file that you give to \
             `quorate adopt` as --spec FILE: {fields}"
        )),
    }
}

fn listens_with_tls(process: &Process, setting: &str) -> bool {
    process.setting(setting).is_some_and(|urls| urls.contains("https://"))
}

/// A reference to the Secret behind the flags that start with `prefix`, if they are set.
fn certificate(process: &Process, prefix: &str) -> Result<Option<CertificateRef>> {
    let certificate = process.secret_behind(&format!("{prefix}cert-file"))?;
    let private_key = process.secret_behind(&format!("{prefix}key-file"))?;
    let Some((certificate, private_key)) = certificate.zip(private_key) else { return Ok(None) };
    ensure!(
        certificate.secret == private_key.secret,
        "its certificate is in the Secret {}, and its key in {}",
        certificate.secret,
        private_key.secret
    );
    let mut reference = CertificateRef {
        name: certificate.secret,
        cert_key: unless_usual(certificate.key, "tls.crt"),
        key_key: unless_usual(private_key.key, "tls.key"),
        ..CertificateRef::default()
    };
    if let Some(ca) = process.secret_behind(&format!("{prefix}trusted-ca-file"))? {
        reference.ca_name = unless_usual(ca.secret, &reference.name);
        reference.ca_key = unless_usual(ca.key, "ca.crt");
    }
    Ok(Some(reference))
}

fn unless_usual(value: String, usual: &str) -> Option<String> {
    if value == usual { None } else { Some(value) }
}

/// The certificate to show to members, with the CA that they check clients against.
fn operator_certificate(source: &DynamicObject, server: &CertificateRef) -> CertificateRef {
    let ca_name = Some(server.ca_name.clone().unwrap_or_else(|| server.name.clone()));
    match predecessors_secret(source) {
        Some(name) => CertificateRef { name, ca_name, ca_key: server.ca_key.clone(), cert_key: None, key_key: None },
        // With no operator before it, the server's own certificate is the one most likely to do for a client.
        // The plan says so.
        None => CertificateRef { ca_name, ..server.clone() },
    }
}

/// The Secret with the client certificate of the operator that made the source.
fn predecessors_secret(source: &DynamicObject) -> Option<String> {
    if let Some(name) = legacy_secret(source, "clientSecret") {
        return Some(name);
    }
    let cozystack = &source.data["spec"]["tls"]["client"];
    if let Some(name) = cozystack["operatorClientSecretRef"]["name"].as_str() {
        return Some(name.into());
    }
    if cozystack["certManager"].is_object() {
        return Some(format!("{}-operator-client-tls", source.name_any()));
    }
    None
}

fn legacy_secret(source: &DynamicObject, field: &str) -> Option<String> {
    let name = source.data["spec"]["security"]["tls"][field].as_str()?;
    if name.is_empty() { None } else { Some(name.into()) }
}

/// The legacy operator's root has no password, and goes by its certificate. That needs nothing in the spec.
pub fn auth(source: &DynamicObject, process: &Process, given: &Value) -> Result<Value> {
    // If no Secret has the password and etcd wants it, the failed login says what to do.
    let password_file = process.secret_behind("root-password-file").unwrap_or(None);
    let mut auth = match password_variable(process).or(password_file) {
        Some(SecretKey { secret, key }) => {
            json!({"enabled": true, "rootCredentialsSecretRef": {"name": secret}, "passwordKey": key})
        }
        None => source.data["spec"]["auth"].clone(),
    };
    let fields = "{auth: {jwt: {secretName: SECRET, key: KEY, options: sign-method=METHOD}}}";
    if let Some(jwt) = or_given(jwt(process), &given["jwt"], fields)? {
        json_patch::merge(&mut auth, &json!({"jwt": jwt}));
    }
    Ok(auth)
}

fn password_variable(process: &Process) -> Option<SecretKey> {
    let variable = process.container.env.iter().flatten().find(|variable| variable.name == "ETCD_ROOT_PASSWORD")?;
    let reference = variable.value_from.as_ref()?.secret_key_ref.as_ref()?;
    Some(SecretKey { secret: reference.name.clone(), key: reference.key.clone() })
}

fn jwt(process: &Process) -> Result<Option<Jwt>> {
    let Some(options) = process.setting("auth-token").and_then(|token| token.strip_prefix("jwt,")) else {
        return Ok(None);
    };
    let path = options.split(',').find_map(|option| option.strip_prefix("priv-key="));
    let SecretKey { secret, key } = process.secret_at(path.context("its JWT settings have no priv-key")?)?;
    let other_options: Vec<&str> = options.split(',').filter(|option| !option.contains("-key=")).collect();
    Ok(Some(Jwt { secret_name: secret, key, options: other_options.join(",") }))
}

/// Applies the `tls` and `auth` of `changes`. A user may name other Secrets than were found, but not change how the
/// members listen.
pub fn with_credentials(described: &mut Value, changes: &Value) -> Result<EtcdClusterSpec> {
    let running = security_asked_for(&EtcdClusterSpec::deserialize(&*described)?);
    forget_keys_of_other_secrets(described, changes);
    for field in ["tls", "auth"] {
        if let Some(change) = changes.get(field) {
            json_patch::merge(described, &json!({field: change}));
        }
    }
    let spec: EtcdClusterSpec = serde_path_to_error::deserialize(&*described)?;
    ensure!(
        security_asked_for(&spec) == running,
        "spec.tls and spec.auth.jwt must first be as the source runs: change them afterwards"
    );
    Ok(spec)
}

/// The keys that were found in one Secret say nothing about another that the user names in its place.
fn forget_keys_of_other_secrets(described: &mut Value, changes: &Value) {
    for (reference, key_fields) in KEY_FIELDS {
        let name = format!("{reference}/name");
        let names_another = changes.pointer(&name).is_some_and(|named| described.pointer(&name) != Some(named));
        if !names_another {
            continue;
        }
        for (parent, field) in key_fields.iter().filter_map(|pointer| pointer.rsplit_once('/')) {
            if let Some(Value::Object(fields)) = described.pointer_mut(parent) {
                fields.remove(field);
            }
        }
    }
}
