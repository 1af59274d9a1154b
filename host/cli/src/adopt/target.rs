//! One cluster to adopt. How far that has come is read from its EtcdCluster, so any run can resume any other.

use super::usage;
use crate::cluster::Operator;
use crate::output::note;
use anyhow::{Context, Result, anyhow, bail, ensure};
use kube::api::{DeleteParams, DynamicObject, ListParams, PostParams, Preconditions};
use kube::{Api, Client, ResourceExt};
use quorate_api::EtcdCluster;
use quorate_api::cluster::{AdoptionSource, SourceKind};
use quorate_api::cluster_status::EtcdClusterStatus;
use quorate_core::model::{Ledger, Names, keys};
use quorate_core::text::printable;
use quorate_manifests::source::{Findings, Question};
use quorate_operator::kubernetes::{describe, dynamic, foreign, timely};
use serde::Deserialize;
use serde_json::{Value, json};
use std::{collections::BTreeSet, time::Duration};

const POLL_INTERVAL: Duration = Duration::from_millis(200);
/// In characters, for what the operator says of a source.
const LONGEST_LINE: usize = 1000;

pub struct Target {
    api: Api<DynamicObject>,
    names: Names,
    kind: SourceKind,
    /// None for one that an earlier run has begun.
    pub findings: Option<Findings>,
}

/// The one kind that the arguments have, and their names. With `all` there are no names.
pub fn parse(arguments: &[String], all: bool) -> Result<Option<(SourceKind, Vec<String>)>> {
    let mut kinds = Vec::new();
    let mut names = Vec::new();
    for argument in arguments {
        let (kind, name) =
            argument.split_once('/').map_or((argument.as_str(), None), |(kind, name)| (kind, Some(name)));
        kinds.push(match kind.to_lowercase().replace("sets", "set").replace("clusters", "cluster").as_str() {
            "statefulset" | "statefulset.apps" | "sts" => SourceKind::StatefulSet,
            "legacy" | "etcdcluster" | "etcdcluster.etcd.aenix.io" => SourceKind::Legacy,
            "cozystack" | "etcdcluster.etcd-operator.cozystack.io" => SourceKind::Cozystack,
            _ => {
                return Err(usage(format!(
                    "`{kind}` cannot be adopted: use statefulset/NAME, legacy/NAME or cozystack/NAME"
                )));
            }
        });
        let has_name = name.is_some_and(|name| !name.is_empty());
        let has_operator = kinds[0] != SourceKind::StatefulSet;
        let is_well_formed = if all { has_operator && !has_name } else { has_name };
        if !is_well_formed {
            return Err(usage("give KIND/NAME, or for another operator's clusters just the kind and --all"));
        }
        names.extend(name.map(String::from));
    }
    kinds.dedup();
    ensure!(kinds.len() <= 1, usage("adopt one kind of source at a time"));
    Ok(kinds.pop().map(|kind| (kind, names)))
}

fn names_of(object: &DynamicObject) -> Names {
    Names::new(object.namespace().unwrap_or_default(), object.name_any())
}

fn ledger(cluster: &DynamicObject) -> Option<Ledger> {
    Ledger::parse(cluster.annotations().get(keys::LEDGER)?, &names_of(cluster)).ok()?
}

fn source_of(cluster: &DynamicObject) -> Option<AdoptionSource> {
    AdoptionSource::deserialize(&cluster.data["spec"]["bootstrap"]["adopt"]).ok()
}

async fn list(api: Api<DynamicObject>) -> Result<Vec<DynamicObject>> {
    match timely(api.list(&ListParams::default())).await {
        Err(kube::Error::Api(status)) if status.code == 404 => Ok(Vec::new()),
        other => Ok(other.map_err(|error| anyhow!("list {}: {}", api.resource_url(), describe(&error)))?.items),
    }
}

impl Target {
    fn new(client: &Client, names: Names, kind: SourceKind) -> Self {
        Self { api: dynamic::<EtcdCluster>(client, Some(&names.namespace)), names, kind, findings: None }
    }

    /// Stopping an operator stops it for all its clusters, so all of them must be chosen.
    pub async fn select(client: &Client, kind: SourceKind, names: &[String]) -> Result<Vec<Self>> {
        let mut chosen: BTreeSet<_> = names.iter().map(|name| Names::new(client.default_namespace(), name)).collect();
        if kind != SourceKind::StatefulSet {
            let theirs = list(foreign(client, kind.resource().0, kind.resource().1, None)).await?;
            if names.is_empty() {
                let begun = list(dynamic::<EtcdCluster>(client, None)).await?;
                let begun_of_kind =
                    begun.iter().filter(|cluster| source_of(cluster).is_some_and(|source| source.kind == kind));
                chosen.extend(theirs.iter().chain(begun_of_kind).map(names_of));
            }
            if let Some(left) = theirs.iter().map(names_of).find(|cluster| !chosen.contains(cluster)) {
                bail!("{left} would be left with no operator: adopt them together, with the kind alone and --all");
            }
        }
        ensure!(!chosen.is_empty(), "that operator has no clusters");
        Ok(chosen.into_iter().map(|names| Self::new(client, names, kind)).collect())
    }

    /// Those that have an EtcdCluster, and are not adopted yet.
    pub async fn pending(client: &Client) -> Result<Vec<Self>> {
        let clusters = list(dynamic::<EtcdCluster>(client, None)).await?;
        let unfinished = clusters.iter().filter(|cluster| ledger(cluster).is_none_or(|ledger| ledger.is_taking_over()));
        Ok(unfinished
            .filter_map(|cluster| Some(Self::new(client, names_of(cluster), source_of(cluster)?.kind)))
            .collect())
    }

    fn source(&self) -> AdoptionSource {
        AdoptionSource { kind: self.kind, name: self.names.cluster.clone() }
    }

    async fn cluster(&self) -> Result<Option<DynamicObject>> {
        timely(self.api.get_opt(&self.names.cluster))
            .await
            .map_err(|error| anyhow!("read {self}: {}", describe(&error)))
    }

    pub fn is_new(&self) -> bool {
        self.findings.is_some()
    }

    /// Asks the shards until one would run it. The API server then gets to refuse the manifest too.
    pub async fn survey(&mut self, operators: &[Operator], changes: &Value) -> Result<()> {
        if let Some(cluster) = self.cluster().await? {
            ensure!(source_of(&cluster) == Some(self.source()), "an EtcdCluster of that name exists already");
            return Ok(());
        }
        let question = json!(Question { source: self.source(), changes: changes.clone() });
        let mut answer = Err(anyhow!("no operator"));
        for operator in operators {
            if answer.is_err() {
                answer = operator.ask(&format!("{}/survey", self.names.namespace), Some(question.clone())).await;
            }
        }
        self.findings = Some(serde_json::from_str(&answer?)?);
        self.create(true).await
    }

    async fn create(&self, dry_run: bool) -> Result<()> {
        let Some(findings) = &self.findings else { return Ok(()) };
        let created = timely(
            self.api
                .create(&PostParams { dry_run, field_manager: None }, &Deserialize::deserialize(&findings.manifest)?),
        )
        .await;
        let describe = if dry_run { describe } else { super::describe_write };
        created.map(drop).map_err(|error| anyhow!("create the EtcdCluster {self}: {}", describe(&error)))
    }

    /// As YAML, in which the plan is comments.
    pub fn plan(&self) -> Result<String> {
        let Some(findings) = &self.findings else { return Ok(format!("# {self} has its EtcdCluster already.\n")) };
        let mut text = "---\n".to_owned();
        for (title, items) in [
            (format!("Taken over for {self}, with no restart").as_str(), &findings.taken_over),
            ("Then deleted, leaving what they own", &findings.deleted),
            ("Not carried over, from each member's next restart on", &findings.not_carried_over),
            ("Worth knowing", &findings.notes),
        ] {
            if !items.is_empty() {
                text += &format!("# {title}:\n");
            }
            text.extend(items.iter().map(|item| format!("#   {}\n", printable(item, LONGEST_LINE))));
        }
        Ok(text + &serde_saphyr::to_string(&findings.manifest)?)
    }

    /// Creates the EtcdCluster.
    pub async fn begin(&self) -> Result<()> {
        if let Some(findings) = &self.findings {
            for loss in &findings.not_carried_over {
                note(format!("{self}: not carried over: {}", printable(loss, LONGEST_LINE)));
            }
            for remark in &findings.notes {
                note(format!("{self}: {}", printable(remark, LONGEST_LINE)));
            }
        }
        self.create(false).await
    }

    /// Follows the operator's work on it.
    pub async fn until_adopted(&self) -> Result<()> {
        let mut shown = String::new();
        loop {
            let cluster = self.cluster().await?.with_context(|| format!("the EtcdCluster {self} has been deleted"))?;
            if ledger(&cluster).is_some_and(|ledger| !ledger.is_taking_over()) {
                note(format!("{self}: adopted"));
                return Ok(());
            }
            let status = EtcdClusterStatus::deserialize(&cluster.data["status"]).unwrap_or_default();
            if let Some(stalled) = status.condition("Stalled").filter(|condition| condition.status == "True") {
                bail!("{self} is stalled: {}", printable(&stalled.message, 1000));
            }
            let state =
                status.waiting_for.last().map_or("waiting for the operator".into(), |wait| printable(wait, 300));
            if state != shown {
                note(format!("{self}: {state}"));
                shown = state;
            }
            tokio::time::sleep(POLL_INTERVAL).await;
        }
    }

    /// Deletes the EtcdCluster, unless the operator has begun. From then on the only safe way is forward.
    pub async fn withdraw(&self) -> Result<()> {
        while let Some(cluster) = self.cluster().await?.filter(|cluster| source_of(cluster) == Some(self.source())) {
            if cluster.annotations().contains_key(keys::LEDGER) {
                note(format!("{self}: Quorate has begun, and finishes by itself"));
                break;
            }
            let unchanged = Preconditions { uid: cluster.uid(), resource_version: cluster.resource_version() };
            match timely(self.api.delete(&self.names.cluster, &DeleteParams::default().preconditions(unchanged))).await
            {
                Err(kube::Error::Api(status)) if status.code == 409 => {}
                other => {
                    return other
                        .map(|_| note(format!("{self}: withdrawn, and as it was")))
                        .map_err(|error| anyhow!("withdraw {self}: {}", describe(&error)));
                }
            }
        }
        Ok(())
    }
}

impl std::fmt::Display for Target {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.names.fmt(f)
    }
}
