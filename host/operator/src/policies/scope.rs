//! Which hook of which clusters an EtcdPolicy is for, and on what terms.
//!
//! This is read apart from the rest of the spec, so that a gate holds its clusters whatever else is wrong with it.

use k8s_openapi::apimachinery::pkg::apis::meta::v1::LabelSelector;
use kube::core::{Expression, Selector, SelectorExt};
use quorate_api::policy::{Mode, OnFailure, OptionalFacts};
use quorate_core::Pairs;
use quorate_core::model::Hook;
use serde::Deserialize;
use serde_json::Value;

#[derive(Clone)]
pub struct Scope {
    pub hook: Hook,
    pub mode: Mode,
    pub clusters: Selector,
    pub namespaces: Selector,
    /// Why a part of a selector cannot be read. That part is left out, so the rest selects at least what was meant.
    pub selector_flaw: Option<String>,
    pub priority: i32,
    /// The built-in policy is asked when this one fails or is refused.
    pub fall_back: bool,
    /// It is in force before it has loaded, and fails until then.
    pub is_required: bool,
    pub holds_repairs: bool,
    pub wants_latency: bool,
}

/// What the selectors see of a cluster.
#[derive(Clone, Default, PartialEq)]
pub struct Labels {
    pub cluster: Pairs,
    pub namespace: Pairs,
}

impl Scope {
    /// Fails if it names no hook. Any other field that cannot be read has its default.
    pub fn read(spec: &Value) -> Result<Self, String> {
        let hook: Hook = spec["hook"].as_str().unwrap_or_default().parse()?;
        let (clusters, cluster_flaw) = selector(spec, "clusterSelector");
        let (namespaces, namespace_flaw) = selector(spec, "namespaceSelector");
        let facts: Vec<OptionalFacts> = or_default(&spec["facts"]);
        Ok(Self {
            hook,
            mode: or_default(&spec["mode"]),
            clusters,
            namespaces,
            selector_flaw: cluster_flaw.or(namespace_flaw),
            priority: or_default(&spec["priority"]),
            fall_back: or_default::<OnFailure>(&spec["onFailure"]) == OnFailure::FallBack,
            is_required: hook == Hook::Gate || or_default(&spec["required"]),
            holds_repairs: or_default(&spec["holdsRepairs"]),
            wants_latency: facts.contains(&OptionalFacts::Latency),
        })
    }

    pub fn selects(&self, labels: &Labels) -> bool {
        self.clusters.matches(&labels.cluster) && self.namespaces.matches(&labels.namespace)
    }
}

fn or_default<'a, T: Deserialize<'a> + Default>(field: &'a Value) -> T {
    T::deserialize(field).unwrap_or_default()
}

/// As much of a selector as can be read, and what is wrong with the rest. No selector selects everything.
fn selector(spec: &Value, field: &str) -> (Selector, Option<String>) {
    let written = match Option::<LabelSelector>::deserialize(&spec[field]) {
        Ok(written) => written.unwrap_or_default(),
        Err(why) => return (Selector::default(), Some(format!("{field}: {why}"))),
    };
    let mut selector = Selector::from_iter(written.match_labels.unwrap_or_default());
    let mut flaw = None;
    for requirement in written.match_expressions.unwrap_or_default() {
        match Expression::try_from(requirement) {
            Ok(expression) => {
                selector.extend(expression);
            }
            Err(why) => flaw = Some(format!("{field}: {why}")),
        }
    }
    (selector, flaw)
}
