//! What to tell a user whose source does not let the operator in as root.

use quorate_api::cluster::EtcdClusterSpec;
use quorate_api::security::CertificateRef;
use serde_json::{Value, json};

const WITH_PASSWORD: &str = "{auth: {enabled: true, rootCredentialsSecretRef: {name: SECRET}, passwordKey: KEY}}";

/// How a login failed, in etcd's words or those of the check of a certificate.
pub enum LoginFailure {
    /// etcd took neither the operator's certificate nor its password.
    Refused(String),
    /// The certificate cannot be used at all, or is that of another user. No password makes up for that.
    WrongCertificate(String),
}

/// Where charts keep root's certificate. They are tried only to name one, and never used unasked.
pub fn usual_root_secrets(source: &str) -> [String; 2] {
    [format!("{source}-root-client-certs"), format!("{source}-client-certs")]
}

/// The change to a spec that gives the operator the certificate in this Secret.
pub fn with_operator_certificate(secret: &str) -> Value {
    json!({"tls": {"client": {"operatorClientSecretRef": {"name": secret}}}})
}

pub(super) fn operator_certificate(spec: &EtcdClusterSpec) -> Option<&CertificateRef> {
    spec.tls.as_ref()?.client.as_ref()?.operator_client_secret_ref.as_ref()
}

/// Whether the operator would show the members their own certificate.
pub(super) fn borrows_server_certificate(spec: &EtcdClusterSpec) -> bool {
    let server = spec.tls.as_ref().and_then(|tls| tls.client.as_ref()?.server_secret_ref.as_ref());
    let pair = operator_certificate(spec).zip(server);
    pair.is_some_and(|(operator, server)| operator.name == server.name && operator.cert_key == server.cert_key)
}

impl LoginFailure {
    /// `spec` is what was tried. `working_secret` holds a certificate with which a login has succeeded.
    pub fn explain(&self, spec: &EtcdClusterSpec, working_secret: Option<&str>) -> String {
        let (Self::Refused(why) | Self::WrongCertificate(why)) = self;
        let with_certificate = |secret| format!("{{tls: {{client: {{operatorClientSecretRef: {{name: {secret}}}}}}}}}");
        let any_certificate =
            format!("for a client certificate whose common name is root, {}", with_certificate("SECRET"));
        let fields = match (working_secret, self) {
            (Some(secret), _) => with_certificate(secret),
            (None, Self::WrongCertificate(_)) => any_certificate,
            (None, Self::Refused(_)) if operator_certificate(spec).is_some() => {
                format!("{any_certificate}, or for root's password, {WITH_PASSWORD}")
            }
            (None, Self::Refused(_)) => format!("for root's password, {WITH_PASSWORD}"),
        };
        let found = working_secret.map(|secret| format!(" The certificate in the Secret {secret} does log in."));
        format!(
            "the operator cannot log in to etcd as root with {} ({why}).{} Add this to the spec, in a file that you \
             give to `quorate adopt` as --spec FILE: {fields}",
            what_was_tried(spec),
            found.unwrap_or_default(),
        )
    }
}

fn what_was_tried(spec: &EtcdClusterSpec) -> String {
    let mut tried = Vec::new();
    if borrows_server_certificate(spec) {
        tried.push("the server's own certificate".to_owned());
    } else if let Some(certificate) = operator_certificate(spec) {
        tried.push(format!("the certificate in the Secret {}", certificate.name));
    }
    match &spec.auth.root_credentials_secret_ref {
        Some(secret) if spec.auth.enabled => tried.push(format!("the password in the Secret {}", secret.name)),
        Some(_) | None => tried.push("no password".into()),
    }
    tried.join(" and ")
}
