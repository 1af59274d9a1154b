//! A registry on loopback with one repository, which can be taken down.

use axum::extract::{Path, State};
use axum::http::StatusCode;
use oci_wasm::{WASM_LAYER_MEDIA_TYPE, WASM_MANIFEST_CONFIG_MEDIA_TYPE};
use parking_lot::Mutex;
use quorate_sandbox::digest;
use serde_json::{Value, json};
use std::{collections::BTreeMap, net::SocketAddr, sync::Arc};

#[derive(Default)]
struct Contents {
    /// By path, such as `manifests/v1`.
    files: BTreeMap<String, Vec<u8>>,
    /// Every path that starts with this is unavailable.
    outage: Option<&'static str>,
}

pub struct Registry {
    pub address: SocketAddr,
    contents: Arc<Mutex<Contents>>,
}

impl Registry {
    pub async fn start() -> Self {
        let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
        let registry = Self { address: listener.local_addr().unwrap(), contents: Arc::default() };
        let router = axum::Router::new().route("/v2/policy/{*path}", axum::routing::get(serve));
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
        self.put(module);
        self.put_as(&format!("manifests/{tag}"), &manifest);
        self.put(&manifest)
    }

    /// Stores a manifest or a layer, and gives its digest.
    pub fn put(&self, bytes: &[u8]) -> String {
        for kind in ["manifests", "blobs"] {
            self.put_as(&format!("{kind}/{}", digest(bytes)), bytes);
        }
        digest(bytes)
    }

    pub fn put_as(&self, path: &str, bytes: &[u8]) {
        self.contents.lock().files.insert(path.into(), bytes.into());
    }

    /// The `spec.module` for `:TAG` or `@DIGEST`.
    pub fn module(&self, suffix: &str) -> Value {
        json!({"oci": {"reference": format!("{}/policy{suffix}", self.address), "plainHTTP": true}})
    }

    /// It keeps its port, so that no other test's server can take its place.
    pub fn go_down(&self) {
        self.contents.lock().outage = Some("");
    }

    pub fn lose_referrers(&self) {
        self.contents.lock().outage = Some("referrers/");
    }
}

async fn serve(State(contents): State<Arc<Mutex<Contents>>>, Path(path): Path<String>) -> Result<Vec<u8>, StatusCode> {
    let contents = contents.lock();
    if contents.outage.is_some_and(|prefix| path.starts_with(prefix)) {
        return Err(StatusCode::SERVICE_UNAVAILABLE);
    }
    contents.files.get(&path).cloned().ok_or(StatusCode::NOT_FOUND)
}
