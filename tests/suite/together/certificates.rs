//! Certificates that change under a running cluster.

use super::tls::secure;
use crate::support::*;
use jiff::{SignedDuration, Timestamp};

fn soonest_expiry(demo: &Cluster) -> Timestamp {
    let expiry = |certificate: &Value| text(&certificate["notAfter"]).parse::<Timestamp>().unwrap();
    items(&demo.status()["certificates"]).iter().map(expiry).min().unwrap()
}

#[test]
fn certificates_are_renewed_with_no_restart() {
    let space = Space::new("renewal");
    // Renewal leaves a third of this for a busy kubelet to bring the new files to the Pod.
    let demo = space.demo(merged(secure(&space, json!({"lifetime": "90s"})), json!({"replicas": 1})));
    let writer = demo.writer();
    let pods = demo.processes();
    let expiry = soonest_expiry(&demo) + SignedDuration::from_secs(2);
    let longer = json!({"managed": {"lifetime": "15m"}});
    let named = merged(
        longer.clone(),
        json!({"managed": {"dnsNames": ["etcd.corp.example"], "ipAddresses": ["2001:DB8:0::7"]}}),
    );
    demo.edit(json!({"tls": {"peer": longer, "client": named}}));
    until("they are renewed", || {
        let soonest = soonest_expiry(&demo);
        assert!(Timestamp::now() <= soonest + SignedDuration::from_secs(2), "a certificate expired before its renewal");
        soonest > expiry + SignedDuration::from_mins(10)
    });
    until("the first certificates have expired", || Timestamp::now() > expiry);
    for host in ["etcd.corp.example", "2001:db8::7", "::1"] {
        let files = space.secret("demo-client-tls");
        demo.client().with_tls(host, move || files.clone()).put("key", "a new connection");
    }
    assert_eq!(demo.processes(), pods);
    writer.finish();
}

/// Asks for new CAs, calls `meanwhile`, and waits until the old ones are gone.
pub fn rotate_the_ca(demo: &Cluster, meanwhile: impl FnOnce()) {
    let file = |name: &str| demo.space.secret("demo-credentials")[name].clone();
    let first_ca = file("peer-ca.crt");
    let writer = demo.writer();
    let next = json!({"managed": {"caGeneration": 1}});
    demo.edit(json!({"tls": {"peer": next, "client": next}}));
    meanwhile();
    until("only the new CA is left", || {
        !file("peer-ca.crt").contains(&first_ca)
            && file("client-ca.crt").matches("BEGIN").count() == 1
            && demo.holds("Ready")
    });
    writer.finish();
}

/// Of two members, neither is healthy at any stage unless each trusts the other.
#[test]
fn the_ca_rotates() {
    let space = Space::new("rotation");
    space.roll_briskly();
    let demo = space.demo(merged(secure(&space, json!({"caOverlap": "5s"})), json!({"replicas": 2})));
    rotate_the_ca(&demo, || {});
}

#[test]
fn a_plaintext_cluster_moves_to_tls_and_keeps_its_quorum() {
    let space = Space::new("to-tls");
    space.roll_briskly();
    let demo = space.demo(json!({}));
    let plain = demo.writer();
    let since = demo.available_since();
    demo.change(json!({"tls": {"peer": {"managed": {}}, "client": {"managed": {}, "allowPlaintext": true}}}));
    let secure = demo.writer();
    plain.finish();
    demo.change(json!({"tls": {"client": {"allowPlaintext": false}}}));
    secure.finish();
    assert_eq!(demo.etcdctl("member list").exited(0).matches("https://").count(), 6);
    assert!(Client::new(&demo.address("demo")).try_put("key", "value").is_err());
    assert_eq!(demo.available_since(), since);
}
