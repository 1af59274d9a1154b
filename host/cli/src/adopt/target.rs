//! One cluster to adopt. How far that has come is read from its EtcdCluster, so any run can resume any other.

use super::describe_write;
use super::sources::Sources;
use crate::cluster::failure::{describe, is_conflict, is_not_found};
use crate::cluster::{Operator, shown, stalled};
use crate::output::note;
use crate::waiting::Narrator;
use anyhow::{Context, Result, anyhow, bail, ensure};
use kube::api::{DeleteParams, DynamicObject, ListParams, PostParams, Preconditions};
use kube::{Api, Client, ResourceExt};
use quorate_api::EtcdCluster;
use quorate_api::cluster::{AdoptionSource, SourceKind};
use quorate_api::cluster_status::EtcdClusterStatus;
use quorate_core::model::{Ledger, Names, keys};
use quorate_manifests::source::{Findings, Question};
use quorate_operator::kubernetes::{dynamic, foreign, timely};
use serde::Deserialize;
use serde_json::{Value, json};
use std::{collections::BTreeSet, time::Duration};

const POLL_INTERVAL: Duration = Duration::from_millis(200);

pub struct Target {
    api: Api<DynamicObject>,
    names: Names,
    kind: SourceKind,
    /// None for one that an earlier run has begun.
    pub findings: Option<Findings>,
}

fn names_of(object: &DynamicObject) -> Names {
    Names::new(object.namespace().unwrap_or_default(), object.name_any())
}

fn is_adopted(cluster: &DynamicObject) -> bool {
    let Some(stored) = cluster.annotations().get(keys::LEDGER) else { return false };
    matches!(Ledger::parse(stored, &names_of(cluster)), Ok(Some(ledger)) if !ledger.is_taking_over())
}

fn source_of(cluster: &DynamicObject) -> Option<AdoptionSource> {
    AdoptionSource::deserialize(&cluster.data["spec"]["bootstrap"]["adopt"]).ok()
}

async fn list(api: Api<DynamicObject>) -> Result<Vec<DynamicObject>> {
    match timely(api.list(&ListParams::default())).await {
        Err(error) if is_not_found(&error) => Ok(Vec::new()),
        Err(error) => bail!("list {}: {}", api.resource_url(), describe(&error)),
        Ok(listed) => Ok(listed.items),
    }
}

impl Target {
    fn new(client: &Client, names: Names, kind: SourceKind) -> Self {
        Self { api: dynamic::<EtcdCluster>(client, Some(&names.namespace)), names, kind, findings: None }
    }

    /// Stopping an operator stops it for all its clusters, so all of them must be chosen.
    pub async fn select(client: &Client, sources: &Sources) -> Result<Vec<Self>> {
        let kind = sources.kind;
        let names = &sources.names;
        let mut chosen: BTreeSet<_> = names.iter().map(|name| Names::new(client.default_namespace(), name)).collect();
        if kind != SourceKind::StatefulSet {
            let (api_version, their_kind) = kind.resource();
            let theirs = list(foreign(client, api_version, their_kind, None)).await?;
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
        let mut pending = Vec::new();
        for cluster in list(dynamic::<EtcdCluster>(client, None)).await? {
            if let Some(source) = source_of(&cluster)
                && !is_adopted(&cluster)
            {
                pending.push(Self::new(client, names_of(&cluster), source.kind));
            }
        }
        Ok(pending)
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
            answer = operator.ask(&format!("{}/survey", self.names.namespace), Some(question.clone())).await;
            if answer.is_ok() {
                break;
            }
        }
        self.findings = Some(serde_json::from_str(&answer?)?);
        self.create(true).await
    }

    async fn create(&self, dry_run: bool) -> Result<()> {
        let Some(findings) = &self.findings else { return Ok(()) };
        let manifest = DynamicObject::deserialize(&findings.manifest)?;
        let params = PostParams { dry_run, field_manager: None };
        let Err(error) = timely(self.api.create(&params, &manifest)).await else { return Ok(()) };
        let cause = if dry_run { describe(&error) } else { describe_write(&error) };
        bail!("create the EtcdCluster {self}: {cause}")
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
            text.extend(items.iter().map(|item| format!("#   {}\n", shown(item))));
        }
        Ok(text + &serde_saphyr::to_string(&findings.manifest)?)
    }

    /// Creates the EtcdCluster.
    pub async fn begin(&self) -> Result<()> {
        if let Some(findings) = &self.findings {
            for loss in &findings.not_carried_over {
                note(format!("{self}: not carried over: {}", shown(loss)));
            }
            for remark in &findings.notes {
                note(format!("{self}: {}", shown(remark)));
            }
        }
        self.create(false).await
    }

    /// Follows the operator's work on it.
    pub async fn until_adopted(&self) -> Result<()> {
        let mut narrator = Narrator::default();
        loop {
            let cluster = self.cluster().await?.with_context(|| format!("the EtcdCluster {self} has been deleted"))?;
            if is_adopted(&cluster) {
                note(format!("{self}: adopted"));
                return Ok(());
            }
            let status = EtcdClusterStatus::deserialize(&cluster.data["status"]).unwrap_or_default();
            if let Some(stalled) = stalled(&status) {
                bail!("{self} is stalled: {}", shown(&stalled.message));
            }
            let wait = status.waiting_for.last().map_or("waiting for the operator", String::as_str);
            narrator.say(format!("{self}: {wait}"));
            tokio::time::sleep(POLL_INTERVAL).await;
        }
    }

    /// Deletes the EtcdCluster, and says whether it did. Once the operator has begun, the only safe way is forward.
    pub async fn withdraw(&self) -> Result<bool> {
        loop {
            let Some(cluster) = self.cluster().await? else { return Ok(false) };
            if source_of(&cluster) != Some(self.source()) {
                return Ok(false);
            }
            if cluster.annotations().contains_key(keys::LEDGER) {
                note(format!("{self}: Quorate has begun, and finishes by itself"));
                return Ok(false);
            }
            let unchanged = Preconditions { uid: cluster.uid(), resource_version: cluster.resource_version() };
            let params = DeleteParams::default().preconditions(unchanged);
            match timely(self.api.delete(&self.names.cluster, &params)).await {
                Ok(_) => {
                    note(format!("{self}: withdrawn, and as it was"));
                    return Ok(true);
                }
                Err(error) if is_conflict(&error) => {}
                Err(error) => bail!("withdraw {self}: {}", describe(&error)),
            }
        }
    }
}

impl std::fmt::Display for Target {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.names.fmt(f)
    }
}
