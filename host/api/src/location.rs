//! Where backups are kept, and in what form.

use k8s_openapi::api::core::v1::LocalObjectReference;
use kube::KubeSchema;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use std::ops::Not;

/// A folder in a bucket or on a volume.
#[derive(KubeSchema, Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[x_kube(validation = Rule::new("[has(self.s3), has(self.azure), has(self.pvc)].exists_one(it, it)")
    .message("give exactly one of s3, azure and pvc"))]
pub struct Location {
    /// A folder in Amazon S3, or in a store that speaks its protocol. Give exactly one of s3, azure and pvc.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub s3: Option<S3>,
    /// A folder in Azure Blob Storage.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub azure: Option<Azure>,
    /// A folder on a volume.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub pvc: Option<Pvc>,
    /// How snapshots are compressed as they are written. Default: they are plain files, which etcdutl restores. The
    /// change log is always compressed.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub compression: Option<Compression>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub encryption: Option<Encryption>,
}

#[derive(KubeSchema, Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
#[x_kube(validation = Rule::new("has(self.credentialsSecretRef) || has(self.ambientCredentials) && self.ambientCredentials")
    .message("give credentialsSecretRef, or set ambientCredentials to use the Pod's own identity"))]
pub struct S3 {
    /// The store's URL, without the bucket, such as https://s3.eu-west-1.amazonaws.com.
    #[schemars(length(max = 512), pattern(r"^https?://[^/@\s]+/?$"))]
    pub endpoint: String,
    /// The name of the bucket, which must exist.
    #[schemars(length(min = 1, max = 255))]
    pub bucket: String,
    /// The path in the bucket: of the archive's folder, or of the file where one snapshot is meant. Default: the top of
    /// the bucket.
    #[serde(default)]
    #[schemars(length(max = 700))]
    pub key: String,
    /// A Secret in this namespace with AWS_ACCESS_KEY_ID, AWS_SECRET_ACCESS_KEY and perhaps AWS_SESSION_TOKEN. If it
    /// has ca.crt, that is trusted too.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub credentials_secret_ref: Option<LocalObjectReference>,
    /// Where no Secret gives a key, uses the identity of the Pod's service account, or else of its node.
    /// Default: false.
    #[serde(default, skip_serializing_if = "Not::not")]
    pub ambient_credentials: bool,
    /// The bucket's region. Default: us-east-1.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub region: Option<String>,
    /// Puts the bucket in the path rather than in the host name, as most self-hosted stores need. Default: false.
    #[serde(default)]
    pub force_path_style: bool,
    /// Has the store encrypt what it is sent. {} uses the store's own key.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub server_side_encryption: Option<ServerSideEncryption>,
    /// Sends the checksums that a bucket with Object Lock demands. Default: false.
    #[serde(default, skip_serializing_if = "Not::not")]
    pub object_lock: bool,
}

#[derive(JsonSchema, Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct ServerSideEncryption {
    /// The ID, alias or ARN of a key in the store's key service (SSE-KMS). Default: the store's own key (SSE-S3).
    #[serde(rename = "kmsKeyID", skip_serializing_if = "Option::is_none")]
    #[schemars(length(min = 1, max = 2048), pattern(r"^[!-~]+$"))]
    pub kms_key_id: Option<String>,
}

/// Azure Blob Storage.
#[derive(KubeSchema, Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
#[x_kube(validation = Rule::new("has(self.credentialsSecretRef) || has(self.ambientCredentials) && self.ambientCredentials")
    .message("give credentialsSecretRef, or set ambientCredentials to use the Pod's own identity"))]
pub struct Azure {
    /// The name of the storage account.
    #[schemars(pattern(r"^[a-z0-9]{3,24}$"))]
    pub account: String,
    /// The name of the container, which must exist.
    #[schemars(pattern(r"^[a-z0-9][a-z0-9-]{2,62}$"))]
    pub container: String,
    /// The path of the archive's folder in the container. Default: the top of the container.
    #[serde(default)]
    #[schemars(length(max = 700))]
    pub key: String,
    /// The account's URL. Default: https://ACCOUNT.blob.core.windows.net.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(length(max = 512), pattern(r"^https?://[^@?#\s]+$"))]
    pub endpoint: Option<String>,
    /// A Secret in this namespace with AZURE_STORAGE_ACCOUNT_KEY or AZURE_STORAGE_SAS_TOKEN. If it has ca.crt, that is
    /// trusted too.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub credentials_secret_ref: Option<LocalObjectReference>,
    /// Where no Secret gives a key or token, uses the identity of the Pod's service account, or else of its node.
    /// Default: false.
    #[serde(default, skip_serializing_if = "Not::not")]
    pub ambient_credentials: bool,
}

#[derive(JsonSchema, Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Pvc {
    /// The name of a PersistentVolumeClaim in this namespace.
    #[schemars(length(min = 1, max = 253))]
    pub claim_name: String,
    /// The path on the volume: of the archive's folder, or of the file where one snapshot is meant. Default: the top of
    /// the volume.
    #[serde(default)]
    #[schemars(length(max = 700))]
    pub sub_path: String,
}

#[derive(JsonSchema, Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Compression {
    Zstd,
}

/// Encrypts keys and values with age, before they leave the Pod. Default: backups are not encrypted.
#[derive(KubeSchema, Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
#[x_kube(validation = Rule::new("has(self.recipients) || has(self.identitySecretRef)")
    .message("give recipients to write backups, identitySecretRef to read them, or both"))]
pub struct Encryption {
    /// The public keys to encrypt to, each as age1…. Any one of their private keys can restore. Writing backups needs
    /// them.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    #[schemars(length(min = 1, max = 16), inner(length(max = 62), pattern(r"^age1[a-z0-9]{58}$")))]
    pub recipients: Vec<String>,
    /// A Secret whose key `identity` holds private keys, as age-keygen writes them. Only Pods that read backups get it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub identity_secret_ref: Option<LocalObjectReference>,
}

impl Location {
    /// Its key or subPath.
    pub fn path(&self) -> &str {
        let path = match (&self.s3, &self.azure, &self.pvc) {
            (Some(s3), _, _) => s3.key.as_str(),
            (None, Some(azure), _) => azure.key.as_str(),
            (None, None, Some(pvc)) => pvc.sub_path.as_str(),
            (None, None, None) => "",
        };
        path.trim_matches('/')
    }

    /// Another place in the same bucket or volume.
    pub fn at(&self, path: &str) -> Self {
        Self {
            s3: self.s3.clone().map(|s3| S3 { key: path.into(), ..s3 }),
            azure: self.azure.clone().map(|azure| Azure { key: path.into(), ..azure }),
            pvc: self.pvc.clone().map(|pvc| Pvc { sub_path: path.into(), ..pvc }),
            ..self.clone()
        }
    }

    /// The bucket or volume, such as s3://backups. None if it names no store, which the schema does not allow.
    pub fn root(&self) -> Option<String> {
        match (&self.s3, &self.azure, &self.pvc) {
            (Some(s3), _, _) => Some(format!("s3://{}", s3.bucket)),
            (None, Some(azure), _) => Some(format!("az://{}", azure.container)),
            (None, None, Some(pvc)) => Some(format!("pvc://{}", pvc.claim_name)),
            (None, None, None) => None,
        }
    }

    pub fn uri(&self) -> String {
        format!("{}/{}", self.root().unwrap_or_default(), self.path())
    }

    /// The Secret with the store's credentials.
    pub fn credentials_secret(&self) -> Option<&str> {
        let of_s3 = self.s3.as_ref().and_then(|s3| s3.credentials_secret_ref.as_ref());
        let of_azure = self.azure.as_ref().and_then(|azure| azure.credentials_secret_ref.as_ref());
        Some(&of_s3.or(of_azure)?.name)
    }

    /// The Secret with the keys that decrypt it.
    pub fn identity_secret(&self) -> Option<&str> {
        Some(&self.encryption.as_ref()?.identity_secret_ref.as_ref()?.name)
    }
}
