//! Policy modules in OCI registries, in the CNCF Wasm artifact layout.

use anyhow::{Context, Result, anyhow, bail, ensure};
use base64::Engine;
use futures::TryStreamExt;
use oci_client::client::{Certificate, CertificateEncoding, ClientConfig, ClientProtocol};
use oci_client::{Client, Reference, secrets::RegistryAuth};
use oci_wasm::{WASM_LAYER_MEDIA_TYPE, WASM_MANIFEST_CONFIG_MEDIA_TYPE, WasmClient, WasmConfig};
use quorate_sandbox::{LoadError, digest};
use serde::Deserialize;
use std::{collections::BTreeMap, time::Duration};

/// For a whole pull.
const DEADLINE: Duration = Duration::from_secs(120);
const CONNECT_TIMEOUT: Duration = Duration::from_secs(5);
const READ_TIMEOUT: Duration = Duration::from_secs(20);

/// The logins of a Docker config file. It has no `Debug`, so that it cannot end up in a log.
#[derive(Default, Deserialize)]
pub struct Credentials {
    #[serde(default)]
    auths: BTreeMap<String, Login>,
}

#[derive(Deserialize)]
struct Login {
    username: Option<String>,
    password: Option<String>,
    /// `username:password` in Base64.
    auth: Option<String>,
}

impl Credentials {
    /// Gives no reason when it fails, since that would quote the secret.
    pub fn parse(json: &[u8]) -> Option<Self> {
        serde_json::from_slice(json).ok()
    }

    fn login(&self, reference: &Reference) -> Option<RegistryAuth> {
        let hosts = [reference.registry(), reference.resolve_registry()];
        let (_, login) = self.auths.iter().find(|(server, _)| hosts.contains(&host_of(server)))?;
        login.basic()
    }
}

impl Login {
    fn basic(&self) -> Option<RegistryAuth> {
        if let (Some(username), Some(password)) = (&self.username, &self.password) {
            return Some(RegistryAuth::Basic(username.clone(), password.clone()));
        }
        let decoded = base64::prelude::BASE64_STANDARD.decode(self.auth.as_ref()?).ok()?;
        let pair = String::from_utf8(decoded).ok()?;
        let (username, password) = pair.split_once(':')?;
        Some(RegistryAuth::Basic(username.into(), password.into()))
    }
}

/// A Docker config names a server by its host, or by a whole URL.
fn host_of(server: &str) -> &str {
    let without_scheme = server.rsplit_once("://").map_or(server, |(_scheme, rest)| rest);
    without_scheme.split_once('/').map_or(without_scheme, |(host, _path)| host)
}

/// One repository and tag or digest.
pub struct Registry {
    client: Client,
    reference: Reference,
    login: RegistryAuth,
}

impl Registry {
    pub fn new(reference: &str, credentials: &Credentials, ca: Option<&str>, plain_http: bool) -> Result<Self> {
        let parsed = reference.parse::<Reference>();
        let reference =
            parsed.map_err(|why| anyhow!("`{reference}` is not a reference such as host/policy:v1: {why}"))?;
        let ca = ca.map(|pem| Certificate { encoding: CertificateEncoding::Pem, data: pem.into() });
        let client = Client::try_from(ClientConfig {
            protocol: if plain_http { ClientProtocol::Http } else { ClientProtocol::Https },
            extra_root_certificates: ca.into_iter().collect(),
            connect_timeout: Some(CONNECT_TIMEOUT),
            read_timeout: Some(READ_TIMEOUT),
            ..ClientConfig::default()
        });
        let login = credentials.login(&reference).unwrap_or(RegistryAuth::Anonymous);
        Ok(Self { client: client.context("use the CA bundle")?, reference, login })
    }

    /// Gives the module and its manifest's digest. With `pinned`, that manifest is pulled whatever the tag says now.
    pub async fn pull(&self, pinned: Option<&str>, limit: u64) -> Result<(Vec<u8>, String)> {
        let reference = match pinned {
            Some(digest) => self.reference.clone_with_digest(digest.into()),
            None => self.reference.clone(),
        };
        tokio::time::timeout(DEADLINE, self.download(&reference, limit)).await.context("the registry is too slow")?
    }

    async fn download(&self, reference: &Reference, limit: u64) -> Result<(Vec<u8>, String)> {
        let (manifest, manifest_digest) =
            self.client.pull_image_manifest(reference, &self.login).await.map_err(cause)?;
        let is_wasm = manifest.config.media_type == WASM_MANIFEST_CONFIG_MEDIA_TYPE;
        let layer = match &manifest.layers[..] {
            [layer] if is_wasm => layer,
            _ => bail!("it is not a Wasm artifact: push it with `quorate policy push`"),
        };
        ensure!(layer.media_type == WASM_LAYER_MEDIA_TYPE, "its layer is not {WASM_LAYER_MEDIA_TYPE}");
        let size = layer.size.unsigned_abs();
        ensure!(size <= limit, LoadError::TooLarge { size, limit });

        let mut chunks = self.client.pull_blob_stream(reference, layer).await.map_err(cause)?;
        let mut bytes = Vec::new();
        while let Some(chunk) = chunks.try_next().await? {
            bytes.extend_from_slice(&chunk);
            ensure!(bytes.len() as u64 <= size, "its layer is larger than its manifest says");
        }
        ensure!(digest(&bytes) == layer.digest, "its layer does not have the digest that its manifest gives");
        Ok((bytes, manifest_digest))
    }

    /// Takes a component, and gives the reference that pins it.
    pub async fn push(self, component: Vec<u8>) -> Result<String> {
        let (config, layer) = WasmConfig::from_raw_component(component, None)?;
        WasmClient::new(self.client.clone()).push(&self.reference, &self.login, layer, config, None).await?;
        let digest = self.client.fetch_manifest_digest(&self.reference, &self.login).await?;
        Ok(self.reference.clone_with_digest(digest).whole())
    }
}

/// The innermost error is the one that says what is wrong, such as "connection refused".
fn cause(error: oci_client::errors::OciDistributionError) -> anyhow::Error {
    anyhow!("{}", anyhow::Error::from(error).root_cause())
}
