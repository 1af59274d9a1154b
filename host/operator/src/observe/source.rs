//! Looking at a running cluster that something else made: before it is taken over, and for its objects afterwards.

use super::live::{list_all, typed};
use super::secrets::Secrets;
use super::source_access::{Failure, dial};
use crate::context::Context;
use crate::kubernetes::{NOT_FOUND, describe, foreign, timely};
use anyhow::{Context as _, Result, anyhow, bail, ensure};
use kube::api::ListParams;
use quorate_api::cluster::{AdoptionSource, EtcdClusterSpec};
use quorate_core::model::{Cluster, Names, Source, SourceObject, Survey};
use quorate_manifests::read;
use quorate_manifests::source::{self, Findings, Inventory, Listed, Question, Surveyed, Surveying};
use serde::Deserialize;
use serde_json::{Value, json};
use std::time::{Duration, Instant};

/// How often the source's objects are looked for, once the takeover is finished.
const WATCH_EVERY: Duration = Duration::from_secs(12);

#[derive(Default)]
pub struct SourceWatch {
    /// When the source's own objects were last looked for, and what was found under their names.
    last: Option<(Instant, Vec<SourceObject>)>,
}

impl SourceWatch {
    pub async fn objects(&mut self, context: &Context, cluster: &Cluster) -> Result<Vec<SourceObject>> {
        let Some(ledger) = &cluster.ledger else { return Ok(Vec::new()) };
        let Some(source) = &ledger.source else { return Ok(Vec::new()) };
        if cluster.is_deleting() {
            return Ok(Vec::new());
        }
        if ledger.is_taking_over() {
            return Box::pin(find_objects(context, &cluster.names, source)).await;
        }
        if let Some((at, found)) = &self.last
            && at.elapsed() < WATCH_EVERY
        {
            return Ok(found.clone());
        }
        // By now this is only a watch, whose failure must not hold up a repair.
        let found = Box::pin(find_objects(context, &cluster.names, source)).await.unwrap_or_default();
        self.last = Some((Instant::now(), found.clone()));
        Ok(found)
    }
}

async fn find_objects(context: &Context, names: &Names, source: &Source) -> Result<Vec<SourceObject>> {
    let mut found = Vec::new();
    for listed in &source.to_delete {
        let api = foreign(&context.client, &listed.api_version, &listed.kind, Some(&names.namespace));
        match timely(api.get_metadata(&listed.name)).await {
            Ok(object) => found.push(read::source_object(listed, &object.metadata)),
            Err(kube::Error::Api(status)) if status.code == NOT_FOUND => {}
            Err(error) => bail!("look for {} {}: {}", listed.kind, listed.name, describe(&error)),
        }
    }
    Ok(found)
}

/// Answers `quorate adopt`.
pub async fn answer(context: &Context, namespace: &str, question: Question) -> Result<Findings> {
    let names = Names::new(namespace, &question.source.name);
    let mut findings = survey(context, &names, &question.source, &question.changes).await?.findings;
    json_patch::merge(&mut findings.manifest["spec"], &question.changes);
    let labels = Deserialize::deserialize(&findings.manifest["metadata"]["labels"]).unwrap_or_default();
    let is_watched = context.options.watches(namespace, &labels);
    ensure!(is_watched, "this operator's --watch-namespace or --cluster-selector leaves it out");
    Ok(findings)
}

/// Surveys the source that a spec names, with that spec's credentials.
pub async fn survey_for_spec(context: &Context, names: &Names, spec: &EtcdClusterSpec) -> Result<Survey> {
    let source = spec.adopts().context("the spec names no source")?;
    ensure!(source.name == names.cluster, "the EtcdCluster must have its source's name, {}", source.name);
    let mut surveyed = survey(context, names, source, &json!({"tls": spec.tls, "auth": spec.auth})).await?;
    if spec.pod_template.is_none() {
        surveyed.ignore_pod_template();
    }
    surveyed.into_survey()
}

async fn survey(context: &Context, names: &Names, named: &AdoptionSource, changes: &Value) -> Result<Surveyed> {
    let mut inventory = Inventory::new(named, list_namespace(context, names, named).await?)?;
    let secrets = Secrets::new(typed(context, names));
    for name in inventory.secrets_in_doubt() {
        let keys = secrets.keys(&name).await.map_err(|why| anyhow!(why))?;
        inventory.add_secret_keys(name, keys);
    }
    let surveying = Surveying::begin(&inventory, changes)?;
    match dial(context, names, &surveying).await {
        Ok((access, answers)) => surveying.finish(names, &answers, |host| access.admits_peer(host)),
        Err(Failure::Login(failure)) => {
            let working_secret = Box::pin(find_root_certificate(context, names, &inventory, changes)).await;
            bail!(failure.explain(surveying.spec(), working_secret.as_deref()))
        }
        Err(Failure::Other(why)) => bail!(why),
    }
}

/// The first of the usual Secrets whose certificate logs in as root.
async fn find_root_certificate(
    context: &Context,
    names: &Names,
    inventory: &Inventory,
    changes: &Value,
) -> Option<String> {
    for secret in source::usual_root_secrets(&names.cluster) {
        let mut changes = changes.clone();
        json_patch::merge(&mut changes, &source::with_operator_certificate(&secret));
        // This fails if the members ask for no certificate.
        let surveying = Surveying::begin(inventory, &changes).ok()?;
        if dial(context, names, &surveying).await.is_ok_and(|(_, answers)| answers.membership.is_some()) {
            return Some(secret);
        }
    }
    None
}

async fn list_namespace(context: &Context, names: &Names, named: &AdoptionSource) -> Result<Listed> {
    let api = |(api_version, kind)| foreign(&context.client, api_version, kind, Some(&names.namespace));
    let (_, kind) = named.kind.resource();
    let source = timely(api(named.kind.resource()).get(&named.name)).await;
    let source = source.map_err(|error| anyhow!("read {kind} {}: {}", named.name, describe(&error)))?;
    let all = ListParams::default();
    let children = match source::child_resource(named.kind) {
        Some(resource) => list_all(&api(resource), &all).await?,
        None => Vec::new(),
    };
    Ok(Listed {
        source,
        children,
        pods: list_all(&typed(context, names), &all).await?,
        config_maps: list_all(&typed(context, names), &all).await?,
        volumes: list_all(&typed(context, names), &all).await?,
        services: list_all(&typed(context, names), &all).await?,
        budgets: list_all(&typed(context, names), &all).await?,
    })
}
