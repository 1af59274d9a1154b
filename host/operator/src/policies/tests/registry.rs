//! A registry on loopback with one repository, which can be taken down.

use axum::extract::{Path, State};
use axum::http::StatusCode;
use oci_wasm::{WASM_LAYER_MEDIA_TYPE, WASM_MANIFEST_CONFIG_MEDIA_TYPE};
use parking_lot::Mutex;
use quorate_sandbox::digest;
use serde_json::{Value, json};
use std::{collections::BTreeMap, net::SocketAddr, sync::Arc};

/// Manifests and layers, by tag or digest.
type Contents = Arc<Mutex<BTreeMap<String, Vec<u8>>>>;

pub struct Registry {
    address: SocketAddr,
    contents: Contents,
}

impl Registry {
    pub async fn start() -> Self {
        let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
        let registry = Self { address: listener.local_addr().unwrap(), contents: Contents::default() };
        let router = axum::Router::new().route("/v2/policy/{kind}/{name}", axum::routing::get(serve));
        tokio::spawn(axum::serve(listener, router.with_state(registry.contents.clone())).into_future());
        registry
    }

    /// Gives the manifest's digest.
    pub fn push(&self, tag: &str, module: &[u8]) -> String {
        let manifest = json!({
            "schemaVersion": 2,
            "mediaType": "application/vnd.oci.image.manifest.v1+json",
            "config": {"mediaType": WASM_MANIFEST_CONFIG_MEDIA_TYPE, "digest": digest(b"{}"), "size": 2},
            "layers": [{"mediaType": WASM_LAYER_MEDIA_TYPE, "digest": digest(module), "size": module.len()}],
        });
        let manifest = manifest.to_string().into_bytes();
        let manifest_digest = digest(&manifest);
        let mut contents = self.contents.lock();
        contents.insert(digest(module), module.into());
        contents.insert(manifest_digest.clone(), manifest.clone());
        contents.insert(tag.into(), manifest);
        manifest_digest
    }

    /// The `spec.module` for `:TAG` or `@DIGEST`.
    pub fn module(&self, suffix: &str) -> Value {
        json!({"oci": {"reference": format!("{}/policy{suffix}", self.address), "plainHTTP": true}})
    }

    /// It keeps its port, so that no other test's server can take its place.
    pub fn go_down(&self) {
        self.contents.lock().clear();
    }
}

async fn serve(
    State(contents): State<Contents>,
    Path((_kind, name)): Path<(String, String)>,
) -> Result<Vec<u8>, StatusCode> {
    contents.lock().get(&name).cloned().ok_or(StatusCode::SERVICE_UNAVAILABLE)
}
