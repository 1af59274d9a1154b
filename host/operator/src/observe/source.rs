//! Looking at a running cluster that something else made: before it is taken over, and for its objects afterwards.

use super::objects::{list_all, typed};
use super::secrets::Secrets;
use crate::clock;
use crate::context::Context;
use crate::dialer::{self, Dialer, Route};
use crate::kubernetes::{NOT_FOUND, describe, foreign, timely};
use anyhow::{Context as _, Result, anyhow, bail, ensure};
use k8s_openapi::api::core::v1::Pod;
use kube::ResourceExt;
use kube::api::ListParams;
use quorate_api::cluster::{AdoptionSource, EtcdClusterSpec};
use quorate_core::model::{CertificateSource, Cluster, Installed, Names, Reads, Source, SourceObject, Survey};
use quorate_manifests::read;
use quorate_manifests::source::{self, Answers, Findings, Inventory, Listed, Question, Surveyed, Surveying};
use quorate_pki::{Coverage, Keyring};
use serde::Deserialize;
use serde_json::{Value, json};
use std::collections::BTreeMap;
use std::time::{Duration, Instant};

/// How often the source's objects are looked for, once the takeover is finished.
const WATCH_EVERY: Duration = Duration::from_secs(12);

/// What was found under the names of the source's own objects, and when.
#[derive(Default)]
pub struct SourceWatch(Option<(Instant, Vec<SourceObject>)>);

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
        if let Some((at, found)) = &self.0
            && at.elapsed() < WATCH_EVERY
        {
            return Ok(found.clone());
        }
        // By now this is only a watch, whose failure must not hold up a repair.
        let found = Box::pin(find_objects(context, &cluster.names, source)).await.unwrap_or_default();
        self.0 = Some((Instant::now(), found.clone()));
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
    survey(context, names, source, &json!({"tls": spec.tls, "auth": spec.auth})).await?.into_survey()
}

async fn survey(context: &Context, names: &Names, named: &AdoptionSource, changes: &Value) -> Result<Surveyed> {
    let inventory = Inventory::new(named, list_namespace(context, names, named).await?)?;
    let surveying = Surveying::begin(&inventory, changes)?;
    let access = Access::read(context, names, surveying.spec()).await.map_err(|why| anyhow!(why))?;
    let answers = access.ask(context, names, surveying.pods()).await?;
    surveying.finish(names, &answers, |host| access.keyring.admits_peer(&access.certificates, host))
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

/// The credentials in a source's own Secrets.
struct Access {
    keyring: Keyring,
    certificates: Installed,
    password: Option<String>,
    client_tls: bool,
}

impl Access {
    async fn read(context: &Context, names: &Names, spec: &EtcdClusterSpec) -> Result<Self, String> {
        let wanted = read::credentials(spec);
        let mut secrets = Secrets::new(typed(context, names));
        let mut password = None;
        if let Some(at) = &wanted.password {
            let id = secrets.password(at).await?;
            password = Some(secrets.keyring.password(id)?.to_owned());
        }
        // Only etcd can tell the members' names.
        let coverage = Coverage { names, member_hosts: &[], dns_domain: &context.options.cluster_domain };
        let mut certificates = Installed::default();
        for (&side, source) in &wanted.certificates {
            let CertificateSource::Secret(keys) = source else {
                return Err("adopt it with the Secrets that it has, and change spec.tls afterwards".into());
            };
            certificates.chains.insert(side, secrets.supplied(side, keys, &coverage, clock::now()).await?);
        }
        let client_tls = read::security_asked_for(spec).client_tls;
        Ok(Self { keyring: secrets.keyring, certificates, password, client_tls })
    }

    async fn ask(&self, context: &Context, names: &Names, pods: &[Pod]) -> Result<Answers> {
        let mut routes = BTreeMap::new();
        for pod in pods {
            let name = pod.name_any();
            let host = source::pod_host(names, pod);
            let tls = self
                .keyring
                .client_tls(&self.certificates, &names.server_names(&host, &context.options.cluster_domain));
            ensure!(tls.is_some() == self.client_tls, "its server certificate is not valid for {host}");
            let route = Route::to(pod, tls).with_context(|| format!("the Pod {name} is not running"))?;
            routes.insert(name, route);
        }
        let mut dialer = Dialer::default();
        let probes = dialer.probe(routes, self.password.as_deref().as_slice()).await;
        let mut membership = None;
        for voter in dialer::voters(&probes) {
            membership = dialer.list_members(&voter, Reads::Live).await;
            if membership.is_some() {
                break;
            }
        }
        let probes = probes.into_iter().map(|(name, probe)| (name, probe.map_err(|error| error.to_string()))).collect();
        Ok(Answers { probes, membership })
    }
}
