//! What the tests are written in. Everything blocks, and panics when it fails.

pub mod api;
pub mod archive;
mod cert_manager;
mod cli;
mod client;
mod cluster;
pub mod gitops;
mod local_pod;
pub mod operator;
mod page;
mod pki;
mod process;
mod relay;
mod s3;
pub mod sources;
mod space;

pub use api::ApiError;
pub use cert_manager::CertManager;
pub use cli::{Account, Place};
pub use client::{Client, Writer};
pub use cluster::Cluster;
pub use local_pod::LocalPod;
pub use page::Page;
pub use pki::Ca;
pub use process::{Daemon, Ran, run, try_run};
pub use relay::{Ending, Kill, Relay};
pub use s3::S3;
pub use serde_json::{Value, json};
pub use sources::Source;
pub use space::Space;

use std::path::PathBuf;
use std::sync::LazyLock;
use std::time::{Duration, Instant};

/// Generous, since it only ends a test that has failed.
const PATIENCE: Duration = Duration::from_secs(600);

/// Each poll costs the API server time that the Pods under test could use.
const SHORTEST_POLL: Duration = Duration::from_millis(150);
const LONGEST_POLL: Duration = Duration::from_secs(1);

static RUNTIME: LazyLock<tokio::runtime::Runtime> = LazyLock::new(|| tokio::runtime::Runtime::new().unwrap());

pub fn block_on<T>(future: impl Future<Output = T>) -> T {
    RUNTIME.block_on(future)
}

/// Polls until there is a value.
#[track_caller]
pub fn found<T>(what: &str, mut look: impl FnMut() -> Option<T>) -> T {
    let started = Instant::now();
    loop {
        if let Some(value) = look() {
            return value;
        }
        assert!(started.elapsed() < PATIENCE, "timed out waiting until {what}");
        std::thread::sleep((started.elapsed() / 8).clamp(SHORTEST_POLL, LONGEST_POLL));
    }
}

#[track_caller]
pub fn until(what: &str, mut holds: impl FnMut() -> bool) {
    found(what, || holds().then_some(()));
}

/// For what must not happen. The operator looks at every cluster at least every ten seconds.
#[track_caller]
pub fn throughout(seconds: u64, what: &str, mut holds: impl FnMut() -> bool) {
    let started = Instant::now();
    while started.elapsed().as_secs() < seconds {
        assert!(holds(), "it stopped being true that {what}");
        std::thread::sleep(Duration::from_secs(1));
    }
}

#[track_caller]
pub fn contains(text: &str, expected: &str) {
    assert!(text.contains(expected), "expected `{expected}` in:\n{text}");
}

pub fn text(value: &Value) -> String {
    value.as_str().unwrap_or_default().into()
}

pub fn items(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

fn from_environment(variable: &str) -> PathBuf {
    std::env::var_os(variable).unwrap_or_else(|| panic!("{variable} is not set: run this with `make test`")).into()
}

pub fn in_checkout(path: &str) -> String {
    from_environment("ROOT").join(path).display().to_string()
}

pub fn in_cache(path: &str) -> String {
    from_environment("QUORATE_CACHE").join(path).display().to_string()
}

pub fn in_lab(path: &str) -> String {
    from_environment("LAB_DIR").join(path).display().to_string()
}

/// The address at which Pods reach the tests' own servers. The lab's DNS is there too.
pub fn gateway() -> String {
    std::fs::read_to_string(in_lab("resolv.conf")).unwrap().split_whitespace().nth(1).unwrap().into()
}

/// As in a URL, where an IPv6 address has brackets.
pub fn with_port(address: &str, port: u16) -> String {
    if address.contains(':') { format!("[{address}]:{port}") } else { format!("{address}:{port}") }
}

pub fn binary() -> String {
    in_checkout("dist/quorate")
}

/// The path of a committed policy module.
pub fn compiled(name: &str) -> String {
    in_checkout(&format!("policies/compiled/{name}.wasm"))
}

/// Applies a JSON merge patch.
pub fn merged(mut base: Value, patch: Value) -> Value {
    json_patch::merge(&mut base, &patch);
    base
}
