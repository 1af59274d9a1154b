//! Taking over clusters that something else made.

use crate::support::*;

/// All that must be the same before and after.
fn identity(source: &Source) -> (Value, Vec<Value>, Value) {
    let user = if source.space.of("Secret").get("etcd").is_null() { "" } else { "--user root:bitnami" };
    let mut members: Value =
        serde_json::from_str(&source.etcdctl(&format!("member list -w json {user}")).exited(0)).unwrap();
    members["header"] = members["header"]["cluster_id"].take();
    let pods = source.members.iter().map(|name| source.space.of("Pod").get(name));
    let pods = pods.map(|pod| json!([pod["metadata"]["uid"], pod["status"]["containerStatuses"][0]["containerID"]]));
    (members, pods.collect(), source.space.of("Service").get(source.service)["spec"]["clusterIP"].take())
}

/// Adopts under a writing client, which must notice nothing. Gives the spec that was written for it.
pub fn adopt(source: &Source) -> Value {
    adopt_with(source, "")
}

pub fn adopt_with(source: &Source, flags: &str) -> Value {
    let space = source.space;
    let etcd = source.cluster();
    let writer = Writer::start(source.client().within(std::time::Duration::from_secs(60)), 100);
    let before = identity(source);
    let plan = run(&source.command(flags));
    ["Pod etcd-", "kind: EtcdCluster", "Nothing has been changed"].iter().for_each(|words| contains(&plan, words));
    assert_eq!(space.writes(), [""; 0]);

    run(&source.command(&format!("{flags} --apply")));
    etcd.ready();
    until("the Service has the new selector", || {
        space.of("Service").get(source.service)["spec"]["selector"]["etcd.quorate.dev/role"] == "voter"
    });
    assert_eq!(writer.finish().failures, [""; 0]);
    assert_eq!(identity(source), before);
    assert!(space.of("StatefulSet").list("").is_empty());
    assert_eq!(space.of("PodDisruptionBudget").list("").iter().map(api::name).collect::<Vec<_>>(), ["etcd"]);
    gitops::assert_protected(&etcd);
    etcd.object()["spec"].take()
}

/// A Pod that the source made must still find all that it needs to start.
pub fn restart_a_container(source: &Source) {
    let member = &source.members[0];
    source.cluster().crash(member);
    until("its container has restarted", || {
        let container = &source.space.of("Pod").get(member)["status"]["containerStatuses"][0];
        container["restartCount"].as_u64() > Some(0) && container["ready"] == true
    });
}

/// Adds a member to an adopted cluster, and then moves all members to Pods of the operator's making.
pub fn grow_and_upgrade(source: &Source) {
    let etcd = source.cluster();
    let writer = Writer::start(source.client(), 100);
    source.space.roll_briskly();
    etcd.change(json!({"replicas": source.members.len() + 1}));
    etcd.change(json!({"version": "3.7.4"}));
    assert_eq!(etcd.status()["version"], "3.7.4");
    writer.finish();
}

#[test]
fn a_plain_stateful_set_is_adopted_in_place() {
    let space = Space::new("adopt-set");
    let source = Source::stateful_set(&space, 2);
    let spec = adopt(&source);
    assert_eq!(
        (&spec["extraArgs"], &spec["options"]["quotaBackendBytes"]),
        (&json!(["--max-txn-ops=300"]), &json!("2Gi"))
    );
    grow_and_upgrade(&source);
    assert_eq!(source.cluster().members(), ["etcd-0", "etcd-1", "etcd-2"]);
}

#[test]
fn a_bitnami_release_is_adopted_and_its_hooked_pods_are_replaced() {
    let space = Space::new("adopt-bitnami");
    let source = Source::bitnami(&space, 1);
    let no_password = source.spec_flag("auth: {enabled: false}");
    let refusal = try_run(&source.command(&format!("{no_password} --apply"))).err;
    contains(&refusal, "cannot log in to etcd as root with no password");
    contains(&refusal, "rootCredentialsSecretRef: {name: SECRET}");

    let secrets = space.of("Secret");
    for secret in secrets.list("") {
        secrets.patch(&api::name(&secret), json!({"metadata": {"labels": {"app.kubernetes.io/instance": "etcd"}}}));
    }
    let spec = adopt(&source);
    assert_eq!(spec["securityContext"]["runAsUser"], 1001);
    for name in [&spec["auth"]["rootCredentialsSecretRef"]["name"], &spec["auth"]["jwt"]["secretName"]] {
        until("the chart's Secret is protected from pruning", || gitops::is_protected(&secrets.get(&text(name))));
    }
    let writer = Writer::start(source.client(), 100);
    source.cluster().change(json!({"options": {"snapshotCount": 500}}));
    writer.finish();
    assert_eq!(source.cluster().members(), ["etcd-1"]);
    assert_eq!(space.of("Pod").get("etcd-1")["spec"]["serviceAccountName"], "etcd");
    assert_eq!(source.client().get("stop-hook"), None);
    contains(&source.cluster().etcdctl("get key").err, "user name is empty");
}

#[test]
fn a_cozystack_cluster_is_adopted_in_place() {
    let space = Space::new("adopt-cozystack");
    let source = Source::cozystack(&space, 1);
    source.operator();
    adopt(&source);
    for kind in ["EtcdCluster", "EtcdMember"] {
        assert!(api::define(sources::COZYSTACK, kind, &space).list("").is_empty(), "{kind}");
    }

    super::ledger::survives_a_replace(&source.cluster());

    // The operator's own Pod must serve the source's data with the source's certificates.
    source.client().put("key", "kept");
    source.cluster().delete_pod(&source.members[0]);
    assert_eq!(source.client().get("key").as_deref(), Some("kept"));
}

#[test]
fn an_unfit_source_is_refused_with_nothing_changed() {
    let space = Space::new("unfit");
    let source = Source::stateful_set(&space, 2);
    let refused = |words| {
        let ran = try_run(&source.command("--apply"));
        assert!(ran.code == 1 && ran.err.contains(words), "{}", ran.err);
    };
    let added = found("etcd takes a learner", || {
        Some(source.etcdctl("member add new --learner --peer-urls http://127.0.0.1:2380")).filter(|ran| ran.code == 0)
    });
    refused("is a learner");
    source.etcdctl(&format!("member remove {}", added.out.split_whitespace().nth(1).unwrap())).exited(0);

    let claims = space.of("PersistentVolumeClaim");
    let landlord = api::owner(&space.of("ConfigMap").create("landlord", json!({})));
    claims.patch("store-etcd-1", json!({"metadata": {"ownerReferences": landlord}}));
    refused("PersistentVolumeClaim store-etcd-1 belongs to ConfigMap landlord");
    claims.patch("store-etcd-1", json!({"metadata": {"ownerReferences": null}}));

    space.of("StatefulSet").patch("etcd", json!({"spec": {"replicas": 1}}));
    until("one has stopped", || space.of("Pod").get("etcd-1").is_null());
    refused("it has no quorum");
    claims.delete("store-etcd-0");
    refused("the volume store-etcd-0 of etcd-0 is missing");
    assert_eq!(space.writes(), [""; 0]);

    // The operator makes the same checks for a manifest that is written by hand.
    let etcd = space.create("etcd", json!({"bootstrap": {"adopt": {"kind": "StatefulSet", "name": "etcd"}}}));
    contains(&etcd.reaches("Stalled", "SourceRefused"), "is missing");
    assert!(
        space
            .writes()
            .iter()
            .all(|write| write.starts_with("update etcdclusters") || write.starts_with("create events"))
    );
}

/// One test, since the command sees the legacy resources of every namespace.
#[test]
fn hand_off_from_the_legacy_operator() {
    let space = Space::new("adopt-legacy");
    let source = Source::legacy(&space, 2);
    let resources = api::define(sources::LEGACY, "EtcdCluster", &space);
    source.operator();
    let replicas = || space.of("Deployment").get("old")["spec"]["replicas"].take();
    let old_set = super::survival::backed_up(&space.of("StatefulSet").get("etcd"));

    source.give_operator_its_role();
    let plan = run(&format!("quorate adopt legacy/etcd -n {}", space.name));
    contains(&plan, &format!("The operator {}/old is scaled to zero", space.name));

    resources.create("other", json!({}));
    contains(&try_run(&source.command("--apply")).err, "other would be left with no operator");
    resources.delete("other");

    // A Pod that will not go holds the command just after it has stopped the old operator.
    let lingering = json!({"metadata": {"labels": {"is": "old"}, "ownerReferences": api::owner(&space.of("Deployment").get("old"))}, "spec": {"containers": [{"name": "it", "image": "lab.local/pause:1"}], "terminationGracePeriodSeconds": 1}});
    space.of("Pod").create("lingering", lingering);
    contains(&try_run(&source.command("--apply --timeout 2")).err, "did not stop in time");
    assert_eq!(replicas(), 2, "a failure must restore the old operator");
    for signal in ["INT", "TERM", "KILL"] {
        let mut command = Daemon::start(&source.command("--apply"), "adopt");
        until("it has stopped the old operator", || replicas() == 0);
        command.signal(signal);
        command.0.wait().unwrap();
        assert_eq!(replicas(), if signal == "KILL" { 0 } else { 2 });
    }
    try_run(&source.command("--apply --timeout 1"));
    assert_eq!(replicas(), 2, "a second run must not record zero as the number to go back to");
    space.of("Pod").delete("lingering");

    assert_eq!(adopt(&source)["options"]["quotaBackendBytes"], "1020054732");
    assert_eq!(replicas(), 0, "success must leave the old operator stopped");
    assert!(
        space.of("Deployment").get("old")["metadata"]["annotations"]["etcd.quorate.dev/replicas-before-adoption"]
            .is_null()
    );
    restart_a_container(&source);

    // The incident: the old resource comes back, takes all that it once had, and is deleted with the headless Service.
    let etcd = source.cluster();
    let services = space.of("Service");
    let owner = api::owner(&resources.create("etcd", json!({})));
    source.overwrite_as_legacy(&owner);
    until("all is taken back", || {
        let is_ours = |object: Value| object["metadata"]["ownerReferences"] == api::owner(&etcd.object());
        let state = space.of("ConfigMap").get("etcd-cluster-state");
        let is_sealed = state["data"]["ETCD_INITIAL_CLUSTER_STATE"] == "existing" && state["binaryData"].is_object();
        let others = [services.get("etcd"), services.get("etcd-headless"), space.of("PodDisruptionBudget").get("etcd")];
        is_sealed && is_ours(state) && others.into_iter().all(is_ours)
    });
    contains(&etcd.reaches("Stalled", "SourceReappeared"), "EtcdCluster etcd of etcd.aenix.io");
    etcd.change(json!({"paused": true}));
    services.patch("etcd-headless", json!({"metadata": {"ownerReferences": owner}}));
    resources.delete("etcd");
    let resolves = || {
        std::net::ToSocketAddrs::to_socket_addrs(&format!(
            "etcd-0.etcd-headless.{}.svc.cluster.local.:2380",
            space.name
        ))
        .is_ok()
    };
    until("the garbage collector has taken the members' names", || !resolves());
    etcd.edit(json!({"paused": false}));
    until("they resolve again", resolves);

    // Its StatefulSet comes back too. It must not make a Pod, even on a volume that is no member's.
    let later_names = json!({"spec": {"ordinals": {"start": 7}, "replicas": 1}});
    space.of("StatefulSet").create("etcd", merged(old_set.clone(), later_names));
    contains(&etcd.reaches("Stalled", "SourceReappeared"), "exists again");
    let is_refused = |words: &str| json!(space.of("Event").list("")).to_string().contains(words);
    until("the StatefulSet is refused a second cluster", || is_refused("Quorate has adopted the cluster etcd"));

    // Nor may any other StatefulSet make one on a member's volume.
    let mut copy = merged(old_set, json!({"spec": {"replicas": 1, "volumeClaimTemplates": null}}));
    copy["spec"]["template"]["spec"]["volumes"] =
        json!([{"name": "data", "persistentVolumeClaim": {"claimName": "data-etcd-0"}}]);
    space.of("StatefulSet").create("copy", copy);
    until("it is refused the volume", || is_refused("its volume belongs to the EtcdMember etcd-0"));
}
