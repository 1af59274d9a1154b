//! `quorate status`.

mod figures;
mod reading;
mod rows;
mod text;
mod watch;

use super::Access;
use super::access::Cluster;
use crate::output::{Output, Verdict, note};
use anyhow::{Result, ensure};
use kube::Client;
use reading::{Detail, Operators, Reading};
use serde_json::json;

/// Shows a cluster's members, and what the operator is waiting for. Exits 1 unless it is Ready.
///
/// A cluster whose edit a gate holds is not Ready. It also exits 1 if the backup schedule cannot be understood.
#[derive(clap::Args)]
pub struct Status {
    /// The name of the EtcdCluster. Default: every cluster in the namespace.
    cluster: Option<String>,
    /// Shows the clusters of every namespace, a row each.
    #[arg(short = 'A', long, conflicts_with = "cluster")]
    all_namespaces: bool,
    /// Goes on, and prints each cluster again when it changes. With -o json, that is a line each time.
    #[arg(short, long)]
    watch: bool,
    #[command(flatten)]
    access: Access,
    #[command(flatten)]
    output: Output,
}

impl Status {
    pub async fn run(self) -> Result<Verdict> {
        let clusters = self.clusters().await?;
        if self.watch {
            return watch::run(&self, clusters).await;
        }
        let operators = Operators::of(&clusters).await;
        let (readings, notes) = operators.read(clusters, self.detail()).await;
        notes.iter().for_each(note);
        let text = || self.text(&readings.iter().collect::<Vec<_>>());
        match (&self.cluster, &readings[..]) {
            (Some(_), [reading]) => self.output.emit(&reading.json(), text)?,
            _ => self.output.emit(&json!({"items": readings.iter().map(Reading::json).collect::<Vec<_>>()}), text)?,
        }
        Ok(readings.iter().all(|reading| is_as_specified(&reading.cluster)).into())
    }

    async fn clusters(&self) -> Result<Vec<Cluster>> {
        let may_be_none = self.watch && self.cluster.is_none();
        if !self.all_namespaces && !may_be_none {
            return self.access.clusters(self.cluster.as_deref()).await;
        }
        let clusters = self.list(&self.access.client().await?).await?;
        ensure!(may_be_none || !clusters.is_empty(), "there is no EtcdCluster in any namespace");
        Ok(clusters)
    }

    async fn list(&self, client: &Client) -> Result<Vec<Cluster>> {
        Cluster::list(client, if self.all_namespaces { None } else { Some(client.default_namespace()) }).await
    }

    fn detail(&self) -> Detail {
        if self.all_namespaces { Detail::Row } else { Detail::Members }
    }

    fn text(&self, readings: &[&Reading]) -> String {
        match self.detail() {
            Detail::Row => rows::rows(readings),
            Detail::Members => readings.iter().map(|reading| text::text(reading)).collect::<Vec<_>>().join("\n"),
        }
    }
}

fn is_as_specified(cluster: &Cluster) -> bool {
    let never_backs_up =
        cluster.status.condition("BackedUp").is_some_and(|backups| backups.reason == "InvalidSchedule");
    cluster.current && cluster.status.is_true("Ready") && !never_backs_up
}
