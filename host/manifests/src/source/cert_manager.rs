//! Carrying over the issuers of a cluster whose certificates cozystack's operator ordered from cert-manager.

use kube::ResourceExt;
use kube::core::DynamicObject;
use quorate_api::extra_names::ExtraNames;
use quorate_core::model::{Names, Purpose};
use serde_json::{Value, json};

/// Has the spec order what the source ordered, into the same Secrets. Where `changes` name a Secret, that is used.
pub fn keep_issuers(described: &mut Value, source: &DynamicObject, changes: &Value) {
    let names = Names::new("", source.name_any());
    let theirs = &source.data["spec"]["tls"];
    let given = &changes["tls"];

    let peer = &theirs["peer"]["certManager"];
    let peers_mount_it = described["tls"]["peer"]["secretRef"]["name"] == names.issued_secret(Purpose::Peer);
    if peer["issuerRef"].is_object() && peers_mount_it && given["peer"]["secretRef"].is_null() {
        described["tls"]["peer"] = json!({"certManager": {"issuerRef": issuer(&peer["issuerRef"])}});
    }

    let client = &theirs["client"]["certManager"];
    let found = &described["tls"]["client"];
    let servers_mount_it = found["serverSecretRef"]["name"] == names.issued_secret(Purpose::Server);
    let is_mutual = found["operatorClientSecretRef"].is_object();
    let issues_all =
        client["serverIssuerRef"].is_object() && client["operatorClientIssuerRef"].is_object() == is_mutual;
    let names_a_secret =
        ["serverSecretRef", "operatorClientSecretRef"].iter().any(|key| given["client"][key].is_object());
    if servers_mount_it && issues_all && !names_a_secret {
        let mut ours = json!({"serverIssuerRef": issuer(&client["serverIssuerRef"])});
        if is_mutual {
            ours["operatorClientIssuerRef"] = issuer(&client["operatorClientIssuerRef"]);
        }
        described["tls"]["client"] = json!({"certManager": ours});
    }
}

/// The server certificate will be issued again, so the spec asks for what it has now, unless the user's says otherwise.
pub fn keep_names(described: &mut Value, extra_names: ExtraNames) {
    if let Some(issuers) = described.pointer_mut("/tls/client/certManager") {
        let mut with_names = json!(extra_names);
        json_patch::merge(&mut with_names, issuers);
        *issuers = with_names;
    }
}

fn issuer(reference: &Value) -> Value {
    let kind = reference["kind"].as_str().filter(|kind| !kind.is_empty()).unwrap_or("Issuer");
    json!({"name": reference["name"], "kind": kind})
}

#[cfg(test)]
mod tests {
    use super::*;

    fn found() -> Value {
        let client = json!({
            "serverSecretRef": {"name": "etcd-server-tls"},
            "operatorClientSecretRef": {"name": "etcd-operator-client-tls", "caName": "etcd-server-tls"},
        });
        json!({"peer": {"secretRef": {"name": "etcd-peer-tls"}}, "client": client})
    }

    fn adopted(changes: Value) -> Value {
        let issuers = json!({"serverIssuerRef": {"name": "a"}, "operatorClientIssuerRef": {"name": "b"}});
        let peer = json!({"issuerRef": {"name": "c", "kind": "ClusterIssuer"}});
        let tls = json!({"client": {"certManager": issuers}, "peer": {"certManager": peer}});
        let source = serde_json::from_value(json!({"metadata": {"name": "etcd"}, "spec": {"tls": tls}})).unwrap();
        let mut described = json!({"tls": found()});
        keep_issuers(&mut described, &source, &changes);
        keep_names(&mut described, ExtraNames { dns_names: Vec::new(), ip_addresses: vec!["127.0.0.1".into()] });
        described["tls"].take()
    }

    #[test]
    fn the_issuers_are_carried_over() {
        let client = json!({
            "serverIssuerRef": {"name": "a", "kind": "Issuer"},
            "operatorClientIssuerRef": {"name": "b", "kind": "Issuer"},
            "ipAddresses": ["127.0.0.1"],
        });
        let peer = json!({"issuerRef": {"name": "c", "kind": "ClusterIssuer"}});
        assert_eq!(adopted(json!({})), json!({"client": {"certManager": client}, "peer": {"certManager": peer}}));
    }

    #[test]
    fn a_spec_that_names_the_secrets_as_the_last_release_wrote_it_is_left_so() {
        assert_eq!(adopted(json!({"tls": found()})), found());
    }
}
