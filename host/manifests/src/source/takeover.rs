//! Which of a source's objects are taken over, and which are deleted afterwards.

use super::inventory::{Inventory, to_delete};
use super::process::Process;
use anyhow::{Result, bail, ensure};
use k8s_openapi::api::core::v1::{Container, Pod, Service, ServicePort};
use k8s_openapi::api::policy::v1::PodDisruptionBudget;
use k8s_openapi::apimachinery::pkg::util::intstr::IntOrString;
use kube::ResourceExt;
use kube::core::ObjectMeta;
use quorate_core::Pairs;
use quorate_core::model::{Names, Source, Uid};
use serde_json::{Value, json};

const BUDGET: &str = "PodDisruptionBudget";

pub struct Takeover {
    pub source: Source,
    /// The kind and name of each object that is taken over.
    pub taken_over: Vec<String>,
}

/// `domain` is what follows a member's name in its host.
pub fn settle(inventory: &Inventory, names: &Names, domain: &str, processes: &[Process]) -> Result<Takeover> {
    let services = services(inventory, names, domain)?;
    let volumes = inventory.volumes_of(processes)?;
    let config_map = inventory.config_maps.iter().find(|map| map.name_any() == names.config_map());
    // Kubernetes evicts no Pod that two budgets select, so only the one with the cluster's name stays.
    let (kept_budgets, surplus_budgets): (Vec<_>, Vec<_>) =
        budgets(inventory).partition(|budget| budget.name_any() == names.cluster);

    let mut taken: Vec<(&str, &ObjectMeta)> = Vec::new();
    taken.extend(inventory.pods.iter().map(|pod| ("Pod", &pod.metadata)));
    taken.extend(volumes.iter().map(|volume| ("PersistentVolumeClaim", &volume.metadata)));
    taken.extend(services.iter().map(|service| ("Service", &service.metadata)));
    taken.extend(config_map.map(|map| ("ConfigMap", &map.metadata)));
    taken.extend(kept_budgets.iter().map(|budget| (BUDGET, &budget.metadata)));

    let mut source =
        Source { parts: Vec::new(), to_delete: Vec::new(), services: Default::default(), domain: domain.into() };
    let mut taken_over = Vec::new();
    for (kind, metadata) in taken {
        check_owner(inventory, kind, metadata)?;
        source.parts.extend(metadata.uid.as_deref().map(Uid::from));
        taken_over.push(format!("{kind} {}", metadata.name.as_deref().unwrap_or_default()));
    }
    for budget in surplus_budgets {
        check_owner(inventory, BUDGET, &budget.metadata)?;
        source.to_delete.push(to_delete("policy/v1", BUDGET, &budget.metadata));
    }
    for owner in &inventory.owners {
        source.parts.push(owner.uid.clone());
        source.to_delete.push(owner.clone());
    }
    for service in services {
        source.services.insert(service.name_any(), stored_spec(service, processes[0].container));
    }
    Ok(Takeover { source, taken_over })
}

fn check_owner(inventory: &Inventory, kind: &str, metadata: &ObjectMeta) -> Result<()> {
    if let Some(owner) = inventory.foreign_controller(metadata) {
        let name = metadata.name.as_deref().unwrap_or_default();
        bail!("{kind} {name} belongs to {} {}", owner.kind, owner.name);
    }
    Ok(())
}

/// Those whose names the cluster needs, and any other that is for the source alone and is nobody else's.
fn services<'a>(inventory: &'a Inventory, names: &Names, domain: &str) -> Result<Vec<&'a Service>> {
    let headless = domain.split('.').next().unwrap_or_default();
    let exists = inventory.services.iter().any(|service| service.name_any() == headless);
    ensure!(exists, "the Service {headless}, which gives the members their names, is missing");

    let needed = [headless.to_owned(), names.cluster.clone(), names.headless_service()];
    let mut services = Vec::new();
    for service in &inventory.services {
        let name = service.name_any();
        let selector = service.spec.as_ref().and_then(|spec| spec.selector.as_ref());
        let is_for_source = selector.is_some_and(|selector| selects_just_members(inventory, selector));
        if needed.contains(&name) {
            ensure!(is_for_source, "the Service {name} does not select just its Pods, and that name is needed");
            services.push(service);
        } else if is_for_source && inventory.foreign_controller(&service.metadata).is_none() {
            services.push(service);
        }
    }
    Ok(services)
}

pub fn budgets(inventory: &Inventory) -> impl Iterator<Item = &PodDisruptionBudget> {
    inventory.budgets.iter().filter(|budget| {
        let selector = budget.spec.as_ref().and_then(|spec| spec.selector.as_ref()?.match_labels.as_ref());
        selector.is_some_and(|selector| selects_just_members(inventory, selector))
    })
}

/// Whether it selects every member, and no other Pod that runs.
pub fn selects_just_members(inventory: &Inventory, selector: &Pairs) -> bool {
    let is_selected = |pod: &Pod| selector.iter().all(|(key, value)| pod.labels().get(key) == Some(value));
    let is_running = |pod: &Pod| pod.status.as_ref().is_some_and(|status| status.phase.as_deref() == Some("Running"));
    let selects_all = inventory.pods.iter().all(is_selected);
    let selects_others = inventory.other_pods.iter().any(|pod| is_selected(pod) && is_running(pod));
    !selector.is_empty() && selects_all && !selects_others
}

/// What it takes to make the Service again, with its address.
fn stored_spec(service: &Service, container: &Container) -> Value {
    let spec = service.spec.clone().unwrap_or_default();
    json!({"type": spec.type_, "clusterIP": spec.cluster_ip, "ports": numbered_ports(service, container)})
}

/// Those that lead to etcd's container go by number, since new Pods name them otherwise.
pub fn numbered_ports(service: &Service, container: &Container) -> Vec<ServicePort> {
    let mut ports = service.spec.as_ref().and_then(|spec| spec.ports.clone()).unwrap_or_default();
    for port in &mut ports {
        if let Some(IntOrString::String(name)) = &port.target_port
            && let Some(target) = container.ports.iter().flatten().find(|target| target.name.as_ref() == Some(name))
        {
            port.target_port = Some(IntOrString::Int(target.container_port));
        }
    }
    ports
}
