//! What is legal in a spec, and unwise. The chart's `warnings.yaml` says the same as a manifest is applied.

use quorate_api::cluster::{EtcdClusterSpec, Medium};
use quorate_core::model::{Warning, WarningReason};

/// Less memory than this is a slip, such as 512m for 512Mi.
const LEAST_MEMORY: u64 = 1 << 20;

pub(super) fn all(spec: &EtcdClusterSpec) -> Vec<Warning> {
    let found = [
        (WarningReason::EvenSize, even_size(spec)),
        (WarningReason::UnusedPassword, unused_password(spec)),
        (WarningReason::EmptyTls, empty_tls(spec)),
        (WarningReason::OneMemberInMemory, one_member_in_memory(spec)),
        (WarningReason::TinyMemory, tiny_memory(spec)),
    ];
    found.into_iter().filter_map(|(reason, message)| Some(Warning { reason, message: message? })).collect()
}

fn even_size(spec: &EtcdClusterSpec) -> Option<String> {
    let replicas = spec.replicas;
    match replicas {
        2 => Some("a cluster of 2 stops when either member does. Set replicas to 3".into()),
        _ if replicas > 0 && replicas % 2 == 0 => {
            let fewer = replicas - 1;
            let more = replicas + 1;
            Some(format!(
                "a cluster of {replicas} survives no more failures than one of {fewer}. Set replicas to {fewer} or {more}"
            ))
        }
        _ => None,
    }
}

fn unused_password(spec: &EtcdClusterSpec) -> Option<String> {
    let is_unused = spec.auth.root_credentials_secret_ref.is_some() && !spec.auth.enabled;
    let message = "auth.rootCredentialsSecretRef has no effect, and nobody is asked for a password. Set auth.enabled \
                   to true, or remove the reference";
    is_unused.then(|| message.into())
}

fn empty_tls(spec: &EtcdClusterSpec) -> Option<String> {
    let is_empty = spec.tls.as_ref().is_some_and(|tls| tls.client.is_none() && tls.peer.is_none());
    let message = "tls has neither client nor peer, so nothing is encrypted. Set tls: {client: {managed: {}}, peer: \
                   {managed: {}}}, or remove tls";
    is_empty.then(|| message.into())
}

fn one_member_in_memory(spec: &EtcdClusterSpec) -> Option<String> {
    let is_alone = spec.replicas == 1 && spec.storage.medium == Medium::Memory;
    is_alone.then(|| "with one member in Memory, all data is lost when its Pod goes. Set replicas to 3".into())
}

fn tiny_memory(spec: &EtcdClusterSpec) -> Option<String> {
    let resources = spec.resources.as_ref()?;
    [("requests", &resources.requests), ("limits", &resources.limits)].into_iter().find_map(|(field, amounts)| {
        let bytes = amounts.get("memory")?.units().ok()?;
        let is_tiny = bytes > 0 && bytes < LEAST_MEMORY;
        is_tiny
            .then(|| format!("resources.{field}.memory is less than 1Mi. Write megabytes as in 512Mi, not 512m or 512"))
    })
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
