//! What a plan says beyond its lists: what the survey has assumed, and what to keep in mind afterwards.

use super::inventory::Inventory;
use super::login::borrows_server_certificate;
use super::members::Answers;
use super::takeover::budgets;
use quorate_api::cluster::EtcdClusterSpec;
use quorate_api::extra_names::ExtraNames;
use quorate_core::model::{LOOPBACK, Names};
use std::net::IpAddr;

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
    let ExtraNames { dns_names, mut ip_addresses } = extra_names(inventory, names, domain, answers);
    ip_addresses.retain(|address| !LOOPBACK.contains(&address.as_str()));
    let mut fields = Vec::new();
    for (field, hosts) in [("dnsNames", dns_names), ("ipAddresses", ip_addresses)] {
        if !hosts.is_empty() {
            fields.push(format!("{field}: [{}]", hosts.join(", ")));
        }
    }
    let is_kept = spec.tls.iter().flat_map(|tls| &tls.client).any(|client| client.server_secret_ref.is_some());
    if is_kept && !fields.is_empty() {
        notes.push(format!(
            "the server certificate is kept, with its names. If you move to tls.client.managed or certManager, keep \
             these with {}",
            fields.join(" and ")
        ));
    }
    notes
}

/// What the server certificate has that one of the operator's would lack.
pub fn extra_names(inventory: &Inventory, names: &Names, domain: &str, answers: &Answers) -> ExtraNames {
    let hosts = answers.server_names.iter().filter(|name| !is_usual(name, inventory, names, domain)).cloned();
    let (ip_addresses, dns_names) = hosts.partition(|host| host.parse::<IpAddr>().is_ok());
    ExtraNames { dns_names, ip_addresses }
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
