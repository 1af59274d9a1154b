//! Running the agent in a Pod, which reaches volumes, workload identities and stores that this machine cannot.
//!
//! The Pod is deleted however the wait for it ends.

use super::for_a_command;
use super::subject::Subject;
use crate::cluster::failure::{describe, is_not_found, may_pass};
use crate::cluster::shown;
use crate::output::note;
use crate::waiting::{Narrator, Waiter};
use anyhow::{Context, Result, anyhow, bail};
use k8s_openapi::api::core::v1::{Namespace, Pod};
use kube::api::{DeleteParams, ListParams, LogParams, PostParams};
use kube::{Api, Client, ResourceExt};
use quorate_api::EtcdCluster;
use quorate_api::agent::{Restoration, Task};
use quorate_api::location::Location;
use quorate_core::model::{AgentOrder, Metadata, Names, PodDefaults, Progress, Spec, Template, keys};
use quorate_manifests::{API_VERSION, read, render};
use quorate_operator::kubernetes::{dynamic, timely};
use serde::de::DeserializeOwned;
use serde_json::json;
use std::time::{Duration, Instant};

/// When to say why a Pod has not started, and when to give up on it.
const SLOW_START: Duration = Duration::from_secs(10);
const LONGEST_START: Duration = Duration::from_secs(300);
pub const OPERATOR_PODS: &str = "app.kubernetes.io/name=quorate";

/// What the Pods of one command are made from.
pub struct Pods {
    pub client: Client,
    pub names: Names,
    pub image: String,
    pub template: Template,
    /// The operator has recorded the template, with the defaults that the namespace needs.
    pub has_defaults: bool,
    pub spec: Spec,
    /// The EtcdCluster, so that a Pod does not outlive it even if this command is killed.
    pub owner: Option<serde_json::Value>,
}

/// What a Pod that has succeeded leaves.
pub struct Finished {
    report: String,
    log: String,
}

impl Pods {
    pub fn of(subject: &Subject, image: Option<String>) -> Result<Self> {
        let no_image = || format!("the status of {} names no agent image: pass --agent-image", subject.name);
        let uid = subject.cluster.uid();
        Ok(Self {
            client: subject.client.clone(),
            names: subject.cluster.names.clone(),
            image: image.or(subject.status.agent_image.clone()).with_context(no_image)?,
            template: subject.template()?,
            has_defaults: subject.cluster.ledger.is_some(),
            spec: subject.cluster.spec.clone(),
            owner: Some(json!({"apiVersion": API_VERSION, "kind": "EtcdCluster", "name": subject.name, "uid": uid})),
        })
    }

    /// `store` is the location that the task reads.
    pub async fn run(&self, task: &Task, store: &Location, waiter: &Waiter) -> Result<Finished> {
        let pod = render::task_pod(&self.names, &self.order(Some(store)).await, task)?;
        let prints_its_result = matches!(task, Task::List { .. } | Task::RestoreKeys { .. });
        self.run_pod(&pod, prints_its_result, waiter).await
    }

    /// Restores into scratch space, with etcd's own tool.
    pub async fn rehearse(&self, restoration: &Restoration, waiter: &Waiter) -> Result<Finished> {
        let order = self.order(Some(restoration.source.location())).await;
        self.run_pod(&render::rehearsal_pod(&order, restoration)?, false, waiter).await
    }

    pub fn api(&self) -> Api<Pod> {
        Api::namespaced(self.client.clone(), &self.names.namespace)
    }

    pub async fn order(&self, store: Option<&Location>) -> AgentOrder {
        let mut metadata = Metadata { other_owners: self.owner.iter().cloned().collect(), ..Metadata::default() };
        if let Ok(wanted) = &self.spec.wanted {
            // An adopted cluster's labels are its source's, by which other Services may find its members.
            if !self.spec.takes_over {
                metadata.labels = wanted.labels.clone();
            }
            metadata.annotations = wanted.annotations.clone();
        }
        // The labels of the operator's agent Pods, so that a network policy that admits those admits this one.
        metadata.labels.insert("app.kubernetes.io/name".into(), "quorate-agent".into());
        if self.owner.is_some() {
            metadata.labels.insert(keys::CLUSTER.into(), self.names.cluster.clone());
        }
        let name = format!("{}-task-{:08x}", self.names.cluster, fastrand::u32(..));
        let mut order = AgentOrder::new(name, metadata, self.image.clone(), self.template().await, &self.spec);
        if let Some(store) = store {
            order.beside_shipper = self.shipper_mounts(store).await;
        }
        order
    }

    async fn template(&self) -> Template {
        let mut template = self.template.clone();
        // Someone who may not read the namespace gets the usual user, and the refusal then says what to set.
        if !self.has_defaults
            && let Ok(namespace) = timely(Api::<Namespace>::all(self.client.clone()).get(&self.names.namespace)).await
        {
            let assigned_user = read::assigned_user(namespace.annotations());
            template.defaults = PodDefaults::new(&template, assigned_user, namespace.labels());
        }
        template
    }

    /// Most volumes can be mounted on only one node at a time.
    async fn shipper_mounts(&self, store: &Location) -> bool {
        let Some(pvc) = &store.pvc else { return false };
        let Ok(shipper) = timely(self.api().get(&self.names.shipper_pod())).await else { return false };
        let volumes = shipper.spec.iter().flat_map(|spec| spec.volumes.iter().flatten());
        let mut claims = volumes.filter_map(|volume| volume.persistent_volume_claim.as_ref());
        let is_running = read::agent_pod(&shipper).progress == Progress::Running;
        is_running && claims.any(|claim| claim.claim_name == pvc.claim_name)
    }

    async fn run_pod(&self, pod: &Pod, wants_log: bool, waiter: &Waiter) -> Result<Finished> {
        let name = pod.name_any();
        waiter.go_on().await?;
        if let Err(error) = timely(self.api().create(&PostParams::default(), pod)).await {
            if may_pass(&error) {
                self.delete(&name).await;
            }
            let mut refusal = read::with_advice(describe(&error));
            let has_no_spec_to_go_by = self.spec.wanted.is_err() && self.owner.is_none();
            if has_no_spec_to_go_by && !may_pass(&error) {
                refusal += ". For the Pod to have a user, limits or labels, pass -f with an EtcdCluster that sets them";
            }
            bail!("create the Pod {name}: {}", shown(&refusal));
        }
        let finished = self.until_finished(pod, wants_log, waiter).await;
        self.delete(&name).await;
        finished
    }

    async fn until_finished(&self, pod: &Pod, wants_log: bool, waiter: &Waiter) -> Result<Finished> {
        let name = pod.name_any();
        let created = Instant::now();
        let mut narrator = Narrator::default();
        let outcome = |pod: &Pod| match read::agent_pod(pod).progress {
            Progress::Done(report) => Ok(Some(report)),
            Progress::Failed(why) => bail!(for_a_command(&why)),
            Progress::Running => Ok(None),
            Progress::Waiting(why) => {
                let message = format!("the Pod {name} has not started: {}", shown(&why));
                if created.elapsed() > LONGEST_START {
                    bail!(message);
                }
                if created.elapsed() > SLOW_START {
                    narrator.say(message);
                }
                Ok(None)
            }
        };
        let report = waiter.poll(&self.api(), &name, outcome).await?;
        if !wants_log {
            return Ok(Finished { report, log: String::new() });
        }
        // A webhook may have added other containers.
        let container = pod.spec.as_ref().and_then(|spec| spec.containers.first()).map(|agent| agent.name.clone());
        let log = timely(self.api().logs(&name, &LogParams { container, ..LogParams::default() })).await;
        let log = log.map_err(|error| anyhow!("read the log of the Pod {name}: {}", describe(&error)))?;
        Ok(Finished { report, log })
    }

    pub async fn delete(&self, name: &str) {
        match timely(self.api().delete(name, &DeleteParams::default())).await {
            Ok(_) => {}
            Err(error) if is_not_found(&error) => {}
            Err(error) => note(format!("note: delete the Pod {name} yourself: {}", describe(&error))),
        }
    }
}

impl Finished {
    pub fn report<T: DeserializeOwned>(&self) -> Result<T> {
        serde_json::from_str(&self.report).context("read the agent's report: is its image of this command's release?")
    }

    /// The log has the agent's notes among them.
    pub fn printed<T: DeserializeOwned>(&self) -> Vec<T> {
        self.log.lines().filter_map(|line| serde_json::from_str(line).ok()).collect()
    }
}

/// For a namespace that may have no cluster. The user may well have no right to look in some of these places.
pub async fn find_image(client: &Client) -> Result<String> {
    for namespace in [Some(client.default_namespace()), None] {
        let clusters = timely(dynamic::<EtcdCluster>(client, namespace).list(&ListParams::default())).await;
        let mut clusters = clusters.iter().flatten();
        if let Some(image) = clusters.find_map(|cluster| cluster.data["status"]["agentImage"].as_str()) {
            return Ok(image.into());
        }
    }
    let operators = timely(Api::<Pod>::all(client.clone()).list(&ListParams::default().labels(OPERATOR_PODS))).await;
    let containers = operators.iter().flatten().flat_map(|pod| &pod.spec).flat_map(|spec| &spec.containers);
    let mut arguments = containers.flat_map(|container| container.args.iter().flatten());
    let image = arguments.find_map(|argument| argument.strip_prefix("--agent-image="));
    image.map(String::from).context("no EtcdCluster or operator names the agent's image: pass --agent-image")
}
