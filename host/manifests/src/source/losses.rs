//! What each member has until its next restart, and not after, because no spec can say it.

use super::flags;
use super::process::Process;
use super::settings::is_carried_annotation;
use crate::ETCD_IMAGE;
use kube::ResourceExt;
use quorate_core::model::METRICS_PORT;
use std::collections::BTreeSet;

pub fn losses(process: &Process) -> BTreeSet<String> {
    let spec = process.spec;
    let mut losses = BTreeSet::new();
    for name in flags::dropped(process) {
        losses.insert(format!("the setting {name}"));
    }
    for container in spec.containers.iter().chain(spec.init_containers.iter().flatten()) {
        if container.name != process.container.name {
            losses.insert(format!("the container {}", container.name));
        }
    }
    let image = process.container.image.as_deref().unwrap_or_default();
    if !image.starts_with(&format!("{ETCD_IMAGE}:")) {
        losses.insert(format!("the image {image}: etcd's own is used, unless you set spec.image"));
    }
    if process.leaves_on_stop() {
        losses.insert("the stop hook, which may remove its member: such Pods are replaced, never restarted".into());
    }
    for key in process.pod.annotations().keys().filter(|key| !is_carried_annotation(key)) {
        losses.insert(format!("the Pod annotation {key}"));
    }
    if let Some(account) = &spec.service_account_name
        && account != "default"
    {
        losses.insert(format!("the service account {account}"));
    }
    if spec.host_network == Some(true) {
        losses.insert("the host's network".into());
    }
    if process.setting("listen-metrics-urls").is_some_and(|urls| !urls.ends_with(&format!(":{METRICS_PORT}"))) {
        losses.insert(format!("the metrics port, which becomes {METRICS_PORT}"));
    }
    losses
}
