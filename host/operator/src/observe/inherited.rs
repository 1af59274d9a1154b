//! The Secrets that an adopted cluster's spec names, and that its old chart would take along as it is pruned.
//!
//! They are read until all are protected, and then not again until the spec changes.

use super::live::typed;
use crate::context::Context;
use crate::kubernetes::timely;
use k8s_openapi::api::core::v1::Secret;
use kube::Api;
use quorate_core::model::{CertificateSource, Cluster, Kind, Object, Spec, Uid, gitops};
use quorate_manifests::read;
use std::collections::BTreeSet;
use std::time::{Duration, Instant};

/// A Secret that cannot be read must not slow every pass.
const READ_AGAIN_AFTER: Duration = Duration::from_secs(60);

#[derive(Default)]
pub struct InheritedSecrets {
    /// The cluster, and the generation of its spec, for which none is left to protect.
    settled: Option<(Uid, i64)>,
    failed: Option<Instant>,
}

impl InheritedSecrets {
    pub async fn unprotected(&mut self, context: &Context, cluster: &Cluster) -> Vec<Object> {
        let is_adopted = cluster.ledger.as_ref().is_some_and(|ledger| ledger.source.is_some());
        if !is_adopted || cluster.spec.paused || cluster.is_deleting() {
            return Vec::new();
        }
        let present = Some((cluster.uid().clone(), cluster.generation));
        let has_just_failed = self.failed.is_some_and(|time| time.elapsed() < READ_AGAIN_AFTER);
        if self.settled == present || has_just_failed {
            return Vec::new();
        }
        let Ok(secrets) = Box::pin(named_secrets(context, cluster)).await else {
            self.failed = Some(Instant::now());
            return Vec::new();
        };
        let unprotected: Vec<_> = secrets.into_iter().filter(|secret| is_at_risk(secret, cluster)).collect();
        if unprotected.is_empty() {
            self.settled = present;
        }
        unprotected
    }
}

/// One that came after the cluster is no part of the source, and one that has a controller is that controller's to keep.
fn is_at_risk(secret: &Object, cluster: &Cluster) -> bool {
    let is_inherited = secret.created <= cluster.object.created && !secret.has_controller();
    is_inherited && gitops::is_tracked(secret) && !gitops::missing_protection(secret).is_empty()
}

async fn named_secrets(context: &Context, cluster: &Cluster) -> kube::Result<Vec<Object>> {
    let api: Api<Secret> = typed(context, &cluster.names);
    let reads = names(&cluster.spec).into_iter().map(|name| timely(api.get_metadata_opt(name)));
    let found = futures::future::try_join_all(reads).await?;
    Ok(found.iter().flatten().map(|secret| read::object(Kind::Secret, &secret.metadata)).collect())
}

fn names(spec: &Spec) -> BTreeSet<&str> {
    let mut names = BTreeSet::new();
    if let Some(credentials) = &spec.credentials {
        names.extend(credentials.password.iter().map(|password| password.secret.as_str()));
        for source in credentials.certificates.values() {
            if let CertificateSource::Secret(keys) = source {
                names.extend([&keys.certificate, &keys.key, &keys.ca].map(|key| key.secret.as_str()));
            }
        }
    }
    let jwt = spec.wanted.as_ref().ok().and_then(|wanted| wanted.security.jwt.as_ref());
    names.extend(jwt.map(|(secret, ..)| secret.as_str()));
    names
}
