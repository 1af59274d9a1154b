//! Writing a module to a registry.

use super::Registry;
use super::errors::cause;
use anyhow::Result;
use oci_client::manifest::OciImageManifest;
use oci_wasm::{ToConfig, WASM_MANIFEST_MEDIA_TYPE, WasmConfig};
use quorate_sandbox::{Sandbox, digest, metadata::Metadata};
use std::collections::BTreeMap;

impl Registry {
    /// Pushes a core module or a component as it is, so that it keeps its digest. Gives the manifest's digest.
    ///
    /// That is the digest of what was sent, and not of what the tag says afterwards, since it is what people then sign.
    pub async fn push(&self, module: Vec<u8>, metadata: &Metadata) -> Result<String> {
        let is_component = Sandbox::componentize(&module)? == module;
        let (config, layer) = if is_component {
            WasmConfig::from_raw_component(module, None)?
        } else {
            WasmConfig::from_raw_module(module, None)?
        };
        let config = config.to_config()?;
        let mut manifest = OciImageManifest::build(std::slice::from_ref(&layer), &config, annotations(metadata));
        manifest.media_type = Some(WASM_MANIFEST_MEDIA_TYPE.into());
        // The client's own way of writing a manifest leaves a line break in an annotation unescaped.
        let manifest = serde_json::to_vec(&manifest)?;
        let manifest_digest = digest(&manifest);

        self.client.store_auth_if_needed(self.reference.resolve_registry(), &self.login).await;
        for blob in [layer.data, config.data] {
            let blob_digest = digest(&blob);
            self.client.push_blob(&self.reference, blob, &blob_digest).await.map_err(cause)?;
        }
        let content_type = WASM_MANIFEST_MEDIA_TYPE.parse()?;
        self.client.push_manifest_raw(&self.reference, manifest, content_type).await.map_err(cause)?;
        Ok(manifest_digest)
    }
}

fn annotations(metadata: &Metadata) -> Option<BTreeMap<String, String>> {
    let fields = [
        ("org.opencontainers.image.title", metadata.name.clone()),
        ("org.opencontainers.image.version", metadata.version.clone()),
        ("org.opencontainers.image.source", metadata.source.clone()),
        ("org.opencontainers.image.description", metadata.description.clone()),
        ("dev.quorate.policy.settings-schema", metadata.settings_schema.as_ref().map(ToString::to_string)),
    ];
    let annotations: BTreeMap<_, _> =
        fields.into_iter().filter_map(|(key, value)| Some((key.into(), value?))).collect();
    if annotations.is_empty() { None } else { Some(annotations) }
}
