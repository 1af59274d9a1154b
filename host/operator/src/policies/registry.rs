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

const DEADLINE: Duration = Duration::from_secs(120);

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
    auth: Option<String>,
}

impl Credentials {
    /// Gives no reason when it fails, since that would quote the secret.
    pub fn parse(json: &[u8]) -> Option<Self> {
        serde_json::from_slice(json).ok()
    }

    fn login(&self, reference: &Reference) -> Option<RegistryAuth> {
        let host = |server: &str| server.rsplit("://").next().and_then(|it| it.split('/').next()).map(String::from);
        let hosts = [reference.registry(), reference.resolve_registry()].map(|it| Some(it.to_owned()));
        let (_, login) = self.auths.iter().find(|(server, _)| hosts.contains(&host(server)))?;
        let (user, password) = login.username.clone().zip(login.password.clone()).or_else(|| {
            let pair = String::from_utf8(base64::prelude::BASE64_STANDARD.decode(login.auth.as_ref()?).ok()?).ok()?;
            pair.split_once(':').map(|(user, password)| (user.into(), password.into()))
        })?;
        Some(RegistryAuth::Basic(user, password))
    }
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
            connect_timeout: Some(Duration::from_secs(5)),
            read_timeout: Some(Duration::from_secs(20)),
            ..ClientConfig::default()
        });
        let login = credentials.login(&reference).unwrap_or(RegistryAuth::Anonymous);
        Ok(Self { client: client.context("use the CA bundle")?, reference, login })
    }

    /// Gives the module and its manifest's digest. With `pinned`, that manifest is pulled whatever the tag says now.
    pub async fn pull(&self, pinned: Option<&str>, limit: u64) -> Result<(Vec<u8>, String)> {
        let reference = pinned.map_or(self.reference.clone(), |digest| self.reference.clone_with_digest(digest.into()));
        let pull = async {
            let (manifest, manifest_digest) =
                self.client.pull_image_manifest(&reference, &self.login).await.map_err(cause)?;
            let ([layer], WASM_MANIFEST_CONFIG_MEDIA_TYPE) =
                (&manifest.layers[..], manifest.config.media_type.as_str())
            else {
                bail!("it is not a Wasm artifact: push it with `quorate policy push`");
            };
            ensure!(layer.media_type == WASM_LAYER_MEDIA_TYPE, "its layer is not {WASM_LAYER_MEDIA_TYPE}");
            let size = layer.size.unsigned_abs();
            ensure!(size <= limit, LoadError::TooLarge { size, limit });
            let (mut chunks, mut bytes) =
                (self.client.pull_blob_stream(&reference, layer).await.map_err(cause)?, Vec::new());
            while let Some(chunk) = chunks.try_next().await? {
                bytes.extend_from_slice(&chunk);
                ensure!(bytes.len() as u64 <= size, "its layer is larger than its manifest says");
            }
            ensure!(digest(&bytes) == layer.digest, "its layer does not have the digest that its manifest gives");
            Ok((bytes, manifest_digest))
        };
        tokio::time::timeout(DEADLINE, pull).await.context("the registry is too slow")?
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
