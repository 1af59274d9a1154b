//! Certificates that change under a running cluster.

use crate::support::*;
use crate::together::tls::secure;

#[test]
fn leaves_renew_and_the_ca_rotates_even_when_the_operator_is_killed() {
    let space = Space::new("rotation");
    space.roll_briskly();
    let demo = space.demo(secure(&space, json!({"lifetime": "60s", "caOverlap": "5s"})));
    let file = |name: &str| space.secret("demo-credentials")[name].clone();
    let (writer, pods, first_ca) = (demo.writer(), demo.processes(), file("peer-ca.crt"));
    let soonest_expiry = || {
        let expiry = |it: &Value| text(&it["notAfter"]).parse::<jiff::Timestamp>().unwrap();
        items(&demo.status()["certificates"]).iter().map(expiry).min().unwrap()
    };
    let expiry = soonest_expiry() + jiff::SignedDuration::from_secs(2);
    // The next ones must outlast the kubelet's back-off, since nothing is renewed while the operator is dead.
    let longer = json!({"managed": {"lifetime": "15m"}});
    demo.edit(json!({"tls": {"peer": longer, "client": longer}}));
    until("the first certificates have expired", || jiff::Timestamp::now() > expiry);
    assert!(soonest_expiry() > expiry + jiff::SignedDuration::from_mins(10));
    demo.client().try_put("key", "a new connection").unwrap();
    assert_eq!(demo.processes(), pods);

    let (next, since) = (json!({"managed": {"caGeneration": 1}}), demo.available_since());
    demo.edit(json!({"tls": {"peer": next, "client": next}}));
    for stage in 0..3 {
        until("a restart has begun", || demo.answers().contains("rollout restart"));
        operator::kill_container(&operator::leader());
        let before = demo.processes();
        until(&format!("stage {stage} has reached every member"), || {
            Some(demo.processes()).is_some_and(|now| {
                now.len() == 3 && now.iter().filter(|(name, it)| before.get(*name) != Some(it)).count() >= 2
            }) && demo.quorate("decisions").code == 0
        });
    }
    until("only the new CA is left", || {
        !file("peer-ca.crt").contains(&first_ca)
            && file("client-ca.crt").matches("BEGIN").count() == 1
            && demo.holds("Ready")
    });
    writer.finish();
    assert_eq!(demo.available_since(), since);
    operator::restart();
}
