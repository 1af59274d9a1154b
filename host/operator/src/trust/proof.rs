//! All that it takes to show, with no registry, that a key has signed a module.
//!
//! The key signs a statement, the statement names a manifest by its digest, and the manifest names the module by its.

use super::keys::Keys;
use crate::artifact::module_layer;
use base64::{Engine, prelude::BASE64_STANDARD};
use k8s_openapi::ByteString;
use quorate_sandbox::digest;
use serde::{Deserialize, Serialize};
use serde_json::Value;

/// Tells a signature from an attestation, such as a scan's result, which may be signed by the same key.
pub const SIGNING_PREDICATE: &str = "https://sigstore.dev/cosign/sign/v1";
const SIMPLE_SIGNING_TYPE: &str = "cosign container image signature";
const IN_TOTO_TYPE: &str = "application/vnd.in-toto+json";

/// The cache stores this. It counts for nothing until it has been verified.
#[derive(Clone, Serialize, Deserialize)]
pub struct Proof {
    manifest: String,
    signature: Signature,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Signature {
    format: Format,
    statement: ByteString,
    signature: ByteString,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
enum Format {
    /// cosign 2 signs the statement itself.
    SimpleSigning,
    /// cosign 3 signs an in-toto statement in a DSSE envelope.
    InToto,
}

/// Why a signature does not count.
#[derive(Debug, PartialEq)]
pub enum Flaw {
    NotASignature,
    UntrustedKey,
    OfAnotherManifest,
}

impl Proof {
    pub fn new(manifest: &str, signature: Signature) -> Self {
        Self { manifest: manifest.into(), signature }
    }

    /// Whether one of the keys has signed the manifest.
    pub(crate) fn verify(&self, keys: &Keys) -> Result<(), Flaw> {
        let subjects = self.signature.subjects().ok_or(Flaw::NotASignature)?;
        if !keys.have_signed(&self.signature.message(), &self.signature.signature.0) {
            return Err(Flaw::UntrustedKey);
        }
        if !subjects.contains(&digest(self.manifest.as_bytes())) {
            return Err(Flaw::OfAnotherManifest);
        }
        Ok(())
    }

    /// Whether one of the keys has signed the module with this digest.
    pub fn vouches_for(&self, module_digest: &str, keys: &Keys) -> bool {
        let Ok(manifest) = serde_json::from_str(&self.manifest) else { return false };
        let is_of_module = module_layer(&manifest).is_ok_and(|layer| layer.digest == module_digest);
        is_of_module && self.verify(keys).is_ok()
    }
}

impl Signature {
    /// The signature is in Base64.
    pub fn from_simple_signing(statement: Vec<u8>, signature: &str) -> Option<Self> {
        let signature = ByteString(BASE64_STANDARD.decode(signature).ok()?);
        Some(Self { format: Format::SimpleSigning, statement: ByteString(statement), signature })
    }

    /// A Sigstore bundle has exactly one signature. What it says of its key, and of a transparency log, is not used.
    pub fn from_bundle(json: &[u8]) -> Option<Self> {
        let bundle: Value = serde_json::from_slice(json).ok()?;
        let envelope = &bundle["dsseEnvelope"];
        if envelope["payloadType"] != IN_TOTO_TYPE {
            return None;
        }
        let statement = ByteString::deserialize(&envelope["payload"]).ok()?;
        let signature = ByteString::deserialize(&envelope["signatures"][0]["sig"]).ok()?;
        Some(Self { format: Format::InToto, statement, signature })
    }

    /// The bytes that the key signs.
    fn message(&self) -> Vec<u8> {
        let statement = &self.statement.0;
        match self.format {
            Format::SimpleSigning => statement.clone(),
            Format::InToto => {
                let header = format!("DSSEv1 {} {IN_TOTO_TYPE} {} ", IN_TOTO_TYPE.len(), statement.len());
                [header.as_bytes(), statement].concat()
            }
        }
    }

    /// The digests of the manifests that it approves. None if its statement says anything else.
    fn subjects(&self) -> Option<Vec<String>> {
        let statement: Value = serde_json::from_slice(&self.statement.0).ok()?;
        match self.format {
            Format::SimpleSigning => {
                let claim = &statement["critical"];
                if claim["type"] != SIMPLE_SIGNING_TYPE {
                    return None;
                }
                Some(vec![claim["image"]["docker-manifest-digest"].as_str()?.into()])
            }
            Format::InToto => {
                if statement["predicateType"] != SIGNING_PREDICATE {
                    return None;
                }
                let subjects = statement["subject"].as_array()?.iter();
                let digits = subjects.filter_map(|subject| subject["digest"]["sha256"].as_str());
                Some(digits.map(|digits| format!("sha256:{digits}")).collect())
            }
        }
    }
}
