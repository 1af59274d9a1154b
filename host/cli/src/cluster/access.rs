//! Reaching the API server, and finding clusters in it.

use super::{Operator, kubeconfig};
use anyhow::{Context, Result, anyhow, bail};
use k8s_openapi::api::coordination::v1::Lease;
use kube::api::{DynamicObject, ListParams};
use kube::{Api, Client, Config, ResourceExt};
use quorate_api::EtcdCluster;
use quorate_api::cluster_status::EtcdClusterStatus;
use quorate_core::{model::View, record::Record};
use quorate_operator::kubernetes::{describe, dynamic, timely};
use serde::Deserialize;
use std::path::PathBuf;

/// kubectl's own flags.
#[derive(clap::Args)]
pub struct Access {
    /// Default: that of the context.
    #[arg(short, long)]
    namespace: Option<String>,
    /// The kubeconfig context to use.
    #[arg(long)]
    context: Option<String>,
    /// Default: $KUBECONFIG, then ~/.kube/config, then the in-cluster config.
    #[arg(long, value_name = "FILE")]
    kubeconfig: Option<PathBuf>,
}

/// An EtcdCluster, of which only the status is decoded.
pub struct Cluster {
    pub client: Client,
    pub object: DynamicObject,
    pub namespace: String,
    pub name: String,
    pub status: EtcdClusterStatus,
    /// The status speaks of the spec as it stands.
    pub current: bool,
}

impl Access {
    pub async fn config(&self) -> Result<Config> {
        let mut config = kubeconfig::load(self.kubeconfig.as_deref(), self.context.as_deref()).await?;
        config.default_namespace = self.namespace.clone().unwrap_or(config.default_namespace);
        Ok(config)
    }

    /// For a manifest's namespace, which -n overrides.
    pub fn default_to(&mut self, namespace: Option<String>) {
        self.namespace = self.namespace.take().or(namespace);
    }

    pub async fn client(&self) -> Result<Client> {
        Client::try_from(self.config().await?).context("connect to Kubernetes")
    }

    /// Those of the namespace, or the one with this name.
    pub async fn clusters(&self, name: Option<&str>) -> Result<Vec<Cluster>> {
        let client = self.client().await?;
        let namespace = client.default_namespace();
        let all = Cluster::list(&client, Some(namespace)).await?;
        let (wanted, others): (Vec<_>, Vec<_>) =
            all.into_iter().partition(|cluster| name.is_none_or(|name| cluster.name == name));
        match (name, others.first()) {
            _ if !wanted.is_empty() => Ok(wanted),
            (Some(name), Some(other)) => {
                bail!("there is no EtcdCluster {name} in {namespace}, but there is {}", other.name)
            }
            _ => bail!("there is no EtcdCluster in {namespace}: name another namespace with -n"),
        }
    }

    pub async fn cluster(&self, name: &str) -> Result<Cluster> {
        self.clusters(Some(name)).await?.pop().context("there is no such cluster")
    }
}

impl Cluster {
    /// Those of one namespace, or of all.
    pub async fn list(client: &Client, namespace: Option<&str>) -> Result<Vec<Self>> {
        let listed = timely(dynamic::<EtcdCluster>(client, namespace).list(&ListParams::default())).await;
        let objects = listed.map_err(|error| match &error {
            kube::Error::Api(status) if status.code == 404 => {
                anyhow!("Quorate is not installed in this Kubernetes cluster")
            }
            _ => anyhow!("list the EtcdClusters in {}: {}", namespace.unwrap_or("all namespaces"), describe(&error)),
        })?;
        Ok(objects.iter().map(|object| Self::new(client, object)).collect())
    }

    fn new(client: &Client, object: &DynamicObject) -> Self {
        let status = EtcdClusterStatus::deserialize(&object.data["status"]).unwrap_or_default();
        let current = status.observed_generation == object.metadata.generation;
        Self {
            client: client.clone(),
            object: object.clone(),
            namespace: object.namespace().unwrap_or_default(),
            name: object.name_any(),
            status,
            current,
        }
    }

    /// The decision log as JSON Lines, oldest first.
    pub async fn log(&self) -> Result<String> {
        self.ask("decisions").await.context("read the decision log")
    }

    pub async fn records(&self) -> Result<Vec<Record>> {
        self.log()
            .await?
            .lines()
            .map(|line| Record::parse(line).map_err(|why| anyhow!("read a decision: {why}")))
            .collect()
    }

    /// What the operator saw in its last pass.
    pub async fn view(&self) -> Result<View> {
        Ok(serde_json::from_str(&self.ask("snapshot").await?)?)
    }

    async fn ask(&self, what: &str) -> Result<String> {
        let operator = self.status.operator.as_deref().and_then(|lease| lease.split_once('/'));
        let (namespace, name) = operator.context("no operator has seen this cluster")?;
        let lease = timely(Api::<Lease>::namespaced(self.client.clone(), namespace).get(name)).await;
        let lease = lease.map_err(|error| anyhow!("find the operator: {}", describe(&error)))?;
        Operator::of(&self.client, &lease)
            .context("the operator is not running")?
            .ask(&format!("{}/{}/{what}", self.namespace, self.name), None)
            .await
    }
}
