//! A cluster's status, with what only its operator knows. Sizes and lag change all the time, so they are not in status.

use super::figures::{Usage, backup_time, first_to_expire, seconds_since};
use crate::cluster::summary::state;
use crate::cluster::{Cluster, NoOperator, Operator};
use anyhow::Result;
use quorate_core::model::View;
use serde_json::{Value, json};
use std::collections::{BTreeMap, BTreeSet};

#[derive(Clone, Copy, PartialEq)]
pub enum Detail {
    /// One question for each operator, however many clusters it runs.
    Row,
    /// One for each cluster.
    Members,
}

pub struct Reading {
    pub cluster: Cluster,
    /// The operator is known to have stopped.
    pub is_stale: bool,
    pub view: Option<View>,
    pub usage: Option<Usage>,
}

/// By `status.operator`.
pub struct Operators(BTreeMap<Option<String>, Result<Operator, NoOperator>>);

impl Operators {
    pub async fn of(clusters: &[Cluster]) -> Self {
        let one_each: BTreeMap<_, _> = clusters.iter().map(|cluster| (&cluster.status.operator, cluster)).collect();
        let found = one_each.into_iter().map(async |(lease, cluster)| (lease.clone(), cluster.operator().await));
        Self(futures::future::join_all(found).await.into_iter().collect())
    }

    pub fn has_stopped(&self, cluster: &Cluster) -> bool {
        matches!(self.0.get(&cluster.status.operator), Some(Err(NoOperator::Stopped { .. })))
    }

    /// Also gives a note for each cause of something being left out.
    pub async fn read(&self, clusters: Vec<Cluster>, detail: Detail) -> (Vec<Reading>, BTreeSet<String>) {
        let mut notes: BTreeSet<_> = self.0.values().filter_map(|found| found.as_ref().err()).map(absence).collect();
        let usages = if detail == Detail::Row { self.usages(&mut notes).await } else { BTreeMap::new() };
        let mut readings = Vec::new();
        for cluster in clusters {
            let view = match detail {
                Detail::Members => self.view(&cluster, &mut notes).await,
                Detail::Row => None,
            };
            let listed = usages.get(&format!("{}/{}", cluster.namespace, cluster.name)).copied();
            let usage = view.as_ref().and_then(Usage::of).or(listed);
            readings.push(Reading { is_stale: self.has_stopped(&cluster), cluster, view, usage });
        }
        (readings, notes)
    }

    /// None if its operator is not running, or does not answer.
    async fn view(&self, cluster: &Cluster, notes: &mut BTreeSet<String>) -> Option<View> {
        let operator = self.0.get(&cluster.status.operator)?.as_ref().ok()?;
        match cluster.view(operator).await {
            Ok(view) => Some(view),
            Err(error) => {
                notes.insert(format!("note: lag and sizes of {} are left out: {error:#}", cluster.name));
                None
            }
        }
    }

    /// By `NAMESPACE/NAME`.
    async fn usages(&self, notes: &mut BTreeSet<String>) -> BTreeMap<String, Usage> {
        let ask = async |operator: &Operator| -> Result<BTreeMap<String, Usage>> {
            Ok(serde_json::from_str(&operator.ask("usage", None).await?)?)
        };
        let mut usages = BTreeMap::new();
        for answer in futures::future::join_all(self.0.values().flatten().map(ask)).await {
            match answer {
                Ok(more) => usages.extend(more),
                Err(error) => _ = notes.insert(format!("note: quota use is left out: ask the operator: {error:#}")),
            }
        }
        usages
    }
}

fn absence(why: &NoOperator) -> String {
    match why {
        NoOperator::Stopped { .. } => format!("warning: the status may be stale, since {why}"),
        NoOperator::Unknown(_) => format!("note: sizes are left out, and the status may be stale: {why}"),
    }
}

impl Reading {
    /// The cluster's status, with its name and its figures added.
    pub fn json(&self) -> Value {
        let status = &self.cluster.status;
        let mut json = json!(status);
        json["namespace"] = json!(self.cluster.namespace);
        json["name"] = json!(self.cluster.name);
        json["state"] = json!(state(status).to_string());
        json["stale"] = json!(self.is_stale);
        json["usage"] = json!(self.usage);
        json["backupAgeSeconds"] = json!(backup_time(status).map(|time| seconds_since(time).max(0)));
        json["certificateExpiry"] = json!(first_to_expire(status).map(|certificate| &certificate.not_after));
        for member in json.get_mut("members").and_then(Value::as_array_mut).into_iter().flatten() {
            let Some(seen) = member["name"].as_str().and_then(|name| self.view.as_ref()?.member(name)) else {
                continue;
            };
            member["raftLag"] = json!(seen.raft_lag);
            member["dbSize"] = json!(seen.db_size);
            member["dbSizeInUse"] = json!(seen.db_size_in_use);
            member["dbQuota"] = json!(seen.db_quota);
        }
        json
    }
}
