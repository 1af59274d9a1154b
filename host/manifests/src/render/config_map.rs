//! The ConfigMap that tells a member with no data how to start.

use super::metadata;
use k8s_openapi::api::core::v1::ConfigMap;
use quorate_core::Pairs;
use quorate_core::model::{Boot, Metadata};

/// The key that holds `new` or `existing`.
pub const STATE_KEY: &str = "ETCD_INITIAL_CLUSTER_STATE";
/// Follows a member's name in the key that holds its `--initial-cluster`.
pub const PEERS_SUFFIX: &str = ".initial-cluster";

pub fn config_map(name: &str, metadata: &Metadata, boot: &Boot) -> ConfigMap {
    ConfigMap { metadata: metadata::named(name, metadata), data: Some(boot_data(boot)), ..Default::default() }
}

pub(super) fn boot_data(boot: &Boot) -> Pairs {
    let state = if boot.existing { "existing" } else { "new" };
    let mut data = Pairs::from([(STATE_KEY.into(), state.into())]);
    for (member, peers) in &boot.peers {
        data.insert(format!("{member}{PEERS_SUFFIX}"), peers.clone());
    }
    data
}
