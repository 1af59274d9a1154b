//! `spec.service`, `spec.disruptions.budget` and `spec.networkPolicy`.

use super::NOTHING;
use crate::model::*;
use crate::testing::settled;
use serde_json::{Value, json};

fn ask(observed: &mut Observation, fields: Value) {
    observed.network().service.fields = serde_json::from_value(fields).unwrap();
}

/// Makes the one write that is planned, and gives the fields that it sends.
fn configure(observed: &mut Observation) -> Value {
    let [Write::Configure { object, patch }] = &observed.writes()[..] else { panic!("{:?}", observed.steps()) };
    let (object, fields) = if object.kind == Kind::Budget {
        let budget = observed.budget();
        (&mut budget.object, &mut budget.fields)
    } else {
        let service = observed.service(&object.name);
        (&mut service.object, &mut service.fields)
    };
    patch.metadata.apply(object.metadata_mut());
    fields.extend(patch.fields.clone());
    json!(patch.fields)
}

fn adopt_with(observed: &mut Observation, services: Value) {
    observed.take_over();
    observed.source_objects.clear();
    let source = observed.ledger_mut().source.as_mut().unwrap();
    source.parts.clear();
    source.services = serde_json::from_value(services).unwrap();
}

#[test]
fn what_the_spec_does_not_give_is_the_users_to_change() {
    let mut observed = settled();
    observed.service("demo").fields.insert(Field::Type, json!("LoadBalancer"));
    observed.budget().fields.insert(Field::UnhealthyPodEvictionPolicy, json!("AlwaysAllow"));
    assert_eq!(observed.steps(), NOTHING);
    ask(&mut observed, json!({"sessionAffinity": "ClientIP"}));
    assert_eq!(configure(&mut observed), json!({"sessionAffinity": "ClientIP"}));
}

#[test]
fn a_setting_is_put_back_and_comes_off_when_it_leaves_the_spec() {
    let mut observed = settled();
    let balanced =
        json!({"type": "LoadBalancer", "externalTrafficPolicy": "Local", "ipFamilyPolicy": "PreferDualStack"});
    ask(&mut observed, balanced.clone());
    observed.network().service.annotations.insert("example.com/internal".into(), "true".into());
    assert_eq!(configure(&mut observed), balanced);
    assert_eq!(observed.service("demo").object.annotation("example.com/internal"), Some("true"));
    assert_eq!(observed.steps(), NOTHING);

    observed.service("demo").fields.insert(Field::Type, json!("NodePort"));
    assert_eq!(configure(&mut observed), json!({"type": "LoadBalancer"}));

    observed.network().service = Settings::default();
    let defaults = json!({
        "type": "ClusterIP",
        "externalTrafficPolicy": null,
        "ipFamilyPolicy": "SingleStack",
        "loadBalancerSourceRanges": null,
    });
    assert_eq!(configure(&mut observed), defaults);
    assert_eq!(observed.service("demo").object, settled().service("demo").object);
    assert_eq!(observed.steps(), NOTHING);
}

#[test]
fn what_the_api_server_adds_is_no_drift() {
    let mut observed = settled();
    ask(&mut observed, json!({"ipFamilies": ["IPv6"], "ports": [{"port": 2379, "appProtocol": null}]}));
    configure(&mut observed);
    let fields = &mut observed.service("demo").fields;
    fields.insert(Field::IpFamilies, json!(["IPv6", "IPv4"]));
    fields.insert(Field::Ports, json!([{"port": 2379, "nodePort": 30000}]));
    assert_eq!(observed.steps(), NOTHING);

    ask(&mut observed, json!({}));
    assert_eq!(configure(&mut observed), json!({"ports": [{"name": "client", "port": 2379, "targetPort": 2379}]}));
}

#[test]
fn the_services_own_keys_win_over_additional_metadata() {
    let mut observed = settled();
    observed.network().service.labels.insert("app.kubernetes.io/name".into(), "own".into());
    configure(&mut observed);
    assert_eq!(observed.steps(), NOTHING);
}

#[test]
fn a_forged_record_takes_none_of_the_operators_keys_off() {
    let mut observed = settled();
    let forged = json!({"labels": [keys::INCARNATION]}).to_string();
    observed.service("demo").object.metadata_mut().annotations.insert(keys::SETTINGS.into(), forged);
    configure(&mut observed);
    assert_eq!(observed.service("demo").object, settled().service("demo").object);
}

#[test]
fn a_service_is_made_and_pointed_at_the_voters_without_what_could_be_refused() {
    let mut observed = settled();
    let ports = json!([{"port": 2379, "nodePort": 30000}]);
    ask(&mut observed, json!({"type": "LoadBalancer", "ports": ports, "ipFamilies": ["IPv6"]}));
    observed.service("demo").routing.selector.clear();
    assert_eq!(observed.steps(), ["update Service demo"]);
    observed.services.remove("demo");
    let [Write::CreateService { fields, .. }] = &observed.writes()[..] else { panic!("{:?}", observed.steps()) };
    assert_eq!(json!(fields), json!({"type": "ClusterIP", "ipFamilies": ["IPv6"]}));
}

#[test]
fn a_spec_that_cannot_be_read_takes_nothing_off() {
    let mut observed = settled();
    ask(&mut observed, json!({"type": "NodePort"}));
    configure(&mut observed);
    observed.network().callers = Some(Callers::default());
    observed.store_network_objects();
    observed.cluster.spec.network = None;
    assert_eq!(observed.steps(), NOTHING);
}

#[test]
fn an_adopted_clusters_settings_go_to_the_service_that_its_clients_use() {
    let headless = json!({"clusterIP": "None", "ports": [{"port": 2379}]});
    let addressed = json!({"ports": [{"port": 2379}]});
    let metrics = json!({"ports": [{"port": 2381}]});
    for (services, expected) in [
        (json!({"a": addressed, "demo": addressed, "demo-headless": headless}), "demo"),
        (json!({"a": addressed, "demo": headless, "demo-client": addressed}), "demo-client"),
        (json!({"a": metrics, "demo-headless": headless, "store": addressed}), "store"),
        (json!({"demo": headless}), "demo"),
    ] {
        let mut observed = settled();
        adopt_with(&mut observed, services);
        assert_eq!(observed.ledger().client_service(&observed.cluster.names), expected);
    }
}

#[test]
fn agents_get_a_service_of_their_own_only_if_the_clients_would_not_do() {
    let host = |change: &dyn Fn(&mut Observation)| {
        let mut observed = settled();
        change(&mut observed);
        let host = observed.cluster.host_for_agents(observed.ledger());
        assert_eq!(observed.steps().contains(&"create Service demo-aliases".into()), host.contains("aliases"));
        host
    };
    let ports = |port: u16, target: u16| json!([{"port": port, "targetPort": target}]);
    assert_eq!(host(&|observed| ask(observed, json!({"ports": ports(2379, 2379)}))), "demo.default.svc");
    let own = "demo-aliases.default.svc";
    assert_eq!(host(&|observed| ask(observed, json!({"ports": ports(443, 2379)}))), own);
    assert_eq!(host(&|observed| ask(observed, json!({"ports": ports(2379, 2381)}))), own);
    assert_eq!(host(&|observed| ask(observed, json!({"internalTrafficPolicy": "Local"}))), own);
    assert_eq!(host(&|observed| adopt_with(observed, json!({"demo": {"ports": ports(80, 2379)}}))), own);
}

#[test]
fn the_budget_can_be_made_stricter_and_never_weaker() {
    let of_five = |(min_available, max_unavailable)| {
        let mut observed = settled();
        observed.wanted().replicas = 5;
        observed.ledger_mut().goal.replicas = 5;
        observed.cluster.spec.budget = BudgetSpec { min_available, max_unavailable, ..BudgetSpec::default() };
        let [Write::UpdateBudget { min_available, .. }] = observed.writes()[..] else {
            panic!("{:?}", observed.steps())
        };
        min_available
    };
    let asked =
        [(Some(1), None), (Some(4), None), (Some(9), None), (None, Some(1)), (None, Some(9)), (Some(4), Some(0))];
    assert_eq!(asked.map(of_five), [3, 4, 5, 4, 3, 5]);
}

#[test]
fn the_budgets_eviction_policy_follows_the_spec() {
    let mut observed = settled();
    observed.cluster.spec.budget.settings.fields.insert(Field::UnhealthyPodEvictionPolicy, json!("AlwaysAllow"));
    assert_eq!(configure(&mut observed), json!({"unhealthyPodEvictionPolicy": "AlwaysAllow"}));
    observed.cluster.spec.budget = BudgetSpec::default();
    assert_eq!(configure(&mut observed), json!({"unhealthyPodEvictionPolicy": null}));
}

#[test]
fn turning_the_budget_off_deletes_ours_and_ignores_the_users() {
    let mut observed = settled();
    observed.cluster.spec.budget.is_off = true;
    assert_eq!(observed.steps(), ["delete PodDisruptionBudget demo"]);
    *observed.budget().object.metadata_mut() = Metadata::default();
    let plan = observed.plan();
    assert!(
        plan.approved().is_empty()
            && plan.waits.is_empty()
            && plan.consultations.iter().all(|asked| asked.hook != Hook::Adoption)
    );
}

#[test]
fn the_network_policy_follows_the_spec_once_every_member_has_the_clusters_label() {
    let mut observed = settled();
    observed.network().callers = Some(Callers::default());
    let mut taking_over = observed.clone();
    taking_over.take_over();
    assert_eq!(taking_over.plan().waits, [Wait::TakingOver]);

    observed.store_network_objects();
    assert_eq!(observed.steps(), NOTHING);
    observed.network_policy.as_mut().unwrap().ingress = None;
    assert_eq!(observed.steps(), ["write NetworkPolicy demo-members"]);
    observed.network().callers = None;
    assert_eq!(observed.steps(), ["delete NetworkPolicy demo-members"]);
}
