//! What a plan says beyond its lists: what the survey has assumed, and what to keep in mind afterwards.

use super::inventory::Inventory;
use super::login::borrows_server_certificate;
use super::members::Answers;
use super::takeover::budgets;
use quorate_api::cluster::EtcdClusterSpec;
use quorate_core::model::Names;

const BORROWED_CERTIFICATE: &str = "the members ask for a client certificate, and the operator will show them the \
    server's own: to give it another, set tls.client.operatorClientSecretRef";
const NEW_BUDGET: &str = "the source has no disruption budget, and the cluster gets one, so that a drain cannot cost \
    the quorum: to have none, set disruptions.budget.enabled to false";

/// `domain` is what follows a member's name in its host.
pub fn notes(
    inventory: &Inventory,
    spec: &EtcdClusterSpec,
    names: &Names,
    domain: &str,
    answers: &Answers,
) -> Vec<String> {
    let mut notes = Vec::new();
    if borrows_server_certificate(spec) {
        notes.push(BORROWED_CERTIFICATE.into());
    }
    if budgets(inventory).next().is_none() {
        notes.push(NEW_BUDGET.into());
    }
    let extra_names: Vec<_> =
        answers.server_names.iter().filter(|name| !is_usual(name, inventory, names, domain)).cloned().collect();
    if !extra_names.is_empty() {
        notes.push(format!(
            "the server certificate is kept, with its names. If you move to tls.client.managed or certManager, keep \
             these with dnsNames: [{}]",
            extra_names.join(", ")
        ));
    }
    notes
}

/// Whether it is the name of a member or of a Service, which the operator puts in a certificate unasked.
fn is_usual(name: &str, inventory: &Inventory, names: &Names, domain: &str) -> bool {
    let headless = domain.split('.').next().unwrap_or_default();
    let is_service =
        |label: &str| inventory.services.iter().any(|service| service.metadata.name.as_deref() == Some(label));
    let labels: Vec<_> = name.split('.').collect();
    match labels[..] {
        [alone] => alone == "localhost" || is_service(alone),
        [service, namespace] | [service, namespace, "svc", ..] if namespace == names.namespace => is_service(service),
        [_, service, namespace, "svc", ..] => service == headless && namespace == names.namespace,
        _ => false,
    }
}
