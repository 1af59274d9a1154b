//! Installing the chart where the platform is least forgiving. Each test needs a lab of its own, with no chart.

mod ipv6;
mod restricted;

use crate::support::*;
use crate::together::backups::{ends, take};

/// Installs the chart with these values and no others.
fn install(values: Value) {
    let file = in_lab("values.json");
    std::fs::write(&file, values.to_string()).unwrap();
    let chart = in_checkout(&format!("dist/quorate-{}.tgz", env!("CARGO_PKG_VERSION")));
    run(&format!("helm upgrade --install quorate {chart} -n quorate --create-namespace --values {file} --wait"));
}

/// A cluster with TLS forms, rolls, is backed up in both ways, and is restored. `inspect` sees it while it all runs,
/// and then the restored one, whose spec differs by `for_copy`.
fn life_cycle(space: &Space, spec: Value, for_copy: Value, inspect: impl Fn(&Cluster)) {
    let s3 = S3::start(space, 9005);
    let tls = json!({"client": {"managed": {}}, "peer": {"managed": {}}});
    let spec = merged(spec, json!({"tls": tls}));
    let backup = json!({"schedule": "@yearly", "continuous": {}, "destination": s3.location("demo")});
    space.roll_briskly();
    let demo = space.demo(merged(spec.clone(), json!({"backup": backup})));
    println!("it has formed");

    let writer = demo.writer();
    let before = demo.processes();
    demo.change(json!({"options": {"snapshotCount": 99}}));
    let after = demo.processes();
    assert!(demo.members().iter().all(|member| before[member] != after[member]), "{before:?} {after:?}");
    writer.finish();
    println!("it has rolled");

    take(space, "manual", s3.location("demo"));
    ends(space, "manual", "Complete");
    demo.client().put("key", "only in the change log");
    archive::caught_up(&demo, || s3.listing("demo"));
    until("the operator has heard from the shipper", || demo.holds("BackedUp"));
    // These run a Pod, and forward a port.
    demo.quorate("backup verify").exited(0);
    contains(&demo.answers(), "rollout restart");
    inspect(&demo);
    space.of("EtcdCluster").delete("demo");
    until("it is gone", || demo.object().is_null());
    println!("it is backed up");

    let restore = json!({"restore": {"source": {"archive": s3.location("demo")}}});
    let copy = space.create("copy", merged(merged(spec, for_copy), json!({"bootstrap": restore})));
    copy.ready_with(&[0, 1, 2]);
    assert_eq!(copy.client().get("key").as_deref(), Some("only in the change log"));
    inspect(&copy);
}
