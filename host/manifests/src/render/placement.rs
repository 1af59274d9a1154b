//! What a member's Pod asks of the scheduler.

use crate::ZONE;
use crate::template::PodTemplate;
use k8s_openapi::api::core::v1::{
    Affinity, NodeSelectorRequirement, NodeSelectorTerm, PodAffinityTerm, PodAntiAffinity, PreferredSchedulingTerm,
    TopologySpreadConstraint, WeightedPodAffinityTerm,
};
use k8s_openapi::apimachinery::pkg::apis::meta::v1::{LabelSelector, LabelSelectorRequirement};
use quorate_core::model::{Placement, PodOrder, keys};

const NOT_IN: &str = "NotIn";
/// The highest that a preference can have.
const HIGHEST_WEIGHT: i32 = 100;
/// Avoiding a crowded zone counts for more than avoiding a crowded node.
const ZONE_WEIGHT: i32 = HIGHEST_WEIGHT;
const NODE_WEIGHT: i32 = 40;

/// The user's, or else a preference for other nodes. Either way, a new member is steered away from crowded places.
pub fn affinity(order: &PodOrder, template: &PodTemplate) -> Affinity {
    let mut affinity = template.affinity.clone().unwrap_or_else(|| prefer_other_nodes(order));
    for preference in preferences(&order.placement) {
        let of_nodes = affinity.node_affinity.get_or_insert_default();
        of_nodes.preferred_during_scheduling_ignored_during_execution.get_or_insert_default().push(preference);
    }
    affinity
}

/// The user's, or else a preference for other zones.
pub fn spread(order: &PodOrder, template: &PodTemplate) -> Vec<TopologySpreadConstraint> {
    if !template.topology_spread_constraints.is_empty() {
        return template.topology_spread_constraints.clone();
    }
    vec![TopologySpreadConstraint {
        max_skew: 1,
        topology_key: ZONE.into(),
        when_unsatisfiable: "ScheduleAnyway".into(),
        label_selector: Some(staying_members(order)),
        ..Default::default()
    }]
}

/// Counting the member that leaves would make its place look as full as any other.
fn staying_members(order: &PodOrder) -> LabelSelector {
    let mut selector = LabelSelector { match_labels: Some(order.stamp.members()), match_expressions: None };
    let leaving = &order.placement.leaving;
    if !leaving.is_empty() {
        selector.match_expressions = Some(vec![LabelSelectorRequirement {
            key: keys::MEMBER.into(),
            operator: NOT_IN.into(),
            values: Some(leaving.iter().cloned().collect()),
        }]);
    }
    selector
}

fn prefer_other_nodes(order: &PodOrder) -> Affinity {
    let same_node = PodAffinityTerm {
        topology_key: "kubernetes.io/hostname".into(),
        label_selector: Some(staying_members(order)),
        ..Default::default()
    };
    let preference = WeightedPodAffinityTerm { weight: HIGHEST_WEIGHT, pod_affinity_term: same_node };
    let apart = PodAntiAffinity {
        preferred_during_scheduling_ignored_during_execution: Some(vec![preference]),
        required_during_scheduling_ignored_during_execution: None,
    };
    Affinity { pod_anti_affinity: Some(apart), ..Default::default() }
}

fn preferences(placement: &Placement) -> Vec<PreferredSchedulingTerm> {
    let not_in = |key: &str, values: Vec<String>| NodeSelectorRequirement {
        key: key.into(),
        operator: NOT_IN.into(),
        values: Some(values),
    };
    let mut terms = Vec::new();
    if !placement.crowded_zones.is_empty() {
        let in_none = vec![not_in(ZONE, placement.crowded_zones.iter().cloned().collect())];
        let preference = NodeSelectorTerm { match_expressions: Some(in_none), match_fields: None };
        terms.push(PreferredSchedulingTerm { weight: ZONE_WEIGHT, preference });
    }
    if !placement.crowded_nodes.is_empty() {
        // A requirement on a field takes only one value.
        let on_none = placement.crowded_nodes.iter().map(|node| not_in("metadata.name", vec![node.clone()])).collect();
        let preference = NodeSelectorTerm { match_expressions: None, match_fields: Some(on_none) };
        terms.push(PreferredSchedulingTerm { weight: NODE_WEIGHT, preference });
    }
    terms
}
