//! Policy modules in OCI registries, in the CNCF Wasm artifact layout.

mod credentials;
mod errors;
mod push;
mod signatures;

pub use credentials::{Credentials, entry_for};

use crate::artifact::{NOT_WASM, module_layer};
use crate::trust::{Keys, Proof, Refusal};
use anyhow::{Context, Result, bail, ensure};
use errors::{WrongBytes, cause, without_queries};
use futures::TryStreamExt;
use oci_client::client::{Certificate, CertificateEncoding, ClientConfig, ClientProtocol, current_platform_resolver};
use oci_client::errors::DigestError;
use oci_client::manifest::{self, OciDescriptor, OciManifest};
use oci_client::{Client, Reference, secrets::RegistryAuth};
use quorate_sandbox::{LoadError, digest};
use std::time::Duration;

/// For a whole pull.
const DEADLINE: Duration = Duration::from_secs(120);
const CONNECT_TIMEOUT: Duration = Duration::from_secs(5);
const READ_TIMEOUT: Duration = Duration::from_secs(20);
const MANIFEST_TYPES: &[&str] = &[
    manifest::IMAGE_MANIFEST_MEDIA_TYPE,
    manifest::IMAGE_MANIFEST_LIST_MEDIA_TYPE,
    manifest::OCI_IMAGE_MEDIA_TYPE,
    manifest::OCI_IMAGE_INDEX_MEDIA_TYPE,
];

/// One repository and tag or digest.
pub struct Registry {
    client: Client,
    reference: Reference,
    login: RegistryAuth,
}

pub struct Pulled {
    pub bytes: Vec<u8>,
    pub manifest_digest: String,
    /// Set if a signature was required.
    pub proof: Option<Proof>,
}

struct Manifest {
    /// As the registry gave it, since that is what its digest is of.
    text: String,
    digest: String,
    parsed: OciManifest,
}

impl Registry {
    pub fn new(reference: Reference, login: RegistryAuth, ca: Option<&str>, plain_http: bool) -> Result<Self> {
        let ca = ca.map(|pem| Certificate { encoding: CertificateEncoding::Pem, data: pem.into() });
        let client = Client::try_from(ClientConfig {
            protocol: if plain_http { ClientProtocol::Http } else { ClientProtocol::Https },
            extra_root_certificates: ca.into_iter().collect(),
            connect_timeout: Some(CONNECT_TIMEOUT),
            read_timeout: Some(READ_TIMEOUT),
            ..ClientConfig::default()
        });
        Ok(Self { client: client.context("use the CA bundle")?, reference, login })
    }

    /// With `pinned`, that manifest is pulled whatever the tag says now.
    ///
    /// Unless `keys` is empty, one of them must have signed the manifest, or the error is a [`Refusal`] and the module
    /// is not even downloaded.
    pub async fn pull(&self, pinned: Option<&str>, limit: u64, keys: &Keys) -> Result<Pulled> {
        let reference = match pinned {
            Some(digest) => self.at(digest),
            None => self.reference.clone(),
        };
        let download = self.download(&reference, limit, keys);
        match tokio::time::timeout(DEADLINE, download).await.context("the registry is too slow")? {
            Err(error) if error.is::<WrongBytes>() && !keys.is_empty() => bail!(Refusal::Altered(error.to_string())),
            result => result,
        }
    }

    async fn download(&self, reference: &Reference, limit: u64, keys: &Keys) -> Result<Pulled> {
        let mut manifest = self.manifest(reference).await?;
        if let OciManifest::ImageIndex(index) = &manifest.parsed {
            let entry = current_platform_resolver(&index.manifests).context(NOT_WASM)?;
            manifest = self.manifest(&self.at(&entry)).await?;
        }
        let OciManifest::Image(image) = &manifest.parsed else { bail!(NOT_WASM) };
        let layer = module_layer(image)?;
        let size = layer.size.unsigned_abs();
        ensure!(size <= limit, LoadError::TooLarge { size, limit });
        let proof = if keys.is_empty() { None } else { Some(self.proof(&manifest.text, keys).await?) };
        Ok(Pulled { bytes: self.blob(layer).await?, manifest_digest: manifest.digest, proof })
    }

    async fn manifest(&self, reference: &Reference) -> Result<Manifest> {
        let (bytes, digest) =
            self.client.pull_manifest_raw(reference, &self.login, MANIFEST_TYPES).await.map_err(cause)?;
        let text = String::from_utf8(bytes.into()).context("its manifest is not text")?;
        let parsed = serde_json::from_str(&text).ok().context("the registry's answer is not an OCI manifest")?;
        Ok(Manifest { text, digest, parsed })
    }

    /// Takes no more than the size that the descriptor gives, and follows none of its URLs.
    async fn blob(&self, layer: &OciDescriptor) -> Result<Vec<u8>> {
        let mut chunks = self.client.pull_blob_stream(&self.reference, layer.digest.as_str()).await.map_err(cause)?;
        let wrong_bytes = || WrongBytes::new(&layer.digest);
        let mut bytes = Vec::new();
        loop {
            match chunks.try_next().await {
                Ok(Some(chunk)) => bytes.extend_from_slice(&chunk),
                Ok(None) => break,
                Err(error) if error.get_ref().is_some_and(|inner| inner.is::<DigestError>()) => bail!(wrong_bytes()),
                Err(error) => bail!(without_queries(&error.to_string())),
            }
            ensure!(bytes.len() as u64 <= layer.size.unsigned_abs(), wrong_bytes());
        }
        ensure!(digest(&bytes) == layer.digest, wrong_bytes());
        Ok(bytes)
    }

    /// The reference that pins a manifest in the same repository.
    pub fn at(&self, manifest_digest: &str) -> Reference {
        self.reference.clone_with_digest(manifest_digest.into())
    }
}
