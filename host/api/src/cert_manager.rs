//! The part of an EtcdCluster's spec that has cert-manager issue its certificates.

use crate::extra_names::ExtraNames;
use crate::security::at_least;
use kube::KubeSchema;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// Has cert-manager issue the certificates.
#[derive(JsonSchema, Clone, Debug, Default, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct ClientIssuers {
    /// The issuer of the members' server certificate.
    pub server_issuer_ref: IssuerRef,
    /// The issuer of the operator's certificate and of <cluster>-client-tls. With it, every client needs a certificate.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub operator_client_issuer_ref: Option<IssuerRef>,
    #[serde(flatten)]
    pub request: Request,
    #[serde(flatten)]
    pub extra_names: ExtraNames,
}

/// Has cert-manager issue the certificate.
#[derive(JsonSchema, Clone, Debug, Default, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct PeerIssuer {
    /// The issuer of the certificate that the members show each other.
    pub issuer_ref: IssuerRef,
    #[serde(flatten)]
    pub request: Request,
}

#[derive(KubeSchema, Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
#[x_kube(validation = Rule::new("self.kind in ['Issuer', 'ClusterIssuer'] || has(self.group) && self.group != 'cert-manager.io'")
    .message("kind must be Issuer or ClusterIssuer, unless group names an external issuer, such as awspca.cert-manager.io"))]
pub struct IssuerRef {
    /// The issuer's name. An Issuer must be in this namespace.
    #[schemars(length(min = 1))]
    pub name: String,
    /// Issuer, ClusterIssuer, or with group, the kind of an external issuer. Default: Issuer.
    #[serde(default = "issuer")]
    #[schemars(length(min = 1, max = 63))]
    pub kind: String,
    /// The API group of an external issuer. Default: cert-manager.io.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(length(min = 1, max = 253))]
    pub group: Option<String>,
    /// A Secret to take the issuer's CA from, if it fills in no ca.crt.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(length(max = 253))]
    #[x_kube(validation = Rule::new("self.matches('^[a-z0-9.-]+$')").message("must be the name of a Secret in this namespace"))]
    pub ca_name: Option<String>,
    /// The key of the Secret that holds the CA. Default: ca.crt.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub ca_key: Option<String>,
}

fn issuer() -> String {
    "Issuer".into()
}

impl Default for IssuerRef {
    fn default() -> Self {
        Self { name: String::new(), kind: issuer(), group: None, ca_name: None, ca_key: None }
    }
}

// What an issuer's policy may insist on. The fields are those of cert-manager's Certificate.
#[derive(JsonSchema, Clone, Debug, Default, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Request {
    /// How long a certificate should last, in h, m or s, and at least 1h. Default: cert-manager's, which is 2160h.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(length(max = 16), extend("x-kubernetes-validations" = at_least("1h")))]
    pub duration: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub private_key: Option<PrivateKey>,
}

/// The kind of key to ask for. Default: cert-manager's, which is RSA with 2048 bits.
#[derive(KubeSchema, Clone, Debug, Serialize, Deserialize)]
#[x_kube(validation = Rule::new("!has(self.size) || self.algorithm == 'RSA' && self.size in [2048, 3072, 4096] || \
    self.algorithm == 'ECDSA' && self.size in [256, 384]")
    .message("size must be 2048, 3072 or 4096 for RSA, 256 or 384 for ECDSA, and left out for Ed25519"))]
pub struct PrivateKey {
    /// The key's algorithm.
    pub algorithm: KeyAlgorithm,
    /// The key's size in bits: 2048, 3072 or 4096 for RSA, and 256 or 384 for ECDSA. Ed25519 has none. Default: the
    /// smallest.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub size: Option<i32>,
}

#[derive(JsonSchema, Clone, Copy, Debug, Serialize, Deserialize)]
pub enum KeyAlgorithm {
    #[serde(rename = "RSA")]
    Rsa,
    #[serde(rename = "ECDSA")]
    Ecdsa,
    Ed25519,
}
