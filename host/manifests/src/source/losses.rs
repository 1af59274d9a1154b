//! What each member has until its next restart, and not after, because no spec can say it.

use super::flags;
use super::process::Process;
use quorate_core::model::METRICS_PORT;
use std::collections::BTreeSet;

pub fn losses(process: &Process) -> BTreeSet<String> {
    let spec = process.spec;
    let mut losses = BTreeSet::new();
    for name in flags::dropped(process) {
        losses.insert(format!("the setting {name}"));
    }
    if !process.runs_etcds_own_image() {
        let image = process.container.image.as_deref().unwrap_or_default();
        losses.insert(format!("the image {image}: etcd's own is used, unless you set spec.image"));
    }
    if process.leaves_on_stop() {
        losses.insert("the stop hook, which may remove its member: such Pods are replaced, never restarted".into());
    }
    if spec.host_network == Some(true) {
        losses.insert("the host's network".into());
    }
    if process.setting("listen-metrics-urls").is_some_and(|urls| !urls.ends_with(&format!(":{METRICS_PORT}"))) {
        losses.insert(format!("the metrics port, which becomes {METRICS_PORT}"));
    }
    losses
}
