//! What the operator is told on its command line.

use crate::trust::Trust;
use kube::core::{Selector, SelectorExt};
use quorate_core::Pairs;
use quorate_core::model::Hook;
use std::{net::SocketAddr, path::PathBuf};

pub struct Options {
    /// Where its Lease, its cached modules and the registries' pull secrets are.
    pub namespace: String,
    pub lease: String,
    /// Its own Pod and node, when it runs in the cluster.
    pub pod: Option<String>,
    pub node: Option<String>,
    pub overrides: Vec<Override>,
    /// Which modules an EtcdPolicy may load.
    pub trust: Trust,
    /// A folder in which to keep the modules that have loaded.
    pub module_cache: Option<PathBuf>,
    pub metrics_address: Option<SocketAddr>,
    /// A file to append decision records to, or `-` for standard output.
    pub decision_log: Option<PathBuf>,
    /// The image in which snapshots are moved: its own.
    pub agent_image: Option<String>,
    /// The Kubernetes cluster's DNS domain, for certificates.
    pub cluster_domain: String,
    /// The clusters that are this operator's to run. None means every namespace.
    pub watch_namespace: Option<String>,
    pub cluster_selector: Selector,
    /// How many clusters may roll at once.
    pub most_rolling: usize,
    /// With more clusters than this, those at rest are mostly left to checks.
    pub large_fleet: usize,
}

/// A module given on the command line, for every cluster. It takes a built-in policy's place, or is one more gate.
pub struct Override {
    pub hook: Hook,
    pub name: String,
    pub bytes: Vec<u8>,
}

impl Options {
    /// Whether a cluster in this namespace and with these labels is this operator's to run.
    pub(crate) fn watches(&self, namespace: &str, labels: &Pairs) -> bool {
        let is_in_scope = self.watch_namespace.as_ref().is_none_or(|watched| watched == namespace);
        is_in_scope && self.cluster_selector.matches(labels)
    }
}
