//! The operator that has run the clusters until now.
//!
//! After an adoption it must stay stopped: if GitOps brought a cluster's old resource back, it would take that
//! cluster's Services, and the members would lose their names.

use super::describe_write;
use super::rights::Rights;
use crate::cluster::failure::describe;
use crate::output::note;
use anyhow::{Result, anyhow, bail, ensure};
use k8s_openapi::api::{apps::v1::Deployment, core::v1::Pod};
use kube::api::{ListParams, Patch, PatchParams};
use kube::{Api, Client, ResourceExt};
use quorate_api::cluster::SourceKind;
use quorate_core::model::keys;
use quorate_operator::kubernetes::timely;
use serde_json::json;
use std::time::Duration;

const POLL_INTERVAL: Duration = Duration::from_millis(300);

pub struct Predecessor {
    client: Client,
    namespace: String,
    name: String,
}

impl Predecessor {
    /// There need be none when no cluster is left to begin with.
    pub async fn find(client: &Client, kind: SourceKind, named: Option<&str>, required: bool) -> Result<Option<Self>> {
        let mut deployments = deployments(client).await?;
        match named {
            Some(named) => deployments.retain(|deployment| Self::new(client, deployment).to_string() == named),
            None => keep_operators_of(kind, &Rights::read(client).await?, &mut deployments),
        }
        let mut found: Vec<_> = deployments.iter().map(|deployment| Self::new(client, deployment)).collect();
        if let [.., other, one] = &found[..] {
            bail!("both {one} and {other} look like the old operator: choose with --legacy-operator");
        }
        if found.is_empty() {
            if let Some(named) = named {
                bail!("there is no Deployment {named}: give it as NAMESPACE/NAME");
            }
            ensure!(!required, "found no Deployment of the old operator: name it with --legacy-operator");
        }
        Ok(found.pop())
    }

    /// Those that a run has stopped, and has neither restored nor dismissed.
    pub async fn stopped(client: &Client) -> Result<Vec<Self>> {
        let deployments = deployments(client).await?;
        let stopped = deployments.iter().filter(|deployment| is_stopped(deployment));
        Ok(stopped.map(|deployment| Self::new(client, deployment)).collect())
    }

    fn new(client: &Client, deployment: &Deployment) -> Self {
        Self {
            client: client.clone(),
            namespace: deployment.namespace().unwrap_or_default(),
            name: deployment.name_any(),
        }
    }

    /// Its replicas are recorded in the write that sets them to zero, so no crash can lose them.
    pub async fn scale_to_zero(&self) -> Result<()> {
        let deployment = self.get().await?;
        let replicas = deployment.spec.as_ref().and_then(|spec| spec.replicas).unwrap_or(1);
        if replicas == 0 {
            return Ok(());
        }
        let recorded_earlier = deployment.annotations().get(keys::REPLICAS_BEFORE).cloned();
        self.scale(0, Some(recorded_earlier.unwrap_or(replicas.to_string()))).await
    }

    pub async fn until_stopped(&self) -> Result<()> {
        let spec = self.get().await?.spec.unwrap_or_default();
        let pods = Api::<Pod>::namespaced(self.client.clone(), &self.namespace);
        let by_selector = ListParams::default().labels_from(&spec.selector.try_into()?);
        while !timely(pods.list_metadata(&by_selector)).await?.items.is_empty() {
            tokio::time::sleep(POLL_INTERVAL).await;
        }
        Ok(())
    }

    /// False if no run has stopped it.
    pub async fn restore(&self) -> Result<bool> {
        let deployment = self.get().await?;
        let before = deployment.annotations().get(keys::REPLICAS_BEFORE).and_then(|count| count.parse().ok());
        let Some(replicas) = before else { return Ok(false) };
        note(format!("starting the operator {self} again"));
        self.scale(replicas, None).await?;
        Ok(true)
    }

    /// Forgets its replicas, so that not even `--abort` starts it again.
    pub async fn dismiss(&self) -> Result<()> {
        note(format!("the operator {self} stays at zero: uninstall it, and keep GitOps from scaling it up"));
        if !is_stopped(&self.get().await?) {
            return Ok(());
        }
        let forget = Patch::Merge(json!({"metadata": {"annotations": {keys::REPLICAS_BEFORE: null}}}));
        match timely(self.api().patch(&self.name, &PatchParams::default(), &forget)).await {
            Ok(_) => Ok(()),
            Err(error) => bail!(
                "the clusters are adopted, but {self} keeps its annotation {}: {}. Run the same command again",
                keys::REPLICAS_BEFORE,
                describe(&error)
            ),
        }
    }

    fn api(&self) -> Api<Deployment> {
        Api::namespaced(self.client.clone(), &self.namespace)
    }

    async fn get(&self) -> Result<Deployment> {
        timely(self.api().get(&self.name)).await.map_err(|error| anyhow!("read {self}: {}", describe(&error)))
    }

    async fn scale(&self, replicas: i32, before: Option<String>) -> Result<()> {
        let annotations = json!({keys::REPLICAS_BEFORE: before});
        let change = Patch::Merge(json!({"metadata": {"annotations": annotations}, "spec": {"replicas": replicas}}));
        let patched = timely(self.api().patch(&self.name, &PatchParams::default(), &change)).await;
        patched.map(drop).map_err(|error| anyhow!("scale {self}: {}", describe_write(&error)))
    }
}

async fn deployments(client: &Client) -> Result<Vec<Deployment>> {
    let all = timely(Api::<Deployment>::all(client.clone()).list(&ListParams::default())).await;
    Ok(all.map_err(|error| anyhow!("look for the old operator: {}", describe(&error)))?.items)
}

/// Rights tell the two operators apart, which their images do not. Those count only if no role names the kind, as
/// when an operator runs as cluster-admin.
fn keep_operators_of(kind: SourceKind, rights: &Rights, deployments: &mut Vec<Deployment>) {
    if deployments.iter().any(|deployment| rights.let_it_run(deployment, kind)) {
        return deployments.retain(|deployment| rights.let_it_run(deployment, kind));
    }
    let other_kind = if kind == SourceKind::Legacy { SourceKind::Cozystack } else { SourceKind::Legacy };
    deployments.retain(|deployment| {
        let could_be_it = runs_old_image(deployment) || is_stopped(deployment);
        could_be_it && !rights.let_it_run(deployment, other_kind)
    });
}

fn runs_old_image(deployment: &Deployment) -> bool {
    let pod = deployment.spec.as_ref().and_then(|spec| spec.template.spec.as_ref());
    let mut images = pod.iter().flat_map(|pod| &pod.containers).filter_map(|container| container.image.as_deref());
    images.any(|image| image.contains("aenix-io/etcd-operator") || image.contains("cozystack/etcd-operator"))
}

fn is_stopped(deployment: &Deployment) -> bool {
    deployment.annotations().contains_key(keys::REPLICAS_BEFORE)
}

impl std::fmt::Display for Predecessor {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{}/{}", self.namespace, self.name)
    }
}
