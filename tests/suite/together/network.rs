//! The client Service, the disruption budget and the NetworkPolicy, as a real API server takes them.
//!
//! No Pod needs to run for that, so these clusters fit no node. The lab enforces no NetworkPolicy.

use crate::support::*;

fn unscheduled(space: &Space, spec: Value) -> Cluster<'_> {
    space.create("demo", merged(json!({"replicas": 1, "nodeSelector": {"no": "node"}}), spec))
}

/// Whether the object has all that the pattern has. Null stands for what it must lack.
fn matches(object: &Value, pattern: &Value) -> bool {
    match pattern {
        Value::Object(fields) => fields.iter().all(|(key, field)| matches(&object[key], field)),
        Value::Array(wanted) => {
            items(object).len() == wanted.len()
                && items(object).iter().zip(wanted).all(|(one, other)| matches(one, other))
        }
        _ => object == pattern,
    }
}

#[track_caller]
fn becomes(objects: &api::Objects, name: &str, pattern: &Value) {
    until(&format!("{name} has {pattern}"), || matches(&objects.get(name), pattern));
}

/// Fails if the operator takes what the API server has made of its writes for drift, and so goes on writing.
#[track_caller]
fn assert_at_rest(demo: &Cluster) {
    let writes = || {
        demo.reconcile();
        let kinds = ["services", "poddisruptionbudgets", "networkpolicies"];
        demo.space.writes().into_iter().filter(|write| kinds.iter().any(|kind| write.contains(kind))).count()
    };
    assert_eq!(writes(), writes());
}

#[test]
fn the_client_service_follows_the_spec_in_place() {
    let space = Space::new("service");
    let services = space.of("Service");
    let other = services.create("other", json!({"spec": {"type": "NodePort", "ports": [{"port": 80}]}}));
    let node_port = &other["spec"]["ports"][0]["nodePort"];
    let demo = unscheduled(&space, json!({"service": {"type": "NodePort", "ports": [{"nodePort": node_port}]}}));
    contains(&demo.reaches("Stalled", "Rejected"), "port is already allocated");
    demo.reaches("Ready", "Network");
    becomes(&services, "demo", &json!({"spec": {"type": "ClusterIP"}}));
    until("the member is made all the same", || demo.children("Pod").len() == 1);
    let identity = || (services.uid("demo"), demo.address("demo"), demo.uids("Pod"));
    let before = identity();
    services.delete("other");
    demo.reconcile();
    becomes(
        &services,
        "demo",
        &json!({"spec": {"type": "NodePort", "ports": [{"port": 2379, "nodePort": node_port}]}}),
    );

    let balanced = json!({
        "type": "LoadBalancer",
        "ports": [{"name": "client", "port": 443, "appProtocol": "grpc"}, {"name": "metrics", "port": 2381}],
        "loadBalancerSourceRanges": ["192.0.2.0/24"],
        "loadBalancerClass": "example.com/own",
        "allocateLoadBalancerNodePorts": true,
        "externalTrafficPolicy": "Local",
        "internalTrafficPolicy": "Local",
        "trafficDistribution": "PreferClose",
        "sessionAffinity": "ClientIP",
        "ipFamilyPolicy": "PreferDualStack",
        "ipFamilies": services.get("demo")["spec"]["ipFamilies"],
    });
    let metadata = json!({"labels": {"team": "edge"}, "annotations": {"example.com/internal": "true"}});
    let everywhere = json!({"labels": {"team": "storage"}});
    demo.edit(json!({"service": merged(balanced.clone(), metadata.clone()), "additionalMetadata": everywhere}));
    let as_asked = json!({"metadata": metadata, "spec": balanced});
    becomes(&services, "demo", &as_asked);
    assert_eq!(services.get("demo")["spec"]["ports"][0]["nodePort"], *node_port);
    becomes(&services, "demo-aliases", &json!({"spec": {"type": "ClusterIP", "ports": [{"port": 2379}]}}));
    assert_at_rest(&demo);

    let drift = json!({"loadBalancerSourceRanges": null, "selector": {"app": "other"}, "ports": [{"port": 80}]});
    services.patch(
        "demo",
        json!({"metadata": {"annotations": {"example.com/internal": null, "theirs": "kept"}}, "spec": drift}),
    );
    becomes(&services, "demo", &as_asked);

    demo.edit(json!({"service": null}));
    let usual = json!({
        "type": "ClusterIP",
        "selector": {"app": null},
        "ports": [{"name": "client", "port": 2379, "nodePort": null, "appProtocol": null}],
        "loadBalancerSourceRanges": null,
        "loadBalancerClass": null,
        "externalTrafficPolicy": null,
        "internalTrafficPolicy": "Cluster",
        "trafficDistribution": null,
        "sessionAffinity": "None",
        "ipFamilyPolicy": "SingleStack",
    });
    let annotations = json!({"example.com/internal": null, "theirs": "kept"});
    becomes(
        &services,
        "demo",
        &json!({"metadata": {"labels": {"team": "storage"}, "annotations": annotations}, "spec": usual}),
    );
    assert_at_rest(&demo);
    assert_eq!(identity(), before);

    services.patch("demo", json!({"spec": {"type": "NodePort"}}));
    assert_at_rest(&demo);
    assert_eq!(services.get("demo")["spec"]["type"], "NodePort");
}

#[test]
fn the_budget_and_the_network_policy_follow_the_spec() {
    let space = Space::new("budget");
    let budgets = space.of("PodDisruptionBudget");
    let policies = api::custom("networking.k8s.io/v1", "NetworkPolicy", Some(&space.name));
    let strict = json!({"maxUnavailable": 0, "unhealthyPodEvictionPolicy": "AlwaysAllow"});
    let callers = json!({"clients": [{"podSelector": {"matchLabels": {}}}, {"ipBlock": {"cidr": "192.0.2.0/24", "except": []}}], "metrics": []});
    let demo = unscheduled(&space, json!({"replicas": 3, "disruptions": {"budget": strict}, "networkPolicy": callers}));
    becomes(&budgets, "demo", &json!({"spec": {"minAvailable": 3, "unhealthyPodEvictionPolicy": "AlwaysAllow"}}));
    let from_operator =
        json!({"from": [{"namespaceSelector": {"matchLabels": {"kubernetes.io/metadata.name": "quorate"}}}]});
    let rules = json!({"spec": {"ingress": [{}, from_operator, {"ports": [{"port": 2379}]}]}});
    becomes(&policies, "demo-members", &rules);
    assert_at_rest(&demo);
    let operator = &policies.get("demo-members")["spec"]["ingress"][1]["from"][0]["podSelector"]["matchLabels"];
    assert!(matches(&operator::leader()["metadata"]["labels"], operator));
    policies.patch("demo-members", json!({"spec": {"ingress": [{}]}}));
    becomes(&policies, "demo-members", &rules);

    demo.edit(json!({"disruptions": {"budget": null}, "networkPolicy": null}));
    becomes(&budgets, "demo", &json!({"spec": {"minAvailable": 2, "unhealthyPodEvictionPolicy": null}}));
    becomes(&policies, "demo-members", &Value::Null);

    demo.edit(json!({"disruptions": {"budget": {"enabled": false}}}));
    becomes(&budgets, "demo", &Value::Null);
    let own =
        budgets.create("demo", json!({"spec": {"maxUnavailable": 1, "selector": {"matchLabels": {"own": "yes"}}}}));
    // This takes a pass with live reads, which sees that budget.
    demo.edit(json!({"service": {"type": "NodePort"}}));
    becomes(&space.of("Service"), "demo", &json!({"spec": {"type": "NodePort"}}));
    assert_at_rest(&demo);
    becomes(
        &budgets,
        "demo",
        &json!({"metadata": {"uid": own["metadata"]["uid"], "ownerReferences": null}, "spec": own["spec"]}),
    );
}

#[test]
fn settings_that_no_service_could_have_are_refused() {
    let space = Space::new("service-refusals");
    for (service, cause) in [
        (json!({"ports": [{"nodePort": 30000}]}), "need type: NodePort or LoadBalancer"),
        (json!({"type": "NodePort", "loadBalancerSourceRanges": ["192.0.2.0/24"]}), "need type: LoadBalancer"),
        (json!({"ports": [{"name": "metrics", "port": 2381}]}), "add one named client"),
        (json!({"ports": [{"targetPort": 2380}]}), "add one named client"),
        (json!({"ports": [{}, {"name": "second"}]}), "only once"),
        (json!({"ipFamilies": ["IPv4", "IPv6"]}), "PreferDualStack"),
        (json!({"labels": {"etcd.quorate.dev/role": "x"}}), "use another prefix"),
        (json!({"externalIPs": ["192.0.2.1"]}), "unknown field"),
    ] {
        let cluster = json!({"spec": Space::spec(json!({"service": service}))});
        contains(&space.of("EtcdCluster").try_create("demo", cluster, "&dryRun=All").unwrap_err().message, cause);
    }
}
