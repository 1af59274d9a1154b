//! The status of EtcdUsers. Each is written only when it has changed.

use super::findings::Findings;
use crate::clock::time;
use crate::conditions;
use crate::context::Context;
use crate::kubernetes::{dynamic, timely};
use anyhow::Result;
use kube::api::DynamicObject;
use quorate_api::user::{Credentials, EtcdUserStatus};
use quorate_api::{EtcdCluster, EtcdUser};
use quorate_core::model::{CredentialKind, Names, User};
use quorate_core::plan::UserStatus;
use quorate_core::report::Condition;
use quorate_manifests::read;
use serde::Deserialize;
use serde_json::json;

/// So that a crowd of new users delays no repair.
const MOST_WRITES_A_PASS: usize = 20;

/// Gives whether every stored status is now the true one. A user's trouble holds up neither the cluster nor another.
pub async fn publish(context: &Context, findings: Findings<'_>) -> bool {
    let mut updates = served(findings);
    updates.extend(unserved(context, findings).await);
    updates.retain(|(object, status)| object.data["status"] != json!(status));
    let mut all_are_current = updates.len() <= MOST_WRITES_A_PASS;
    updates.truncate(MOST_WRITES_A_PASS);
    let writes = updates.iter().map(|(object, status)| write(context, object, status));
    for written in futures::future::join_all(writes).await {
        match written {
            Ok(is_current) => all_are_current &= is_current,
            Err(error) => {
                tracing::warn!("{error:#}");
                all_are_current = false;
            }
        }
    }
    all_are_current
}

async fn write(context: &Context, object: &DynamicObject, status: &EtcdUserStatus) -> Result<bool> {
    let api = dynamic::<EtcdUser>(&context.client, object.metadata.namespace.as_deref());
    conditions::update(&api, object, json!(status)).await
}

fn served(Findings { observed, statuses, report, .. }: Findings) -> Vec<(DynamicObject, EtcdUserStatus)> {
    let mut updates = Vec::new();
    for user in observed.users.iter().flat_map(|users| &users.declared) {
        let is_its_object = |object: &&DynamicObject| object.metadata.uid.as_deref() == Some(user.object.uid.as_str());
        let Some(object) = statuses.users.iter().find(is_its_object) else { continue };
        let found = report.users.iter().find(|status| status.name == user.name);
        let ready = match found.and_then(|found| found.ready.clone()) {
            Some(ready) => ready,
            // An outage, or a change that is being put back, is no reason to take back what was said.
            None if has_a_verdict(object) => continue,
            None if observed.cluster.spec.paused => Condition::new(false, "Pending", "the cluster is paused"),
            None if report.available.holds => Condition::new(false, "Pending", "it is being put in place"),
            None => Condition::new(false, "Pending", "it is put in place once the cluster is available"),
        };
        updates.push((object.clone(), with_details(status(object, &ready), user, found)));
    }
    updates
}

/// Whether it has been Ready with its present spec, or has failed and awaits its next turn.
fn has_a_verdict(object: &DynamicObject) -> bool {
    let stored = stored_status(object);
    let stands = stored.conditions.iter().any(|ready| ready.status == "True" || ready.reason == "Failed");
    stands && stored.observed_generation == object.metadata.generation
}

fn with_details(status: EtcdUserStatus, user: &User, found: Option<&UserStatus>) -> EtcdUserStatus {
    let credentials = match found.and_then(|found| found.credentials) {
        Some(CredentialKind::Password) => Some(Credentials::Password),
        Some(CredentialKind::Certificate) => Some(Credentials::Certificate),
        Some(CredentialKind::External) => Some(Credentials::ExternalCertificate),
        None => status.credentials,
    };
    EtcdUserStatus {
        username: Some(user.name.clone()),
        secret_name: user.spec.as_ref().ok().map(|spec| spec.secret.clone()),
        credentials,
        not_after: found.and_then(|found| found.not_after).map(time),
        ..status
    }
}

/// The users of this worker's namespace that name a cluster of its name, and that none serves.
///
/// A cluster that does not exist reads the same as one that does not consent, so that no namespace learns of another's.
async fn unserved(context: &Context, Findings { observed, .. }: Findings<'_>) -> Vec<(DynamicObject, EtcdUserStatus)> {
    let own = &observed.cluster.names;
    let mut updates = Vec::new();
    for object in context.caches.users.children(own, "") {
        let Some(names) = read::cluster_of_user(&object) else { continue };
        let message = if names == *own && observed.cluster.gone {
            format!("there is no EtcdCluster {} in this namespace: create it, or correct clusterRef", names.cluster)
        } else if names != *own && !is_served_from(context, &names, &own.namespace).await {
            format!("there is no EtcdCluster {names} that lists {} in its auth.allowedNamespaces", own.namespace)
        } else {
            continue;
        };
        let status = status(&object, &Condition::new(false, "NoCluster", message));
        updates.push((object, status));
    }
    updates
}

async fn is_served_from(context: &Context, names: &Names, namespace: &str) -> bool {
    if let Some(cached) = context.caches.clusters.get(&names.namespace, &names.cluster) {
        return read::allows_namespace(&cached, namespace);
    }
    if context.options.cluster_selector.selects_all() {
        return false;
    }
    // It may be another operator's.
    let clusters = dynamic::<EtcdCluster>(&context.client, Some(&names.namespace));
    match timely(clusters.get_opt(&names.cluster)).await {
        Ok(Some(cluster)) => read::allows_namespace(&cluster, namespace),
        Ok(None) => false,
        // If that cannot be told, nothing is said against it.
        Err(_) => true,
    }
}

/// The kind of credentials stays, since a Secret that is made again goes by it.
fn status(object: &DynamicObject, ready: &Condition) -> EtcdUserStatus {
    let generation = object.metadata.generation;
    let stored = stored_status(object);
    let ready = conditions::condition(&stored.conditions, "Ready", ready, generation);
    EtcdUserStatus {
        observed_generation: generation,
        conditions: vec![ready],
        credentials: stored.credentials,
        ..EtcdUserStatus::default()
    }
}

fn stored_status(object: &DynamicObject) -> EtcdUserStatus {
    EtcdUserStatus::deserialize(&object.data["status"]).unwrap_or_default()
}
