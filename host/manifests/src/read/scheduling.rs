//! Whether the scheduler may put a member on a node, going by the node's labels and taints.
//!
//! It knows nothing of room, of other Pods or of storage, so a node that passes may still not do.

use crate::ZONE;
use crate::template::PodTemplate;
use k8s_openapi::api::core::v1::{Node, NodeSelectorRequirement, NodeSelectorTerm, Taint, Toleration};
use kube::ResourceExt;
use quorate_core::Pairs;
use quorate_core::model::{self, Template};

/// What the scheduler takes a cordon to be.
const CORDON: &str = "node.kubernetes.io/unschedulable";

pub struct NodeRequirements {
    labels: Pairs,
    /// One of them must hold, if there are any.
    terms: Vec<NodeSelectorTerm>,
    tolerations: Vec<Toleration>,
    /// The labels whose values no two members may share. Any anti-affinity that is required is taken to mean them.
    apart_by: Vec<String>,
}

impl NodeRequirements {
    /// None if the ledger's template has been tampered with.
    pub fn of(template: &Template) -> Option<Self> {
        let PodTemplate { node_selector, affinity, tolerations, .. } = PodTemplate::of(template).ok()?;
        let apart = affinity.as_ref().and_then(|affinity| {
            affinity.pod_anti_affinity.as_ref()?.required_during_scheduling_ignored_during_execution.as_ref()
        });
        let apart_by = apart.into_iter().flatten().map(|term| term.topology_key.clone()).collect();
        let required =
            affinity.and_then(|affinity| affinity.node_affinity?.required_during_scheduling_ignored_during_execution);
        let terms = required.map(|selector| selector.node_selector_terms).unwrap_or_default();
        Some(Self { labels: node_selector, terms, tolerations, apart_by })
    }

    pub fn admit(&self, node: &Node) -> bool {
        let has_labels = self.labels.iter().all(|(key, value)| node.labels().get(key) == Some(value));
        let meets_a_term = self.terms.is_empty() || self.terms.iter().any(|term| meets(node, term));
        has_labels && meets_a_term && self.tolerate_all_of(node)
    }

    /// Whether a member on the node `taken` keeps every other member off `place`.
    pub fn keep_apart(&self, place: &model::Node, taken: &model::Node) -> bool {
        let is_apart_by = |label: &str| self.apart_by.iter().any(|key| key == label);
        let is_same_zone = place.zone.is_some() && place.zone == taken.zone;
        let node_is_taken = !self.apart_by.is_empty() && place.name == taken.name;
        let zone_is_taken = is_apart_by(ZONE) && is_same_zone;
        node_is_taken || zone_is_taken
    }

    fn tolerate_all_of(&self, node: &Node) -> bool {
        let Some(spec) = &node.spec else { return true };
        let is_tolerated = |taint: &Taint| self.tolerations.iter().any(|toleration| tolerates(toleration, taint));
        if spec.unschedulable == Some(true) {
            let cordon = Taint { key: CORDON.into(), effect: "NoSchedule".into(), ..Taint::default() };
            if !is_tolerated(&cordon) {
                return false;
            }
        }
        spec.taints.iter().flatten().all(|taint| taint.effect == "PreferNoSchedule" || is_tolerated(taint))
    }
}

fn tolerates(toleration: &Toleration, taint: &Taint) -> bool {
    let allows =
        |asked: &Option<String>, actual: &str| asked.as_deref().is_none_or(|asked| asked.is_empty() || asked == actual);
    let takes_any_value = toleration.operator.as_deref() == Some("Exists");
    let same_value = toleration.value.as_deref().unwrap_or_default() == taint.value.as_deref().unwrap_or_default();
    allows(&toleration.key, &taint.key) && allows(&toleration.effect, &taint.effect) && (takes_any_value || same_value)
}

fn meets(node: &Node, term: &NodeSelectorTerm) -> bool {
    let on_labels = term.match_expressions.as_deref().unwrap_or_default();
    let on_name = term.match_fields.as_deref().unwrap_or_default();
    let is_empty = on_labels.is_empty() && on_name.is_empty();
    !is_empty
        && on_labels.iter().all(|requirement| holds(requirement, node.labels().get(&requirement.key)))
        && on_name.iter().all(|requirement| holds(requirement, node.metadata.name.as_ref()))
}

fn holds(requirement: &NodeSelectorRequirement, actual: Option<&String>) -> bool {
    let values = requirement.values.as_deref().unwrap_or_default();
    let is_listed = actual.is_some_and(|actual| values.contains(actual));
    let number = |text: Option<&String>| text?.parse::<i64>().ok();
    let numbers = number(actual).zip(number(values.first()));
    match requirement.operator.as_str() {
        "In" => is_listed,
        "NotIn" => !is_listed,
        "Exists" => actual.is_some(),
        "DoesNotExist" => actual.is_none(),
        "Gt" => numbers.is_some_and(|(actual, bound)| actual > bound),
        "Lt" => numbers.is_some_and(|(actual, bound)| actual < bound),
        _ => false,
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use serde_json::{Value, from_value, json};

    fn admits(pod: Value, node: Value) -> bool {
        let template = Template { pod, ..Template::default() };
        let node = json!({"metadata": {"name": "a", "labels": {"disk": "ssd", "cores": "8"}}, "spec": node});
        NodeRequirements::of(&template).unwrap().admit(&from_value(node).unwrap())
    }

    #[test]
    fn a_node_needs_the_labels_that_are_asked_for() {
        assert!(admits(json!({"nodeSelector": {"disk": "ssd"}}), json!({})));
        assert!(!admits(json!({"nodeSelector": {"disk": "hdd"}}), json!({})));
        let meets = |terms: Value| {
            let required = json!({"requiredDuringSchedulingIgnoredDuringExecution": {"nodeSelectorTerms": terms}});
            admits(json!({"affinity": {"nodeAffinity": required}}), json!({}))
        };
        let term =
            |key, operator, value| json!({"matchExpressions": [{"key": key, "operator": operator, "values": [value]}]});
        assert!(meets(json!([term("disk", "In", "hdd"), term("cores", "Gt", "4")])));
        assert!(meets(json!([term("pool", "NotIn", "spot")])));
        assert!(!meets(json!([term("cores", "Lt", "4"), term("pool", "Exists", ""), {}])));
        assert!(!meets(json!([{"matchFields": [{"key": "metadata.name", "operator": "NotIn", "values": ["a"]}]}])));
    }

    #[test]
    fn required_anti_affinity_rules_out_a_members_node_or_zone() {
        let node = |name: &str| model::Node { name: name.into(), zone: Some("east".into()), ..Default::default() };
        let keeps_off = |terms: Value, place: &str| {
            let pod =
                json!({"affinity": {"podAntiAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": terms}}});
            NodeRequirements::of(&Template { pod, ..Template::default() }).unwrap().keep_apart(&node(place), &node("a"))
        };
        assert!(!keeps_off(json!([]), "a"));
        assert!(keeps_off(json!([{"topologyKey": "kubernetes.io/hostname"}]), "a"));
        assert!(!keeps_off(json!([{"topologyKey": "kubernetes.io/hostname"}]), "b"));
        assert!(keeps_off(json!([{"topologyKey": ZONE}]), "b"));
    }

    #[test]
    fn a_taint_or_a_cordon_keeps_out_all_who_do_not_tolerate_it() {
        let tainted = |effect| json!({"taints": [{"key": "pool", "value": "etcd", "effect": effect}]});
        let tolerating = |toleration: Value| json!({"tolerations": [toleration]});
        assert!(!admits(json!({}), tainted("NoSchedule")));
        assert!(admits(json!({}), tainted("PreferNoSchedule")));
        assert!(admits(tolerating(json!({"key": "pool", "value": "etcd"})), tainted("NoExecute")));
        assert!(!admits(tolerating(json!({"key": "pool", "value": "web"})), tainted("NoExecute")));
        assert!(!admits(json!({}), json!({"unschedulable": true})));
        assert!(admits(tolerating(json!({"operator": "Exists"})), json!({"unschedulable": true})));
    }
}
