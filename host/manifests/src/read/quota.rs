//! Whether a Pod that a ResourceQuota refuses would fit once its predecessor is gone.
//!
//! A dry run counts the Pod that is about to be deleted, so a full namespace refuses even an identical successor.

use k8s_openapi::api::core::v1::{Pod, ResourceRequirements};
use quorate_api::Quantity;
use quorate_core::model::Usage;
use std::collections::BTreeMap;

/// Amounts are in thousandths.
const ONE_POD: u128 = 1000;

/// Reads `… exceeded quota: NAME, requested: pods=1, used: pods=3, limited: pods=3`. Any other refusal is final.
pub fn fits_without(refusal: &str, predecessor: &Usage) -> bool {
    let Some(requested) = amounts(refusal, " requested: ") else { return false };
    let Some(used) = amounts(refusal, " used: ") else { return false };
    let Some(limited) = amounts(refusal, " limited: ") else { return false };
    requested.iter().all(|(resource, requested)| {
        let Some(used) = used.get(resource) else { return false };
        let Some(limit) = limited.get(resource) else { return false };
        let used_by_others = used.saturating_sub(freed(predecessor, resource));
        used_by_others + requested <= *limit
    })
}

fn amounts<'a>(refusal: &'a str, heading: &str) -> Option<BTreeMap<&'a str, u128>> {
    let (_, details) = refusal.split_once("exceeded quota: ")?;
    let (_, after_heading) = details.split_once(heading)?;
    let list = after_heading.split(", ").next()?;
    let mut amounts = BTreeMap::new();
    for pair in list.split(',') {
        let (resource, amount) = pair.split_once('=')?;
        amounts.insert(resource, millis(amount)?);
    }
    Some(amounts)
}

/// A quota may say `cpu` for `requests.cpu`.
fn freed(usage: &Usage, resource: &str) -> u128 {
    if matches!(resource, "pods" | "count/pods") {
        return ONE_POD;
    }
    let amount = usage.get(resource).or_else(|| usage.get(&format!("requests.{resource}")));
    amount.copied().unwrap_or(0)
}

/// As a quota counts it: the most that the Pod needs at any one time, and its runtime's overhead.
pub(super) fn usage(pod: &Pod) -> Usage {
    let Some(spec) = &pod.spec else { return Usage::new() };
    let mut running = Usage::new();
    let mut peak = Usage::new();
    for init in spec.init_containers.iter().flatten() {
        let with_it = sum(running.clone(), asked_for(init.resources.as_ref()));
        let is_sidecar = init.restart_policy.is_some();
        if is_sidecar {
            running = with_it;
        } else {
            peak = larger(peak, with_it);
        }
    }
    for container in &spec.containers {
        running = sum(running, asked_for(container.resources.as_ref()));
    }
    let mut usage = larger(peak, running);
    usage.extend(asked_for(spec.resources.as_ref()));
    for (name, amount) in spec.overhead.iter().flatten() {
        let amount = millis(&amount.0).unwrap_or(0);
        *usage.entry(format!("requests.{name}")).or_default() += amount;
        usage.entry(format!("limits.{name}")).and_modify(|limit| *limit += amount);
    }
    usage
}

fn asked_for(resources: Option<&ResourceRequirements>) -> Usage {
    let mut usage = Usage::new();
    let Some(resources) = resources else { return usage };
    for (prefix, amounts) in [("requests", &resources.requests), ("limits", &resources.limits)] {
        for (name, amount) in amounts.iter().flatten() {
            usage.insert(format!("{prefix}.{name}"), millis(&amount.0).unwrap_or(0));
        }
    }
    usage
}

fn sum(mut usage: Usage, other: Usage) -> Usage {
    for (name, amount) in other {
        *usage.entry(name).or_default() += amount;
    }
    usage
}

fn larger(mut usage: Usage, other: Usage) -> Usage {
    for (name, amount) in other {
        let present = usage.entry(name).or_default();
        *present = amount.max(*present);
    }
    usage
}

fn millis(amount: &str) -> Option<u128> {
    Quantity::from(amount).millis().ok()
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    fn fits(requested: &str, used: &str, limited: &str) -> bool {
        let pod = json!({"spec": {"containers": [{"name": "etcd", "resources": {"requests": {"cpu": "100m"}}}]}});
        let refusal = format!("forbidden: exceeded quota: q, requested: {requested}, used: {used}, limited: {limited}");
        super::fits_without(&refusal, &super::usage(&serde_json::from_value(pod).unwrap()))
    }

    #[test]
    fn a_pod_frees_what_its_sidecars_init_containers_and_runtime_take() {
        let limits = |cpu: &str, memory: u32| json!({"limits": {"cpu": cpu, "memory": memory}});
        let sidecar = json!({"name": "proxy", "restartPolicy": "Always", "resources": limits("100m", 1)});
        let spec = json!({
            "initContainers": [sidecar, {"name": "setup", "resources": limits("2", 1)}],
            "containers": [{"name": "etcd", "resources": limits("1", 10)}],
            "overhead": {"cpu": "10m"},
        });
        let usage = super::usage(&serde_json::from_value(json!({"spec": spec})).unwrap());
        assert_eq!(json!(usage), json!({"limits.cpu": 2110, "limits.memory": 11_000, "requests.cpu": 10}));
    }

    #[test]
    fn a_successor_fits_in_what_its_predecessor_frees_and_no_more() {
        assert!(fits("pods=1,requests.cpu=100m", "pods=3,requests.cpu=300m", "pods=3,requests.cpu=300m"));
        assert!(!fits("requests.cpu=200m", "requests.cpu=300m", "requests.cpu=300m"));
        assert!(fits("cpu=100m", "cpu=300m", "cpu=300m"));
        assert!(!fits("pods=1", "pods=3", "pods=2"));
        assert!(!super::fits_without("violates PodSecurity", &Default::default()));
    }
}
