//! Status names what is really wrong, and offers a recovery only for a lost quorum.

use crate::support::*;

/// Waits until Stalled has this reason, and gives its message. No recovery may be offered on the way.
#[track_caller]
fn diagnosed(demo: &Cluster, reason: &str) -> String {
    found(&format!("Stalled has the reason {reason}"), || {
        let cluster = demo.object();
        let status = cluster["status"].to_string();
        assert!(!status.contains("approval"), "a recovery is offered: {status}");
        let stalled = api::condition(&cluster, "Stalled");
        (stalled["reason"] == reason).then(|| text(&stalled["message"]))
    })
}

/// Drops the operator's packets to one Pod for as long as it lives, as a NetworkPolicy would.
struct Firewall {
    /// nft, in the network namespace of the Pod's node.
    nft: String,
    table: String,
}

impl Firewall {
    fn around(pod: &Value) -> Self {
        let nft = format!("nsenter --net=/run/netns/{} nft", text(&pod["spec"]["nodeName"]));
        let table = text(&pod["metadata"]["namespace"]);
        let from = text(&operator::leader()["status"]["podIP"]);
        let to = text(&pod["status"]["podIP"]);
        run(&format!("{nft} add table ip {table}"));
        run(&format!("{nft} add chain ip {table} pods {{ type filter hook forward priority 0 ; }}"));
        run(&format!("{nft} add rule ip {table} pods ip saddr {from} ip daddr {to} drop"));
        Self { nft, table }
    }
}

impl Drop for Firewall {
    fn drop(&mut self) {
        try_run(&format!("{} delete table ip {}", self.nft, self.table));
    }
}

#[test]
fn members_that_only_the_operator_cannot_reach_are_not_called_lost() {
    let space = Space::new("unreachable");
    let demo = space.demo(json!({"replicas": 1}));
    let pods = demo.processes();
    let writer = demo.writer();
    let firewall = Firewall::around(&space.of("Pod").get("demo-0"));
    diagnosed(&demo, "Unreachable");
    demo.client().put("key", "clients are served");
    drop(firewall);
    demo.ready();
    writer.finish();
    assert_eq!(demo.processes(), pods);
}

#[test]
fn authentication_that_was_enabled_by_hand_is_named() {
    let space = Space::new("locked-out");
    let demo = space.demo(json!({"replicas": 1}));
    demo.etcdctl("user add root:by-hand").exited(0);
    demo.etcdctl("auth enable").exited(0);
    contains(&diagnosed(&demo, "CannotLogIn"), "spec.auth");

    space.of("Secret").create("root", json!({"stringData": {"password": "by-hand"}}));
    demo.change(json!({"auth": {"enabled": true, "rootCredentialsSecretRef": {"name": "root"}}}));
    demo.client().with_password("by-hand").put("key", "value");
}

#[test]
fn a_misspelt_flag_is_reported_in_etcds_own_words() {
    let space = Space::new("misspelt");
    let demo = space.demo(json!({"replicas": 1}));
    demo.client().put("key", "kept");
    demo.edit(json!({"extraArgs": ["--max-txn-opps=300"]}));
    contains(&diagnosed(&demo, "RefusedFlag"), "flag provided but not defined: -max-txn-opps");
    demo.change(json!({"extraArgs": ["--max-txn-ops=300"]}));
    assert_eq!(demo.client().get("key").as_deref(), Some("kept"));
}

#[test]
fn a_corruption_alarm_that_blames_no_member_is_named() {
    let space = Space::new("nobody-corrupt");
    let demo = space.demo(json!({"replicas": 1}));
    let mut client = demo.client();
    client.put("key", "kept");
    client.raise_corruption(0);
    contains(&client.try_put("key", "refused").unwrap_err(), "corrupt cluster");
    diagnosed(&demo, "Corrupt");
    assert_eq!(api::condition(&demo.object(), "Available")["status"], "False");

    demo.etcdctl("alarm disarm").exited(0);
    demo.ready_with(&[0]);
    assert_eq!(client.get("key").as_deref(), Some("kept"));
}

#[test]
fn fields_that_have_no_effect_are_warned_of() {
    let space = Space::new("unused");
    let demo = space.demo(json!({"replicas": 1}));
    let pods = demo.processes();
    let warns_of = |reason: &str| {
        items(&demo.status()["warnings"])
            .iter()
            .any(|warning| warning["reason"] == reason && !text(&warning["message"]).is_empty())
    };
    demo.change(json!({
        "recovery": {"approval": "a-guess", "fromMember": "demo-0"},
        "bootstrap": {"restore": {"source": {"snapshotRef": {"name": "too-late"}}}},
    }));
    assert!(warns_of("UnusedApproval") && warns_of("UnusedBootstrap"), "{}", demo.status());

    demo.change(json!({"recovery": null, "bootstrap": null}));
    assert!(!warns_of("UnusedApproval") && !warns_of("UnusedBootstrap"), "{}", demo.status());
    assert_eq!(demo.processes(), pods);
}
