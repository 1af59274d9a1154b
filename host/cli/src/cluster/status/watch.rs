//! `status --watch`.
//!
//! It polls. So it needs no more rights than `status` does, and has no stream to resume after the API server was away.

use super::Status;
use super::figures::Usage;
use super::reading::{Operators, Reading};
use crate::cluster::Cluster;
use crate::cluster::failure::Failure;
use crate::output::{Format, Verdict, emit_to_reader, note};
use crate::waiting::Narrator;
use anyhow::{Result, ensure};
use kube::Client;
use quorate_api::cluster_status::EtcdClusterStatus;
use serde_json::json;
use std::collections::{BTreeMap, BTreeSet};
use std::time::{Duration, Instant};

const SHORTEST_INTERVAL: Duration = Duration::from_secs(1);
/// A fleet of a thousand is listed about every ten seconds.
const INTERVAL_PER_CLUSTER: Duration = Duration::from_millis(10);
/// How often the operator is asked for sizes, while no status changes.
const ASK_EVERY: Duration = Duration::from_secs(30);

/// A namespace and a name.
type Key = (String, String);

/// What counts as a change. Ages, lag and bytes do not, since they never stand still.
#[derive(PartialEq)]
struct Look {
    status: EtcdClusterStatus,
    is_current: bool,
    is_stale: bool,
}

#[derive(Default)]
struct Printed {
    looks: BTreeMap<Key, Look>,
    quota_percents: BTreeMap<Key, Option<u64>>,
    notes: BTreeSet<String>,
}

/// Ends when its reader goes, when the one cluster that it follows is deleted, or when it is refused.
pub async fn run(command: &Status, mut clusters: Vec<Cluster>) -> Result<Verdict> {
    let client = command.access.client().await?;
    let mut printed = Printed::default();
    let mut next_asking = Instant::now();
    loop {
        let interval = SHORTEST_INTERVAL.max(INTERVAL_PER_CLUSTER * u32::try_from(clusters.len())?);
        let operators = Operators::of(&clusters).await;
        let looks = clusters.iter().map(|cluster| (key(cluster), look(cluster, &operators))).collect();
        if looks != printed.looks || Instant::now() >= next_asking {
            let (readings, notes) = operators.read(clusters, command.detail()).await;
            next_asking = Instant::now() + ASK_EVERY;
            notes.difference(&printed.notes).for_each(note);
            let quota_percents =
                readings.iter().map(|reading| (key(&reading.cluster), reading.usage.map(Usage::percent)));
            let present = Printed { looks, quota_percents: quota_percents.collect(), notes };
            let text = changes(command, &printed, &present, &readings);
            if !text.is_empty() && !emit_to_reader(text)? {
                return Ok(Verdict::Yes);
            }
            printed = present;
        }
        if let Some(name) = &command.cluster {
            ensure!(!printed.looks.is_empty(), "{name} has been deleted");
        }
        clusters = read_again(command, &client, interval).await?;
    }
}

fn key(cluster: &Cluster) -> Key {
    (cluster.namespace.clone(), cluster.name.clone())
}

fn look(cluster: &Cluster, operators: &Operators) -> Look {
    // The end of the change log moves with every write.
    let status = EtcdClusterStatus { continuous_backup: None, ..cluster.status.clone() };
    Look { status, is_current: cluster.current, is_stale: operators.has_stopped(cluster) }
}

/// Empty if there are none.
fn changes(command: &Status, before: &Printed, present: &Printed, readings: &[Reading]) -> String {
    let has_changed = |reading: &&Reading| {
        let key = key(&reading.cluster);
        before.looks.get(&key) != present.looks.get(&key)
            || before.quota_percents.get(&key) != present.quota_percents.get(&key)
    };
    let changed: Vec<_> = readings.iter().filter(has_changed).collect();
    let deleted: Vec<_> = before.looks.keys().filter(|&key| !present.looks.contains_key(key)).collect();
    if changed.is_empty() && deleted.is_empty() {
        return String::new();
    }
    let mut lines = Vec::new();
    match command.output.format {
        Format::Json => {
            lines.extend(changed.iter().map(|reading| reading.json().to_string()));
            for (namespace, name) in deleted {
                lines.push(json!({"namespace": namespace, "name": name, "deleted": true}).to_string());
            }
        }
        Format::Text => {
            lines.push(format!("--- {:.0}", jiff::Timestamp::now()));
            lines.extend(deleted.iter().map(|(namespace, name)| format!("{namespace}/{name} has been deleted.")));
            if !changed.is_empty() {
                lines.push(command.text(&changed));
            }
        }
    }
    lines.join("\n")
}

/// Goes on trying for as long as the API server is in trouble.
async fn read_again(command: &Status, client: &Client, interval: Duration) -> Result<Vec<Cluster>> {
    let mut narrator = Narrator::default();
    loop {
        tokio::time::sleep(interval).await;
        match read(command, client).await {
            Err(error) if error.downcast_ref::<Failure>().is_some_and(|failure| failure.may_pass) => {
                narrator.say(format!("note: {error}. Trying again"));
            }
            result => return result,
        }
    }
}

async fn read(command: &Status, client: &Client) -> Result<Vec<Cluster>> {
    match &command.cluster {
        Some(name) => Ok(Vec::from_iter(Cluster::find(client, client.default_namespace(), name).await?)),
        None => command.list(client).await,
    }
}
