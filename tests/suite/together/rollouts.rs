//! Restarting members for a new spec, and refusing to for a bad one.

use crate::support::*;

/// Takes a new cluster up through every minor version and down one again, under a writing client.
pub fn upgrade_and_downgrade(space: &Space, replicas: u32) -> Cluster<'_> {
    let demo = space.demo(
        json!({"replicas": replicas, "version": "3.5.36", "extraArgs": ["--experimental-initial-corrupt-check"]}),
    );
    let writer = demo.writer();
    let pods = demo.processes();
    let skip = space.of("EtcdCluster").send("PATCH", "/demo", &json!({"spec": {"version": "3.7.4"}}));
    contains(&skip.unwrap_err().message, "the members run 3.5");
    // Two edits in a row get past the API server, and the operator must then refuse.
    demo.edit(json!({"version": "3.6.17", "paused": true}));
    demo.edit(json!({"version": "3.7.4", "paused": false}));
    contains(&demo.reaches("Stalled", "UnsafeVersionChange"), "roll out 3.6.11 or a later 3.6 first");
    assert_eq!(demo.processes(), pods);

    for version in ["3.6.17", "3.7.4", "3.6.17"] {
        demo.change(json!({"version": version}));
        let statuses: Value = serde_json::from_str(&demo.etcdctl("endpoint status -w json").exited(0)).unwrap();
        let running: Vec<_> = items(&statuses).iter().map(|status| text(&status["Status"]["version"])).collect();
        assert_eq!(running, vec![version; replicas as usize]);
    }
    writer.finish();
    demo.ready_with(&Vec::from_iter(0..replicas));
    demo
}

#[test]
fn upgrades_and_downgrades_lose_no_write() {
    let space = Space::new("versions");
    space.roll_briskly();
    upgrade_and_downgrade(&space, 1);
}

#[test]
fn validates_the_successor_before_destroying_anything() {
    let space = Space::new("validate");
    let demo = space.demo(json!({"replicas": 1}));
    let pods = demo.processes();
    let before = space.writes().len();
    assert_ne!(before, 0, "the audit log must show the operator's writes");
    for (spec, undo, reason) in [
        (
            json!({"additionalMetadata": {"labels": {"team": "no spaces!"}}}),
            "additionalMetadata",
            "a valid label must be",
        ),
        (json!({"priorityClassName": "missing"}), "priorityClassName", "no PriorityClass with name missing"),
    ] {
        demo.edit(merged(spec, json!({"replicas": 2, "options": {"snapshotCount": 5}})));
        contains(&demo.reaches("Stalled", "Rejected"), reason);
        demo.change(json!({"replicas": 1, "options": {"snapshotCount": null}, undo: null}));
    }
    let is_harmless = |write: &String| write.starts_with("update") || write.starts_with("create events");
    assert_eq!(space.writes()[before..].iter().find(|write| !is_harmless(write)), None);
    assert_eq!(demo.processes(), pods);
}

#[test]
fn a_full_quota_holds_up_only_a_successor_that_would_not_fit() {
    let space = Space::new("quota");
    let demo = space.demo(json!({"replicas": 1}));
    space.of("ResourceQuota").create("full", json!({"spec": {"hard": {"pods": 1, "requests.cpu": "10m"}}}));
    until("the quota is counted", || space.of("ResourceQuota").get("full")["status"]["used"]["pods"] == "1");
    let pods = demo.processes();
    demo.edit(json!({"resources": {"requests": {"cpu": "20m"}}}));
    contains(&demo.reaches("Stalled", "Rejected"), "exceeded quota");
    assert_eq!(demo.processes(), pods);
    demo.change(json!({"resources": {"requests": {"cpu": "5m"}}}));
    assert_ne!(demo.processes(), pods);
}

#[test]
fn a_failed_step_halts_the_rollout_and_reverting_recovers_it() {
    let space = Space::new("halt");
    let demo = space.demo(json!({}));
    let writer = demo.writer();
    let pods = demo.processes();
    demo.edit(json!({"extraArgs": ["--no-such-flag"]}));
    contains(&demo.reaches("Stalled", "RefusedFlag"), "no-such-flag");
    demo.waits_for("is outdated, but");
    assert_eq!(demo.processes().iter().filter(|(name, process)| pods[*name] == **process).count(), 2);
    assert!(demo.holds("Available"));
    demo.edit(json!({"extraArgs": null}));
    demo.ready_with(&[0, 1, 2]);
    writer.finish();
}

#[test]
fn a_pod_that_admission_rewrites_rolls_once() {
    let space = Space::new("rewritten");
    space
        .of("LimitRange")
        .create("rewrite", json!({"spec": {"limits": [{"type": "Container", "default": {"memory": "3Gi"}}]}}));
    let demo = space.demo(json!({"replicas": 1}));
    demo.change(json!({"version": "3.7.4"}));
    assert_eq!(space.of("Pod").get("demo-0")["spec"]["containers"][0]["resources"]["limits"]["memory"], "3Gi");
    assert_eq!(demo.status()["version"], "3.7.4");
    assert_eq!(space.writes().iter().filter(|write| *write == "delete pods/demo-0").count(), 1);
}

#[test]
fn equivalent_spellings_restart_nothing() {
    let space = Space::new("spelling");
    let demo = space.demo(json!({"replicas": 1, "storage": {"size": "1Gi"}}));
    let pods = demo.processes();
    demo.change(
        json!({"version": "v3.6.17", "storage": {"size": "1024Mi"}, "resources": {"requests": {"cpu": "0.01"}}}),
    );
    assert_eq!(demo.processes(), pods);
}
