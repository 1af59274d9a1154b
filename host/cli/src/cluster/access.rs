//! Reaching the API server, and finding clusters in it.

use super::failure::{Failure, is_forbidden, is_not_found};
use super::operator::Declined;
use super::{NoOperator, Operator, is_name, kubeconfig, shown};
use crate::output::usage;
use anyhow::{Context, Result, anyhow, bail, ensure};
use kube::api::{DynamicObject, ListParams};
use kube::{Client, Config, ResourceExt};
use quorate_api::EtcdCluster;
use quorate_api::cluster_status::EtcdClusterStatus;
use quorate_core::{model::View, record::Record};
use quorate_operator::kubernetes::{dynamic, timely};
use serde::Deserialize;
use std::path::PathBuf;

/// The resource, as a Role and `kubectl auth can-i` name it.
pub const CLUSTERS: &str = "etcdclusters.etcd.quorate.dev";
const PAGE_SIZE: u32 = 250;
const HEADING: &str = "Kubernetes options";

/// kubectl's own flags.
#[derive(clap::Args)]
pub struct Access {
    /// The namespace. Default: that of the context.
    #[arg(short, long, help_heading = HEADING)]
    namespace: Option<String>,
    /// The kubeconfig context to use. Default: the current one.
    #[arg(long, help_heading = HEADING)]
    context: Option<String>,
    /// The kubeconfig to use. Default: $KUBECONFIG, then ~/.kube/config, then the in-cluster config.
    #[arg(long, value_name = "FILE", help_heading = HEADING)]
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
        if !config.default_namespace.is_empty() && !is_name(&config.default_namespace) {
            bail!("`{}` is not the name of a namespace", shown(&config.default_namespace));
        }
        Ok(config)
    }

    /// For a manifest's namespace, which -n overrides.
    pub fn default_to(&mut self, namespace: Option<String>) {
        self.namespace = self.namespace.take().or(namespace);
    }

    /// Takes the namespace of a manifest that is to be applied. As with kubectl, -n may not name another.
    pub fn go_to(&mut self, namespace: &str) -> Result<()> {
        if let Some(other) = self.namespace.as_deref().filter(|given| *given != namespace) {
            let why = format!("its EtcdCluster is in {}, and -n names {}", shown(namespace), shown(other));
            return Err(usage(format!("the manifest cannot be used: {why}. Leave -n out, or change the manifest")));
        }
        self.namespace = Some(namespace.into());
        Ok(())
    }

    pub async fn client(&self) -> Result<Client> {
        Client::try_from(self.config().await?).context("connect to Kubernetes")
    }

    /// Those of the namespace, or the one with this name.
    pub async fn clusters(&self, name: Option<&str>) -> Result<Vec<Cluster>> {
        if let Some(name) = name {
            return Ok(vec![self.cluster(name).await?]);
        }
        let client = self.client().await?;
        let namespace = client.default_namespace();
        let clusters = Cluster::list(&client, Some(namespace)).await?;
        ensure!(!clusters.is_empty(), "there is no EtcdCluster in {namespace}: name another namespace with -n");
        Ok(clusters)
    }

    /// It takes the right to get that cluster, or else to list the namespace's.
    pub async fn cluster(&self, name: &str) -> Result<Cluster> {
        check_name(name)?;
        let client = self.client().await?;
        let namespace = client.default_namespace();
        if let Some(cluster) = Cluster::find(&client, namespace, name).await? {
            return Ok(cluster);
        }
        let others = match Cluster::list(&client, Some(namespace)).await {
            Ok(others) => others,
            Err(error) if error.is::<NotInstalled>() => return Err(error),
            Err(_) => Vec::new(),
        };
        match others.first() {
            Some(other) => bail!("there is no EtcdCluster {name} in {namespace}, but there is {}", other.name),
            None => bail!("there is no EtcdCluster {name} in {namespace}: name another namespace with -n"),
        }
    }
}

/// A cluster's name goes into the path of a URL.
pub fn check_name(name: &str) -> Result<()> {
    let advice = if name.contains('/') { "give its namespace with -n" } else { "use only a to z, digits and hyphens" };
    ensure!(is_name(name), "`{}` is not the name of a cluster: {advice}", shown(name));
    Ok(())
}

#[derive(Debug, thiserror::Error)]
#[error("Quorate is not installed in this Kubernetes cluster")]
struct NotInstalled;

impl Cluster {
    /// Those of one namespace, or of all.
    pub async fn list(client: &Client, namespace: Option<&str>) -> Result<Vec<Self>> {
        let api = dynamic::<EtcdCluster>(client, namespace);
        let mut params = ListParams::default().limit(PAGE_SIZE);
        let mut clusters = Vec::new();
        loop {
            let page = match timely(api.list(&params)).await {
                Ok(page) => page,
                Err(error) if is_not_found(&error) => bail!(NotInstalled),
                Err(error) => bail!(Failure::new("list", CLUSTERS, namespace.unwrap_or("all namespaces"), &error)),
            };
            clusters.extend(page.items.into_iter().map(|object| Self::new(client, object)));
            match page.metadata.continue_ {
                Some(token) if !token.is_empty() => params = params.continue_token(&token),
                _ => return Ok(clusters),
            }
        }
    }

    /// None if there is none of that name.
    pub async fn find(client: &Client, namespace: &str, name: &str) -> Result<Option<Self>, Failure> {
        let error = match timely(dynamic::<EtcdCluster>(client, Some(namespace)).get(name)).await {
            Ok(object) => return Ok(Some(Self::new(client, object))),
            Err(error) if is_not_found(&error) => return Ok(None),
            Err(error) => error,
        };
        // Release 0.1 asked its users for the right to list, and no other.
        if is_forbidden(&error)
            && let Ok(all) = Self::list(client, Some(namespace)).await
        {
            return Ok(all.into_iter().find(|cluster| cluster.name == name));
        }
        Err(Failure::new("get", CLUSTERS, namespace, &error))
    }

    /// As it is now. None if it has been deleted, even if another has taken its name.
    pub async fn read_again(&self) -> Result<Option<Self>, Failure> {
        let found = Self::find(&self.client, &self.namespace, &self.name).await?;
        Ok(found.filter(|found| found.object.metadata.uid == self.object.metadata.uid))
    }

    pub fn new(client: &Client, object: DynamicObject) -> Self {
        let status = EtcdClusterStatus::deserialize(&object.data["status"]).unwrap_or_default();
        Self {
            client: client.clone(),
            namespace: object.namespace().unwrap_or_default(),
            name: object.name_any(),
            current: status.observed_generation == object.metadata.generation,
            object,
            status,
        }
    }

    pub fn is_paused(&self) -> bool {
        self.object.data["spec"]["paused"] == true
    }

    /// The operator that runs this cluster, if it is running.
    pub async fn operator(&self) -> Result<Operator, NoOperator> {
        Operator::find(&self.client, self.status.operator.as_deref()).await
    }

    /// The decision log as JSON Lines, oldest first.
    pub async fn log(&self) -> Result<String> {
        let log = async { self.ask(&self.operator().await?, "decisions").await };
        log.await.context("read the decision log")
    }

    pub async fn records(&self) -> Result<Vec<Record>> {
        parse_records(&self.log().await?)
    }

    /// What the policies decide about the cluster as it is now, as JSON Lines. The operator acts on none of it.
    pub async fn present_log(&self) -> Result<String> {
        let is_unknown_path = |declined: &Declined| declined.status == hyper::StatusCode::NOT_FOUND;
        let log = async {
            match self.ask(&self.operator().await?, "decisions/now").await {
                Err(error) if error.downcast_ref().is_some_and(is_unknown_path) => {
                    bail!("the operator is older than this command, and only has its decision log: upgrade it")
                }
                answer => answer,
            }
        };
        log.await.context("ask the policies now")
    }

    /// In the order of the hooks. Whatever state the cluster is in, each chooser but adoption has one.
    pub async fn present_records(&self) -> Result<Vec<Record>> {
        parse_records(&self.present_log().await?)
    }

    /// What the operator saw in its last pass.
    pub async fn view(&self, operator: &Operator) -> Result<View> {
        Ok(serde_json::from_str(&self.ask(operator, "snapshot").await?)?)
    }

    async fn ask(&self, operator: &Operator, what: &str) -> Result<String> {
        operator.ask(&format!("{}/{}/{what}", self.namespace, self.name), None).await
    }
}

fn parse_records(log: &str) -> Result<Vec<Record>> {
    log.lines().map(|line| Record::parse(line).map_err(|why| anyhow!("read a decision: {why}"))).collect()
}
