//! Keeping an agent's Pod out of the members' way, and beside the volume that it needs.

use crate::template::PodTemplate;
use k8s_openapi::api::core::v1::{Affinity, PodAffinity, PodAffinityTerm};
use k8s_openapi::apimachinery::pkg::apis::meta::v1::LabelSelector;
use quorate_core::Pairs;
use quorate_core::model::keys;
use serde_json::{Value, json};

const NAME: &str = "app.kubernetes.io/name";

/// With a label that members avoid each other by, it would be kept off their nodes, or keep a member off its own.
pub fn without_members_labels(mut labels: Pairs, template: &PodTemplate) -> Pairs {
    let rules = json!([template.affinity, template.topology_spread_constraints]);
    labels.retain(|key, _| key.starts_with(keys::PREFIX) || key == NAME || !selects_by(&rules, key));
    // The operator sees only Pods that have this one.
    if selects_by(&rules, keys::CLUSTER)
        && let Some(cluster) = labels.get_mut(keys::CLUSTER)
    {
        cluster.push_str(keys::AGENT_SUFFIX);
    }
    labels
}

/// Whether any label selector within these rules has this key.
fn selects_by(rules: &Value, key: &str) -> bool {
    match rules {
        Value::Object(fields) => {
            let is_named = rules["matchLabels"].get(key).is_some() || rules["key"] == key;
            is_named || fields.values().any(|field| selects_by(field, key))
        }
        Value::Array(items) => items.iter().any(|item| selects_by(item, key)),
        _ => false,
    }
}

/// For a Pod that has these labels.
pub fn beside_shipper(labels: &Pairs) -> Affinity {
    let mut shipper = Pairs::from([(keys::COMPONENT.into(), keys::SHIPPER.into())]);
    shipper.extend(labels.get(keys::CLUSTER).map(|cluster| (keys::CLUSTER.into(), cluster.clone())));
    let same_node = PodAffinityTerm {
        label_selector: Some(LabelSelector { match_labels: Some(shipper), match_expressions: None }),
        topology_key: "kubernetes.io/hostname".into(),
        ..Default::default()
    };
    let required = PodAffinity {
        required_during_scheduling_ignored_during_execution: Some(vec![same_node]),
        ..Default::default()
    };
    Affinity { pod_affinity: Some(required), ..Default::default() }
}
