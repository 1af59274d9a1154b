//! Aliases, the client Service's settings, and the NetworkPolicy.

use crate::{merged, parse};
use quorate_core::model::{Aliases, Field, Ingress, Ledger, Metadata, Names, Reference, Routing, Spec};
use quorate_manifests::{read, render};
use serde_json::{Value, json};

fn spec(change: Value) -> Spec {
    read::spec(&parse(merged(json!({"version": "3.6.17"}), change)))
}

fn ingress(policy: Value) -> Ingress {
    let callers = spec(json!({"networkPolicy": policy})).network.unwrap().callers.unwrap();
    Ingress { cluster: "demo".into(), operator_namespace: "system".into(), callers }
}

fn rendered(policy: Value) -> Value {
    json!(render::network_policy("demo-members", None, &Metadata::default(), &ingress(policy)).unwrap())
}

#[test]
fn a_slice_of_either_family_reads_back_unless_it_has_been_changed() {
    for (address, family) in [("192.0.2.1", "IPv4"), ("2001:db8::1", "IPv6")] {
        let aliases = Aliases {
            service: "demo-headless".into(),
            port_name: "client".into(),
            hostnames: ["demo-0".into(), "demo-1".into()].into(),
            address: address.parse().unwrap(),
        };
        let controller = Some(Reference { kind: "Service".into(), name: "demo-aliases".into(), uid: "uid".into() });
        let mut slice =
            json!(render::alias_slice("slice", None, &Metadata { controller, ..Metadata::default() }, &aliases));
        assert_eq!(slice["addressType"], family);
        assert_eq!(slice["metadata"]["ownerReferences"][0]["apiVersion"], "v1");
        assert_eq!(slice["ports"], json!([{"name": "client", "port": 2379, "protocol": "TCP"}]));
        assert_eq!(read::alias_slice(&parse(slice.clone())).aliases, Some(aliases));
        slice["endpoints"][1]["addresses"][0] = json!("198.51.100.1");
        assert_eq!(read::alias_slice(&parse(slice)).aliases, None);
    }
}

#[test]
fn every_setting_of_the_service_is_a_field_that_reads_back() {
    let service = json!({
        "type": "LoadBalancer",
        "ports": [{"name": "client", "port": 443, "targetPort": 2379, "nodePort": 30000, "appProtocol": "grpc"}],
        "loadBalancerSourceRanges": ["192.0.2.0/24"],
        "loadBalancerClass": "example.com/own",
        "allocateLoadBalancerNodePorts": false,
        "externalTrafficPolicy": "Local",
        "internalTrafficPolicy": "Local",
        "trafficDistribution": "PreferSameZone",
        "sessionAffinity": "ClientIP",
        "ipFamilyPolicy": "RequireDualStack",
        "ipFamilies": ["IPv6", "IPv4"],
    });
    let fields = spec(json!({"service": service})).network.unwrap().service.fields;
    let mut expected = service;
    expected["ports"][0]["protocol"] = json!("TCP");
    assert_eq!(json!(fields), expected);
    assert_eq!(read::service(&parse(json!({"spec": expected}))).fields, fields);
}

#[test]
fn a_ports_target_follows_from_its_name() {
    let ports = json!([{"port": 443}, {"name": "metrics", "port": 80}, {"name": "a", "targetPort": "peer"}, {"name": "b", "targetPort": "proxy"}]);
    let fields = spec(json!({"service": {"ports": ports}})).network.unwrap().service.fields;
    let targets: Value =
        fields[&Field::Ports].as_array().unwrap().iter().map(|port| port["targetPort"].clone()).collect();
    assert_eq!(targets, json!([2379, 2381, 2380, "proxy"]));
}

#[test]
fn an_inherited_service_that_is_made_again_with_another_type_has_no_node_ports() {
    let inherited = json!({"type": "NodePort", "ports": [{"port": 2379, "nodePort": 30000}]});
    let routing = Routing::wanted(&Names::new("shop", "demo"), &Ledger::default(), "demo");
    let service = render::service("demo", &Metadata::default(), &routing, Some(&inherited)).unwrap();
    assert_eq!(render::with_fields(service.clone(), &Default::default()).unwrap(), service);
    let service = json!(render::with_fields(service, &[(Field::Type, json!("ClusterIP"))].into()).unwrap());
    assert_eq!((&service["spec"]["type"], &service["spec"]["ports"]), (&json!("ClusterIP"), &json!([{"port": 2379}])));
}

#[test]
fn the_budgets_settings_are_read() {
    let asked =
        json!({"enabled": false, "minAvailable": 4, "maxUnavailable": 1, "unhealthyPodEvictionPolicy": "AlwaysAllow"});
    let budget = spec(json!({"disruptions": {"budget": asked}})).budget;
    assert_eq!((budget.is_off, budget.min_available, budget.max_unavailable), (true, Some(4), Some(1)));
    assert_eq!(json!(budget.settings.fields), json!({"unhealthyPodEvictionPolicy": "AlwaysAllow"}));
    assert_eq!(spec(json!({"disruptions": {"budget": {}}})).budget, Default::default());
}

#[test]
fn a_network_policy_for_nobody_still_admits_members_agents_and_the_operator() {
    let own = json!({"key": "etcd.quorate.dev/cluster", "operator": "In", "values": ["demo", "demo.agent"]});
    let operator = json!({
        "namespaceSelector": {"matchLabels": {"kubernetes.io/metadata.name": "system"}},
        "podSelector": {"matchLabels": {"app.kubernetes.io/name": "quorate"}},
    });
    let expected = json!({
        "podSelector": {
            "matchLabels": {"etcd.quorate.dev/cluster": "demo"},
            "matchExpressions": [{"key": "etcd.quorate.dev/member", "operator": "Exists"}],
        },
        "policyTypes": ["Ingress"],
        "ingress": [
            {"from": [{"podSelector": {"matchExpressions": [own]}}]},
            {"from": [operator], "ports": [{"port": 2379, "protocol": "TCP"}, {"port": 2381, "protocol": "TCP"}]},
        ],
    });
    assert_eq!(rendered(json!({"clients": [], "metrics": []}))["spec"], expected);
}

#[test]
fn a_port_is_open_to_those_listed_or_else_to_anyone() {
    let rules = rendered(json!({"clients": [{"podSelector": {"matchLabels": {}, "matchExpressions": []}}]}));
    let rules = &rules["spec"]["ingress"];
    assert_eq!(rules[2], json!({"from": [{"podSelector": {}}], "ports": [{"port": 2379, "protocol": "TCP"}]}));
    assert_eq!(rules[3], json!({"ports": [{"port": 2381, "protocol": "TCP"}]}));
}

#[test]
fn a_network_policy_reads_back_unless_it_has_been_changed() {
    let range = json!([{"ipBlock": {"cidr": "192.0.2.0/24"}}]);
    for asked in [json!({}), json!({"clients": [], "metrics": range}), json!({"clients": range, "metrics": []})] {
        let mut policy = rendered(asked.clone());
        assert_eq!(read::network_policy(&parse(policy.clone())).ingress, Some(ingress(asked)));
        policy["spec"]["ingress"].as_array_mut().unwrap().push(json!({}));
        assert_eq!(read::network_policy(&parse(policy)).ingress, None);
    }
}
