//! How a policy module is named and laid out in an OCI registry. There is no I/O here.

use anyhow::{Result, anyhow, bail, ensure};
use oci_client::Reference;
use oci_client::manifest::{OciDescriptor, OciImageManifest};
use oci_wasm::{WASM_LAYER_MEDIA_TYPE, WASM_MANIFEST_CONFIG_MEDIA_TYPE};

/// Marks a reference where a file's name could stand too.
pub const SCHEME: &str = "oci://";
pub(crate) const NOT_WASM: &str = "it is not a Wasm artifact: push it with `quorate policy push`";

/// As with Docker, one that names no host is on Docker Hub.
pub fn parse_reference(text: &str) -> Result<Reference> {
    let parsed = text.strip_prefix(SCHEME).unwrap_or(text).parse();
    parsed.map_err(|why| anyhow!("`{text}` is not a reference such as host/policy:v1: {why}"))
}

/// Whether a reference starts with a registry's host.
pub fn names_host(text: &str) -> bool {
    let first_segment = text.strip_prefix(SCHEME).unwrap_or(text).split_once('/');
    first_segment.is_some_and(|(host, _path)| host == "localhost" || host.contains(['.', ':']))
}

/// The layer that is the module.
pub(crate) fn module_layer(manifest: &OciImageManifest) -> Result<&OciDescriptor> {
    let is_wasm = manifest.config.media_type == WASM_MANIFEST_CONFIG_MEDIA_TYPE;
    let layer = match &manifest.layers[..] {
        [layer] if is_wasm => layer,
        _ => bail!(NOT_WASM),
    };
    ensure!(layer.media_type == WASM_LAYER_MEDIA_TYPE, "its layer is not {WASM_LAYER_MEDIA_TYPE}");
    Ok(layer)
}
