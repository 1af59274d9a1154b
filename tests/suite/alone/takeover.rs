//! An adoption that is cut short at every step.

use crate::support::*;
use std::sync::atomic::AtomicBool;

/// Who owns what, and the spec, with nothing in it that differs from run to run.
fn end_state(source: &Source) -> Vec<String> {
    let space = source.space;
    let etcd = source.cluster();
    etcd.ready();
    until("the source is gone", || space.of("StatefulSet").list("").is_empty());
    let describe = |kind: &str, object: &Value| {
        let owners: Vec<_> = items(&object["metadata"]["ownerReferences"])
            .iter()
            .map(|owner| format!("{} {}", owner["apiVersion"], owner["name"]))
            .collect();
        format!("{kind} {} {owners:?} {}", api::name(object), object["status"]["containerStatuses"][0]["restartCount"])
    };
    let kinds = ["EtcdMember", "Pod", "PersistentVolumeClaim", "Service", "ConfigMap", "PodDisruptionBudget"];
    kinds
        .iter()
        .flat_map(|kind| etcd.children(kind).iter().map(|child| describe(kind, child)).collect::<Vec<_>>())
        .chain([etcd.object()["spec"].to_string()])
        .collect()
}

/// Starts a legacy cluster with authentication, has `adopt` take it over, and gives the end state. `adopt` gets the
/// flags that the command needs for this source.
pub fn state_after(purpose: &str, adopt: impl FnOnce(&Source, &str)) -> Vec<String> {
    let space = Space::new(purpose);
    let source = Source::legacy(&space, 1);
    source.operator();
    source.etcdctl("user add root:pw").exited(0);
    source.etcdctl("auth enable").exited(0);
    space.of("Secret").create("root", json!({"stringData": {"password": "pw"}}));
    std::fs::write(in_lab("spec.yaml"), "auth: {enabled: true, rootCredentialsSecretRef: {name: root}}").unwrap();
    let pod = space.of("Pod").uid("etcd-0");
    adopt(&source, &format!("--spec {}", in_lab("spec.yaml")));
    assert_eq!(space.of("Pod").uid("etcd-0"), pod);
    end_state(&source)
}

pub fn undisturbed_state() -> Vec<String> {
    state_after("calm", |source, flags| {
        run(&source.command(&format!("{flags} --apply")));
    })
}

#[test]
fn killing_the_command_after_each_write_ends_in_the_same_state() {
    let expected = undisturbed_state();
    let killed = state_after("command-killed", |source, flags| {
        let relay = Relay::start(false);
        let line = source.command(&format!("{flags} --apply"));
        let never = AtomicBool::new(false);
        let replicas = || source.space.of("Deployment").get("old")["spec"]["replicas"].take();
        assert_eq!(relay.run_until(&line, Kill::AfterWrite, &never), Ending::Killed);
        assert_eq!(replicas(), 0);
        run("quorate adopt --abort");
        assert_eq!(replicas(), 2);
        // It stops the old operator, creates the cluster, and dismisses the old operator.
        (0..3).for_each(|_| assert_eq!(relay.run_until(&line, Kill::AfterWrite, &never), Ending::Killed));
        assert_eq!(relay.run_until(&line, Kill::AfterWrite, &never), Ending::Exited(Some(0)));
        assert_eq!(replicas(), 0);
    });
    assert_eq!(killed, expected);
}
