//! The ConfigMap that tells a member with no data how to start, and that holds a copy of the ledger.

use super::metadata;
use k8s_openapi::ByteString;
use k8s_openapi::api::core::v1::ConfigMap;
use quorate_core::Pairs;
use quorate_core::model::{Boot, Metadata};
use std::collections::BTreeMap;

/// The key that holds `new` or `existing`.
pub const STATE_KEY: &str = "ETCD_INITIAL_CLUSTER_STATE";
/// Follows a member's name in the key that holds its `--initial-cluster`.
pub const PEERS_SUFFIX: &str = ".initial-cluster";
/// The key of the copy. It is binary data, which an adopted Pod that takes the whole map as its environment ignores.
pub const LEDGER_KEY: &str = "ledger";

pub fn config_map(name: &str, metadata: &Metadata, boot: &Boot, ledger: Option<&str>) -> ConfigMap {
    ConfigMap {
        metadata: metadata::named(name, metadata),
        data: Some(boot_data(boot)),
        binary_data: ledger.map(ledger_data),
        immutable: None,
    }
}

pub(super) fn ledger_data(ledger: &str) -> BTreeMap<String, ByteString> {
    [(LEDGER_KEY.into(), ByteString(ledger.into()))].into()
}

pub(super) fn boot_data(boot: &Boot) -> Pairs {
    let state = if boot.existing { "existing" } else { "new" };
    let mut data = Pairs::from([(STATE_KEY.into(), state.into())]);
    for (member, peers) in &boot.peers {
        data.insert(format!("{member}{PEERS_SUFFIX}"), peers.clone());
    }
    data
}
