//! More than one operator, and more than one cluster.

use crate::support::*;

#[test]
fn a_frozen_leader_is_taken_over_from_and_stops_when_it_wakes() {
    let _stopped = operator::stop();
    let space = Space::new("standby");
    let holder = || text(&operator::lease()["spec"]["holderIdentity"]);
    let mut first = Daemon::start("quorate run -n quorate --pod-name first", "local-operator");
    until("it leads", || holder() == "first");
    let mut second = Daemon::start("quorate run -n quorate --pod-name second", "local-operator");
    let demo = space.demo(json!({"replicas": 1}));
    assert_eq!(holder(), "first");
    first.signal("STOP");
    demo.edit(json!({"replicas": 2}));
    demo.ready_with(&[0, 1]);
    first.signal("CONT");
    assert_eq!((first.0.wait().unwrap().code(), holder()), (Some(1), "second".into()));
    second.signal("TERM");
    assert_eq!((second.0.wait().unwrap().code(), holder()), (Some(0), String::new()));
}

#[test]
fn shards_keep_to_their_clusters_and_rollouts_take_turns_but_repairs_do_not() {
    let _stopped = operator::stop();
    let space = Space::new("shard");
    let elsewhere = Space::new("elsewhere");
    let _operator = operator::local(&format!(
        "--watch-namespace {} --cluster-selector shard!=b --max-concurrent-rollouts 1",
        space.name
    ));
    space
        .of("EtcdCluster")
        .create("other", json!({"metadata": {"labels": {"shard": "b"}}, "spec": Space::spec(json!({}))}));
    let unwatched = elsewhere.create("demo", json!({}));
    let [first, second] = ["first", "second"].map(|name| space.create(name, json!({"replicas": 1})));
    [&first, &second].iter().for_each(|cluster| cluster.ready());
    assert!(unwatched.status().is_null() && space.of("EtcdCluster").get("other")["status"].is_null());

    // A rollout that cannot finish keeps the one turn for a while.
    first.edit(json!({"extraArgs": ["--no-such-flag"]}));
    until("it has restarted", || first.member("first-0")["problem"] == "crash-loop");
    let pods = second.processes();
    second.edit(json!({"options": {"snapshotCount": 9}}));
    second.waits_for("waits for its turn");
    assert_eq!(second.processes(), pods);
    second.delete_pod("second-0");
    first.change(json!({"extraArgs": null}));
    second.ready();
}

#[test]
fn upgrading_and_uninstalling_the_chart_restart_no_etcd() {
    let space = Space::new("chart");
    let demo = space.demo(json!({"replicas": 1}));
    let pods = demo.processes();
    let values = in_lab("values.json");
    std::fs::write(&values, run("helm -n quorate get values quorate -o json")).unwrap();
    let install = |flags: &str| {
        try_run(&format!(
            "helm -n quorate upgrade --install quorate {} --values {values} --force-conflicts --wait {flags}",
            in_checkout("deploy/chart")
        ))
    };
    contains(&install("--set log.formt=json").err, "formt");
    install("--set replicas=2 --set log.level=debug").exited(0);
    demo.change(json!({"progressDeadlineSeconds": 1}));
    run("helm -n quorate uninstall quorate --wait");
    assert!(demo.holds("Ready"));
    demo.client().put("key", "with no operator");
    install("").exited(0);
    demo.change(json!({"progressDeadlineSeconds": 2}));
    assert_eq!(demo.processes(), pods);

    let plugins = tempfile::tempdir().unwrap();
    std::os::unix::fs::symlink(binary(), plugins.path().join("kubectl-quorate")).unwrap();
    let path = format!("PATH={}:{}", plugins.path().display(), std::env::var("PATH").unwrap());
    contains(&run(&format!("env {path} kubectl quorate status demo -n {}", space.name)), "demo is Ready");
}
