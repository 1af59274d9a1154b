//! Changing policies while the operator runs.

use crate::support::*;
use quorate_core::record::Effect;

#[test]
fn another_adoption_policy_takes_a_volume_that_the_built_in_one_refuses() {
    let space = Space::new("swap-adoption");
    let provided = space.of("PersistentVolumeClaim").create("data-demo-0", json!({"spec": super::ownership::claim()}));
    let demo = space.create("demo", json!({"replicas": 1}));
    demo.reaches("Stalled", "AdoptionRefused");
    space.policy("adoption", "historic", json!({}));
    demo.ready();
    assert_eq!(demo.uids("PersistentVolumeClaim")["data-demo-0"], provided["metadata"]["uid"]);
}

#[test]
fn other_discovery_and_disowning_policies_choose_other_members() {
    let space = Space::new("swap-choices");
    let demo = space.demo(json!({}));
    contains(&demo.answers(), "discovery dial demo-0, demo-1, demo-2");
    let zone = text(&demo.member("demo-2")["node"]).replace("node", "zone");
    space.policy("discovery", "same-zone", json!({"zone": zone}));
    until("the nearest is asked first", || {
        demo.answers().contains("discovery dial demo-2, demo-0, demo-1: nearest first")
    });

    space.policy("disowning", "historic", json!({}));
    demo.edit(json!({"replicas": 2}));
    demo.ready_with(&[1, 2]);
}

#[test]
fn only_the_canary_changes_and_it_changes_back() {
    let space = Space::new("canary");
    let [canary, stable] = ["canary", "stable"].map(|name| space.create(name, json!({"replicas": 1})));
    space.of("EtcdCluster").patch("canary", json!({"metadata": {"labels": {"tier": "canary"}}}));
    [&canary, &stable].iter().for_each(|cluster| cluster.ready());
    let running = || {
        (
            canary.processes(),
            stable.processes().remove("stable-0"),
            operator::leader()["status"]["containerStatuses"].take(),
        )
    };
    let before = running();

    let bytes = std::fs::read(compiled("hostile")).unwrap();
    let spec = json!({"module": space.store_module("wait", &bytes), "settings": {"attack": "wait"}, "clusterSelector": {"matchLabels": {"tier": "canary"}}});
    let policy = space.create_policy("membership", spec);
    let outranked = space.create_policy("membership", json!({"module": {"builtin": {}}, "priority": -1}));
    until("both serve", || {
        canary.serving("membership")["name"] == policy && stable.serving("membership")["name"] == outranked
    });
    assert_eq!(canary.serving("membership")["digest"], quorate_sandbox::digest(&bytes));
    [&canary, &stable].iter().for_each(|cluster| cluster.edit(json!({"replicas": 2})));
    stable.ready_with(&[0, 1]);
    canary.waits_for(&format!("the membership policy {policy} waits: because I can"));
    contains(&canary.quorate("explain").exited(0), &format!("{policy} waits"));
    let list = || run(&format!("quorate policy list -n {} -o json", space.name)).parse::<Value>().unwrap();
    let is_counted = |listed: &Value| listed["name"] == policy && listed["clusters"] == 1;
    until("it is listed with its one cluster", || items(&list()["policies"]).iter().any(is_counted));
    let module = items(&list()["running"]).iter().find(|module| module["policy"] == policy).cloned().unwrap();
    assert_eq!(module["digest"], quorate_sandbox::digest(&bytes));
    assert_eq!(module["clusters"], json!([format!("{}/canary", space.name)]));
    assert_eq!(running(), before);

    [&policy, &outranked].iter().for_each(|name| api::all("EtcdPolicy").delete(name));
    canary.ready_with(&[0, 1]);
    assert_eq!(canary.serving("membership")["name"], "builtin");
    assert_eq!(canary.processes()["canary-0"], before.0["canary-0"]);
}

#[test]
fn a_shadow_policy_is_counted_and_never_acts() {
    let space = Space::new("shadow");
    let demo = space.demo(json!({"replicas": 1}));
    let module = space.store_module("wait", &std::fs::read(compiled("hostile")).unwrap());
    let policy =
        space.create_policy("membership", json!({"module": module, "settings": {"attack": "wait"}, "mode": "Shadow"}));
    let score = || api::all("EtcdPolicy").get(&policy)["status"]["shadow"].take();
    // At least: a probe that fails changes the enforced answer, and each change counts.
    until("it has agreed", || score()["agreements"].as_u64() >= Some(1));
    demo.edit(json!({"replicas": 2}));
    demo.ready_with(&[0, 1]);
    until("it differs on the promotion", || score()["examples"].to_string().contains("promote demo-1"));
    assert!(score()["differences"].as_u64() >= Some(2));
    contains(&operator::metrics(), &format!(r#"policy="{policy}",result="difference"}} "#));
    assert!(demo.decisions().iter().any(|record| record.policy.name == policy && record.outcome == Effect::Shadow));
}

#[test]
fn the_decision_log_takes_kubernetes_permission() {
    let space = Space::new("permission");
    let demo = space.demo(json!({"replicas": 1}));
    let name = &space.name;
    let kubeconfig = tempfile::NamedTempFile::new().unwrap();
    let path = kubeconfig.path().display();
    std::fs::copy(in_lab("kubeconfig"), &kubeconfig).unwrap();
    run(&format!(
        "kubectl --kubeconfig {path} config set-credentials admin --token {}",
        run(&format!("kubectl -n {name} create token default"))
    ));
    run(&format!("kubectl -n {name} create role tenant --verb get,list --resource etcdclusters.etcd.quorate.dev"));
    run(&format!("kubectl -n {name} create rolebinding tenant --role tenant --serviceaccount {name}:default"));
    let as_tenant = || demo.quorate(&format!("decisions --kubeconfig {path}"));
    until("it is refused at the Lease", || {
        let ran = as_tenant();
        ran.code == 1 && ran.err.contains(r#"cannot get resource "leases""#)
    });
    contains(&demo.quorate(&format!("decisions --now --kubeconfig {path}")).err, r#"cannot get resource "leases""#);
    run(&format!(
        "kubectl -n quorate create rolebinding {name} --role quorate-decisions-reader --serviceaccount {name}:default"
    ));
    until("it is let in", || as_tenant().out.contains(r#""hook":"discovery""#));
}
