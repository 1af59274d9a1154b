//! What is legal in a spec, and unwise. The chart's `warnings.yaml` says the same as a manifest is applied.

use quorate_api::cluster::{EtcdClusterSpec, Medium, Resources};
use quorate_core::model::{Warning, WarningReason};

/// Less memory than this is a slip, such as 512m for 512Mi.
const LEAST_MEMORY: u64 = 1 << 20;

const UNUSED_PASSWORD: &str = "auth.rootCredentialsSecretRef has no effect, and nobody is asked for a password. Set \
    auth.enabled to true, or remove the reference";
const EMPTY_TLS: &str = "tls has neither client nor peer, so nothing is encrypted. Set tls: {client: {managed: {}}, \
    peer: {managed: {}}}, or remove tls";
const ONE_MEMBER_IN_MEMORY: &str = "with one member in Memory, all data is lost when its Pod goes. Set replicas to 3";

pub(super) fn all(spec: &EtcdClusterSpec) -> Vec<Warning> {
    let mut warnings = Vec::new();
    let mut warn = |reason, message: String| warnings.push(Warning { reason, message });
    if spec.replicas > 0 && spec.replicas % 2 == 0 {
        warn(WarningReason::EvenSize, even_size(spec.replicas));
    }
    if spec.auth.root_credentials_secret_ref.is_some() && !spec.auth.enabled {
        warn(WarningReason::UnusedPassword, UNUSED_PASSWORD.into());
    }
    if spec.tls.as_ref().is_some_and(|tls| tls.client.is_none() && tls.peer.is_none()) {
        warn(WarningReason::EmptyTls, EMPTY_TLS.into());
    }
    if spec.replicas == 1 && spec.storage.medium == Medium::Memory {
        warn(WarningReason::OneMemberInMemory, ONE_MEMBER_IN_MEMORY.into());
    }
    if let Some(field) = spec.resources.as_ref().and_then(field_with_tiny_memory) {
        let message =
            format!("resources.{field}.memory is less than 1Mi. Write megabytes as in 512Mi, not 512m or 512");
        warn(WarningReason::TinyMemory, message);
    }
    warnings
}

fn even_size(replicas: i32) -> String {
    if replicas == 2 {
        return "a cluster of 2 stops when either member does. Set replicas to 3".into();
    }
    let fewer = replicas - 1;
    let more = replicas + 1;
    format!("a cluster of {replicas} survives no more failures than one of {fewer}. Set replicas to {fewer} or {more}")
}

fn field_with_tiny_memory(resources: &Resources) -> Option<&'static str> {
    for (field, amounts) in [("requests", &resources.requests), ("limits", &resources.limits)] {
        let bytes = amounts.get("memory").and_then(|amount| amount.units().ok());
        if bytes.is_some_and(|bytes| bytes > 0 && bytes < LEAST_MEMORY) {
            return Some(field);
        }
    }
    None
}

#[cfg(test)]
mod tests {
    use quorate_core::model::WarningReason::{self, *};
    use serde_json::{Value, json};

    fn reasons(mut spec: Value) -> Vec<WarningReason> {
        spec["version"] = json!("3.6.17");
        super::all(&serde_json::from_value(spec).unwrap()).iter().map(|warning| warning.reason).collect()
    }

    #[test]
    fn each_mistake_is_named_and_its_correction_is_not() {
        let password = |enabled| json!({"auth": {"enabled": enabled, "rootCredentialsSecretRef": {"name": "root"}}});
        let in_memory = |replicas| json!({"replicas": replicas, "storage": {"medium": "Memory"}});
        let memory = |field: &str, amount| json!({"resources": {field: {"memory": amount}}});
        for (reason, mistake, correction) in [
            (EvenSize, json!({"replicas": 2}), json!({"replicas": 0})),
            (EvenSize, json!({"replicas": 4}), json!({"replicas": 5})),
            (UnusedPassword, password(false), password(true)),
            (EmptyTls, json!({"tls": {}}), json!({"tls": {"peer": {"managed": {}}}})),
            (OneMemberInMemory, in_memory(1), in_memory(3)),
            (TinyMemory, memory("limits", "512m"), memory("limits", "512Mi")),
            (TinyMemory, memory("requests", "512"), memory("requests", "0")),
        ] {
            assert_eq!(reasons(mistake), [reason]);
            assert_eq!(reasons(correction), []);
        }
    }
}
