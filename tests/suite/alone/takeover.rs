//! An adoption that is cut short at every step.

use crate::support::*;
use std::sync::atomic::AtomicBool;

/// Who owns what, and the spec, with nothing in it that differs from run to run.
fn end_state(source: &Source) -> Vec<String> {
    let (space, etcd) = (source.space, source.cluster());
    etcd.ready();
    until("the source is gone", || space.of("StatefulSet").list("").is_empty());
    let describe = |kind: &str, object: &Value| {
        let owners: Vec<_> = items(&object["metadata"]["ownerReferences"])
            .iter()
            .map(|it| format!("{} {}", it["apiVersion"], it["name"]))
            .collect();
        format!("{kind} {} {owners:?} {}", api::name(object), object["status"]["containerStatuses"][0]["restartCount"])
    };
    let kinds = ["EtcdMember", "Pod", "PersistentVolumeClaim", "Service", "ConfigMap", "PodDisruptionBudget"];
    kinds
        .iter()
        .flat_map(|kind| etcd.children(kind).iter().map(|it| describe(kind, it)).collect::<Vec<_>>())
        .chain([etcd.object()["spec"].to_string()])
        .collect()
}

#[test]
fn killing_the_command_or_the_operator_after_each_write_ends_in_the_same_state() {
    let spaces = ["calm", "command-killed", "operator-killed"].map(Space::new);
    let adopt = |space, run_it: &dyn Fn(&Source)| {
        let source = Source::legacy(space, 1);
        source.operator();
        source.etcdctl("user add root:pw").exited(0);
        source.etcdctl("auth enable").exited(0);
        space.of("Secret").create("root", json!({"stringData": {"password": "pw"}}));
        std::fs::write(in_lab("spec.yaml"), "auth: {enabled: true, rootCredentialsSecretRef: {name: root}}").unwrap();
        let pod = space.of("Pod").uid("etcd-0");
        run_it(&source);
        assert_eq!(space.of("Pod").uid("etcd-0"), pod);
        end_state(&source)
    };
    let flags = format!("--spec {}", in_lab("spec.yaml"));
    let expected = adopt(&spaces[0], &|source| drop(run(&source.command(&format!("{flags} --apply")))));

    let killed = adopt(&spaces[1], &|source| {
        let (relay, line, never) =
            (Relay::start(false), source.command(&format!("{flags} --apply")), AtomicBool::new(false));
        let replicas = || source.space.of("Deployment").get("old")["spec"]["replicas"].take();
        assert_eq!(relay.run_until(&line, Kill::AfterWrite, &never), None);
        assert_eq!(replicas(), 0);
        run("quorate adopt --abort");
        assert_eq!(replicas(), 2);
        // It stops the old operator, creates the cluster, and dismisses the old operator.
        (0..3).for_each(|_| assert_eq!(relay.run_until(&line, Kill::AfterWrite, &never), None));
        assert_eq!((relay.run_until(&line, Kill::AfterWrite, &never), replicas()), (Some(0), json!(0)));
    });
    assert_eq!(killed, expected);

    let killed = adopt(&spaces[2], &|source| {
        let plan: Value = serde_json::from_str(&run(&source.command(&format!("{flags} -o json")))).unwrap();
        let _stopped = operator::stop();
        contains(&try_run(&source.command("--apply")).err, "no Quorate operator is running");
        source.space.of("EtcdCluster").create("etcd", plan["clusters"][0]["manifest"].clone());
        let kills = Relay::start(true).with_a_dying_operator(|| {
            until("it is adopted", || {
                assert_eq!(source.space.of("PodDisruptionBudget").list("").len(), 1);
                contains(&source.etcdctl("get key").err, "user name is empty");
                source.cluster().holds("Ready")
            });
        });
        assert!(kills > 20, "{kills}");
    });
    assert_eq!(killed, expected);
}
