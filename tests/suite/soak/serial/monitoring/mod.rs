//! The chart's monitors, the alerts and the dashboards, against a real Prometheus.

mod prometheus;

use crate::support::*;
use crate::together::backups::shelf;
use prometheus::{Prometheus, monitor};

#[test]
fn every_query_has_data_on_each_version_and_members_raise_their_alerts() {
    let space = Space::new("monitoring");
    assert_eq!(monitor("PodMonitor", "")["spec"]["namespaceSelector"], json!({"any": true}));
    let pod_monitor = monitor("PodMonitor", &format!("--set watch.namespace={}", space.name));
    let prometheus = Prometheus::start(&monitor("ServiceMonitor", ""), &pod_monitor);

    let backup = json!({"schedule": "@yearly", "continuous": {}, "verify": {}, "destination": shelf(&space).0});
    let old = space.create("old", json!({"version": "3.5.36", "replicas": 2, "tls": {"peer": {"managed": {}}}}));
    let demo = space.create("demo", json!({"version": "3.6.17"}));
    let new = space.create("new", json!({"version": "3.7.4", "replicas": 2, "backup": backup}));
    let adopted = adopt_a_pod_that_declares_no_metrics_port(&space);
    let clusters = [&old, &demo, &new];
    clusters.iter().for_each(|cluster| cluster.ready());
    let writers = clusters.map(Cluster::writer);
    new.reaches("BackupVerified", "Restored");
    new.reaches("BackedUp", "OnSchedule");

    each_member_is_one_target(&prometheus, &space);
    for cluster in clusters {
        the_members_have_all_that_is_asked_of_them(&prometheus, cluster);
    }
    drop(writers);
    only_leader_changes_outside_a_rollout_raise_an_alert(&prometheus, &demo);

    adopted.change(json!({"replicas": 0}));
    give_policies_something_to_report(&new);
    a_member_whose_pod_is_gone_raises_an_alert(&prometheus, &demo);
    for query in queries("dashboard.json") {
        prometheus.has_data(&query);
    }
    for selector in selectors_of_alerts(&prometheus, "quorate_") {
        prometheus.has_data(&selector);
    }
    for rule in prometheus.alert_rules() {
        assert_eq!(rule["health"], "ok", "{rule}");
    }
}

fn adopt_a_pod_that_declares_no_metrics_port(space: &Space) -> Cluster<'_> {
    let command = json!({"command": ["etcd", "--listen-metrics-urls=http://0.0.0.0:2381"]});
    let source = Source::unstarted_stateful_set(space, 1, command);
    until("the source is ready", || space.of("StatefulSet").get("etcd")["status"]["readyReplicas"] == 1);
    run(&source.command("--apply"));
    source.cluster().ready();
    source.cluster()
}

fn each_member_is_one_target(prometheus: &Prometheus, space: &Space) {
    let members = ["demo-0", "demo-1", "demo-2", "etcd-0", "new-0", "new-1", "old-0", "old-1"];
    let targets = r#"up{job="quorate-members"}"#;
    let joined = format!("{targets} == 1 and on (namespace, cluster, member) quorate_member_healthy == 1");
    until("each member is scraped, with the labels that the operator gives it", || {
        prometheus.members(&joined) == members
    });
    assert!(!space.of("Pod").list("app.kubernetes.io/name=quorate-agent").is_empty());
    assert_eq!(prometheus.members(targets), members);
}

fn the_members_have_all_that_is_asked_of_them(prometheus: &Prometheus, cluster: &Cluster) {
    let members = cluster.members();
    let all_have = |query: &str| {
        until(&format!("`{query}` has data for {members:?}"), || {
            let mut found = prometheus.members(query);
            found.dedup();
            found == members
        });
    };
    for query in queries("member-dashboard.json") {
        let query = query.replace("$namespace", &cluster.space.name).replace("$cluster", &cluster.name);
        all_have(&query.replace("$__rate_interval", "1m"));
    }
    let version = text(&cluster.object()["spec"]["version"]);
    let running = format!(r#"etcd_server_version{{cluster="{}", server_version="{version}"}}"#, cluster.name);
    for selector in selectors_of_alerts(prometheus, "etcd_") {
        all_have(&format!("{selector} and on (member) {running}"));
    }
}

fn only_leader_changes_outside_a_rollout_raise_an_alert(prometheus: &Prometheus, demo: &Cluster) {
    let alert = r#"ALERTS{alertname="EtcdLeaderChangesOften", cluster="demo"}"#;
    let changed_at = jiff::Timestamp::now().as_second();
    demo.change(json!({"options": {"snapshotCount": 5000}}));
    let restarted = format!(r#"process_start_time_seconds{{cluster="demo"}} >= {changed_at}"#);
    until("the new processes are scraped", || prometheus.members(&restarted) == demo.members());
    assert_eq!(prometheus.query(&format!("last_over_time({alert}[1h])")), [Value::Null; 0]);

    let ids: Vec<_> = demo.members().iter().map(|name| text(&demo.member(name)["memberID"])).collect();
    // The first of these may lead already.
    for id in ids.iter().cycle().take(5) {
        demo.etcdctl(&format!("move-leader {id}")).exited(0);
    }
    prometheus.has_data(alert);
}

/// A hold with an end, a shadow's comparisons, and a refusal by the guard.
fn give_policies_something_to_report(cluster: &Cluster) {
    let space = cluster.space;
    let start = (jiff::Timestamp::now() + jiff::SignedDuration::from_hours(12)).strftime("%H:00").to_string();
    space.policy("gate", "builtin", json!({"windows": [{"start": start, "duration": "1h", "timeZone": "UTC"}]}));
    cluster.edit(json!({"options": {"snapshotCount": 5000}}));
    cluster.reaches("Held", "Held");
    space.create_policy("membership", json!({"module": {"builtin": {}}, "mode": "Shadow"}));
    space.policy("membership", "hostile", json!({"attack": "remove-everything"}));
}

fn a_member_whose_pod_is_gone_raises_an_alert(prometheus: &Prometheus, demo: &Cluster) {
    let space = demo.space;
    let quotas = space.of("ResourceQuota");
    quotas.create("no-more-pods", json!({"spec": {"hard": {"pods": "0"}}}));
    until("the quota is in force", || quotas.get("no-more-pods")["status"]["hard"]["pods"] == "0");
    space.of("Pod").delete("demo-1");

    let alert = format!(r#"ALERTS{{alertname="EtcdMemberDown", alertstate="firing", namespace="{}"}}"#, space.name);
    prometheus.has_data(&alert);
    assert_eq!(prometheus.members(&alert), ["demo-1"]);
    assert_eq!(prometheus.members(r#"up{cluster="demo"}"#), ["demo-0", "demo-2"]);
}

fn queries(dashboard: &str) -> Vec<String> {
    let file = std::fs::read_to_string(in_checkout(&format!("deploy/monitoring/{dashboard}"))).unwrap();
    let dashboard: Value = serde_json::from_str(&file).unwrap();
    let targets = items(&dashboard["panels"]).iter().flat_map(|panel| items(&panel["targets"]));
    let queries: Vec<_> = targets.map(|target| text(&target["expr"])).collect();
    assert!(!queries.is_empty());
    queries
}

/// Each metric of this prefix that an alert reads, with the labels that it asks for.
fn selectors_of_alerts(prometheus: &Prometheus, prefix: &str) -> Vec<String> {
    // Prometheus gives each query back with no space inside a selector.
    let queries: Vec<_> = prometheus.alert_rules().iter().map(|rule| text(&rule["query"])).collect();
    let words = queries.iter().flat_map(|query| query.split([' ', '(', ')', '[']));
    let selectors: Vec<_> = words.filter(|word| word.starts_with(prefix)).map(String::from).collect();
    assert!(!selectors.is_empty());
    selectors
}
