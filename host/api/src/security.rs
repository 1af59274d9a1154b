//! The TLS and authentication parts of an EtcdCluster's spec.

use crate::cert_manager::{ClientIssuers, PeerIssuer};
use crate::extra_names::ExtraNames;
use k8s_openapi::api::core::v1::LocalObjectReference;
use kube::KubeSchema;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// TLS for clients and for peers. Each can be turned on, and its source changed, while the cluster runs. Default: there
/// is none.
#[derive(JsonSchema, Clone, Debug, Default, Serialize, Deserialize)]
pub struct Tls {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub client: Option<ClientTls>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub peer: Option<PeerTls>,
}

/// TLS between applications and members. Give exactly one of managed, serverSecretRef and certManager.
#[derive(KubeSchema, Clone, Debug, Default, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
#[x_kube(
    validation = Rule::new("[has(self.managed), has(self.serverSecretRef), has(self.certManager)].exists_one(it, it)")
        .message("give exactly one of managed, serverSecretRef and certManager"),
    validation = Rule::new("!has(self.operatorClientSecretRef) || has(self.serverSecretRef)")
        .message("operatorClientSecretRef goes only with serverSecretRef"),
)]
pub struct ClientTls {
    /// Has the operator issue the certificates, for mutual TLS. Applications use the Secret <cluster>-client-tls. {}
    /// turns it on.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub managed: Option<ManagedClient>,
    /// A Secret with the members' certificate, in tls.crt, tls.key and ca.crt. It must be valid for
    /// <cluster>.<namespace>.svc, or for the members' own names.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub server_secret_ref: Option<CertificateRef>,
    /// A Secret with the operator's certificate, for use with serverSecretRef. With it, every client needs one, from
    /// the server's CA unless caName gives another.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub operator_client_secret_ref: Option<CertificateRef>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cert_manager: Option<ClientIssuers>,
    /// Also takes plaintext on the same port, while applications move over. It lets anyone in without a certificate.
    /// Default: false.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub allow_plaintext: bool,
}

/// TLS among the members, which is mutual but for auto. Give exactly one of managed, secretRef, certManager and auto.
#[derive(KubeSchema, Clone, Debug, Default, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
#[x_kube(validation = Rule::new("[has(self.managed), has(self.secretRef), has(self.certManager), has(self.auto)].exists_one(it, it)")
    .message("give exactly one of managed, secretRef, certManager and auto"))]
pub struct PeerTls {
    /// Has the operator issue the certificate, from a CA that is this cluster's alone. {} turns it on.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub managed: Option<Managed>,
    /// A Secret with one certificate for all members, in tls.crt, tls.key and ca.crt. It must be valid for
    /// *.<cluster>-headless.<namespace>.svc, as a server and as a client.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub secret_ref: Option<CertificateRef>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cert_manager: Option<PeerIssuer>,
    /// Uses etcd's --peer-auto-tls, which encrypts but verifies nobody. It is for adopting a cluster that has it. {}
    /// turns it on.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub auto: Option<Auto>,
}

#[derive(JsonSchema, Clone, Debug, Serialize, Deserialize)]
pub struct Auto {}

#[derive(JsonSchema, Clone, Debug, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Managed {
    /// How long a certificate lasts, in h, m or s. It is renewed after two thirds of that, with no restart.
    /// Default: 2160h, which is 90 days.
    #[schemars(length(max = 16), extend("x-kubernetes-validations" = at_least("1m")))]
    pub lifetime: String,
    /// How long a CA lasts, in h, m or s. It is rotated after two thirds of that, which takes three rollouts.
    /// Default: 87600h, which is ten years.
    #[schemars(length(max = 16), extend("x-kubernetes-validations" = at_least("10m")))]
    pub ca_lifetime: String,
    /// How long a new CA is trusted before it signs, and the old one after, in h, m or s. At most a ninth of caLifetime
    /// is used. Default: 720h, which is 30 days.
    #[schemars(length(max = 16), extend("x-kubernetes-validations" = at_least("0s")))]
    pub ca_overlap: String,
    /// Raise this number to rotate the CA now. Default: 0.
    #[schemars(range(min = 0))]
    pub ca_generation: i32,
}

pub(crate) fn at_least(duration: &str) -> serde_json::Value {
    let message = format!("must be a duration in h, m or s of at least {duration}, such as 720h");
    // Go's own syntax. `duration` would answer anything else with a type conversion error.
    let syntax = "^[-+]?(0|(([0-9]+[.]?[0-9]*|[.][0-9]+)(ns|us|µs|μs|ms|s|m|h))+)$";
    let rule = format!("self.matches('{syntax}') && duration(self) >= duration('{duration}')");
    serde_json::json!([{"rule": rule, "message": message}])
}

impl Default for Managed {
    fn default() -> Self {
        Self { lifetime: "2160h".into(), ca_lifetime: "87600h".into(), ca_overlap: "720h".into(), ca_generation: 0 }
    }
}

#[derive(JsonSchema, Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct ManagedClient {
    #[serde(flatten)]
    pub managed: Managed,
    /// The common name in <cluster>-client-tls, which is the etcd user once auth is enabled. "" is none, which clients
    /// of etcd's HTTP gateway need. Default: client.
    #[serde(default = "client")]
    #[schemars(length(max = 64))]
    pub client_name: String,
    /// Whether every client must show a certificate. With false, <cluster>-client-tls holds only ca.crt, and it takes
    /// auth to keep anyone out. Default: true.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub client_certificates: Option<bool>,
    #[serde(flatten)]
    pub extra_names: ExtraNames,
}

fn client() -> String {
    "client".into()
}

/// A Secret with tls.crt, tls.key and ca.crt. A change to it is checked, and then picked up.
#[derive(JsonSchema, Clone, Debug, Default, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct CertificateRef {
    /// The name of a Secret in this namespace. A change to that Secret is checked, and then picked up.
    #[schemars(pattern(r"^[a-z0-9.-]{1,253}$"))]
    pub name: String,
    /// The name of another Secret to take the CA from.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(pattern(r"^[a-z0-9.-]{1,253}$"))]
    pub ca_name: Option<String>,
    /// The key of the Secret that holds the certificate. Default: tls.crt.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cert_key: Option<String>,
    /// The key of the Secret that holds the private key. Default: tls.key.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub key_key: Option<String>,
    /// The key of the Secret that holds the CA. Default: ca.crt.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub ca_key: Option<String>,
}

/// etcd's own authentication. The operator keeps root and the EtcdUsers, and touches no other user or role.
#[derive(KubeSchema, Clone, Debug, Default, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
#[x_kube(validation = Rule::new("!self.enabled || has(self.rootCredentialsSecretRef)")
    .message("enabled needs rootCredentialsSecretRef, a Secret with the key password"))]
pub struct Auth {
    /// Turns etcd's authentication on. It needs rootCredentialsSecretRef. Default: false.
    #[serde(default)]
    pub enabled: bool,
    /// The Secret in this namespace that holds root's password. Change it there to rotate it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub root_credentials_secret_ref: Option<LocalObjectReference>,
    /// The password's key in that Secret. Default: password.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub password_key: Option<String>,
    /// Signs tokens with a private key, so that they outlive a member's restart. Default: etcd's simple tokens.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub jwt: Option<Jwt>,
    /// The other namespaces that may have EtcdUsers of this cluster. Taking one off revokes its users.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    #[schemars(length(max = 100))]
    pub allowed_namespaces: Vec<AllowedNamespace>,
}

#[derive(JsonSchema, Clone, Debug, Serialize, Deserialize)]
pub struct AllowedNamespace {
    /// The namespace's name.
    #[schemars(length(max = 63), pattern(r"^[a-z0-9-]{1,63}$"))]
    pub name: String,
    /// Its users may ask only for keys that start with one of these. Default: any key.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(length(min = 1, max = 64), inner(length(min = 1, max = 1024)))]
    pub prefixes: Option<Vec<String>>,
}

#[derive(JsonSchema, Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Jwt {
    /// The name of the Secret in this namespace that holds the private key.
    pub secret_name: String,
    /// The key of that Secret which holds it.
    pub key: String,
    /// The rest of etcd's --auth-token, such as sign-method=RS256,ttl=10m.
    #[schemars(pattern(r"^[a-z-]+=[A-Za-z0-9]+(,[a-z-]+=[A-Za-z0-9]+)*$"))]
    pub options: String,
}
