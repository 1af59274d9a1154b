//! From a source's objects and etcd's answers to the manifest of the cluster that adopts it, and the planner's survey.

use super::inventory::Inventory;
use super::losses::losses;
use super::members::{self, Answers};
use super::process::Process;
use super::takeover::{self, Takeover};
use super::{cert_manager, claims, credentials, notes, pod_settings, released, settings};
use crate::release::Remembered;
use crate::{API_VERSION, read};
use anyhow::{Result, anyhow};
use k8s_openapi::api::core::v1::Pod;
use kube::ResourceExt;
use quorate_api::cluster::{AdoptionSource, EtcdClusterSpec};
use quorate_core::model::{EtcdId, Member, Names, Source, SourceReference, Survey};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

const NO_WILDCARD: &str =
    "the peer certificate has no wildcard, so no member can be added or replaced: move to tls.peer.managed";

const NO_SERVER_WILDCARD: &str = "the server certificate lists each member, so no member can be added or replaced: issue \
    one with a wildcard, or move to tls.client.managed";

/// What `quorate adopt` asks the operator.
#[derive(Serialize, Deserialize)]
pub struct Question {
    pub source: AdoptionSource,
    /// Fields of the spec to set otherwise than the survey would.
    pub changes: Value,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Findings {
    /// The EtcdCluster that keeps the source as it is.
    pub manifest: Value,
    pub taken_over: Vec<String>,
    pub deleted: Vec<String>,
    pub not_carried_over: Vec<String>,
    /// What the survey has assumed, and what will differ from the source. An older operator gives none.
    #[serde(default)]
    pub notes: Vec<String>,
}

/// A source as far as Kubernetes describes it. That is enough to dial its members.
pub struct Surveying<'a> {
    inventory: &'a Inventory,
    processes: Vec<Process<'a>>,
    described: Value,
    spec: EtcdClusterSpec,
    /// None unless the source was released.
    remembered: Option<Remembered>,
}

/// A source that can be adopted.
pub struct Surveyed {
    pub findings: Findings,
    /// The spec that the members run.
    spec: EtcdClusterSpec,
    cluster_id: EtcdId,
    members: Vec<Member>,
    next_number: u32,
    source: Source,
    earlier_names: Vec<String>,
}

impl<'a> Surveying<'a> {
    /// `changes` is a merge patch of the spec. Only its `tls` and `auth` count here.
    pub fn begin(inventory: &'a Inventory, changes: &Value) -> Result<Self> {
        let mut processes = Vec::new();
        for pod in &inventory.pods {
            processes.push(Process::read(pod, &inventory.config_maps, &inventory.secret_keys)?);
        }
        let remembered = Remembered::of(&inventory.source);
        if remembered.is_some() {
            processes.iter_mut().for_each(released::forget_own_flags);
        }
        let mut described = settings::describe(inventory, &processes, changes)?;
        cert_manager::keep_issuers(&mut described, &inventory.source, changes);
        if let Some(remembered) = &remembered {
            released::restore_settings(&mut described, remembered, &inventory.named.name);
        }
        let spec = credentials::with_credentials(&mut described, changes)?;
        Ok(Self { inventory, processes, described, spec, remembered })
    }

    /// Whether `quorate release` has made the source.
    pub fn was_released(&self) -> bool {
        self.remembered.is_some()
    }

    /// It names the credentials to dial with. Its version is empty.
    pub fn spec(&self) -> &EtcdClusterSpec {
        &self.spec
    }

    /// The Pods to dial.
    pub fn pods(&self) -> &'a [Pod] {
        &self.inventory.pods
    }

    /// `admits_peer` says whether the peer certificate, if there is one, is valid for a host.
    pub fn finish(self, names: &Names, answers: &Answers, admits_peer: impl Fn(&str) -> bool) -> Result<Surveyed> {
        let Self { inventory, processes, mut described, spec, remembered } = self;
        let members = members::check(&processes, answers, &admits_peer)?;
        let Takeover { source, taken_over } = takeover::settle(inventory, names, &members.domain, &processes)?;
        described["version"] = json!(members.records.first().and_then(|member| member.version));
        described["bootstrap"] = json!({"adopt": inventory.named});
        cert_manager::keep_names(&mut described, notes::extra_names(inventory, names, &members.domain, answers));

        let mut losses = losses(&processes[0]);
        losses.extend(claims::losses(inventory, &processes[0]));
        let mut notes = notes::notes(inventory, &spec, names, &members.domain, answers);
        if remembered.as_ref().is_some_and(|remembered| !remembered.auth.is_null()) {
            notes.push(released::USERS_COME_FIRST.into());
        }
        let pod = pod_settings::carry(inventory, &processes[0]);
        losses.extend(pod.losses);
        match with_pod_template(&described, pod.template) {
            Ok(whole) => {
                described = whole;
                notes.extend(pod.notes);
            }
            Err(why) => {
                losses.insert(format!("its sidecars and its other Pod settings, since {why}"));
            }
        }
        if !members.can_grow {
            losses.insert(NO_WILDCARD.into());
        }
        if !answers.server_names.is_empty() && !admits_new_member(answers, names, &members.domain) {
            losses.insert(NO_SERVER_WILDCARD.into());
        }
        let findings = Findings {
            manifest: json!({
                "apiVersion": API_VERSION,
                "kind": "EtcdCluster",
                "metadata": {"name": names.cluster, "namespace": names.namespace, "labels": inventory.labels()},
                "spec": described,
            }),
            taken_over,
            deleted: source.to_delete.iter().map(in_words).collect(),
            not_carried_over: losses.into_iter().collect(),
            notes,
        };
        Ok(Surveyed {
            findings,
            spec: serde_json::from_value(described)?,
            cluster_id: members.cluster_id,
            members: members.records,
            next_number: inventory.next_number(names),
            source,
            earlier_names: remembered.unwrap_or_default().names,
        })
    }
}

/// Fails if the operator would refuse that template, which must not keep the source from being adopted.
fn with_pod_template(described: &Value, template: Value) -> Result<Value, String> {
    let mut whole = described.clone();
    if !template.is_null() {
        whole["podTemplate"] = template;
        read::wanted(&EtcdClusterSpec::deserialize(&whole).map_err(|error| error.to_string())?)?;
    }
    Ok(whole)
}

/// Whether the server certificate has a name by which the operator could dial a member yet to come.
fn admits_new_member(answers: &Answers, names: &Names, domain: &str) -> bool {
    let usable = [names.service_host(), format!("*.{domain}")];
    // Either may go on with the Kubernetes cluster's domain.
    answers.server_names.iter().any(|name| usable.iter().any(|start| name.starts_with(start)))
}

fn in_words(object: &SourceReference) -> String {
    format!("{} {} ({})", object.kind, object.name, object.api_version)
}

/// The name in DNS that the server certificate of a source's Pod should be valid for.
pub fn pod_host(names: &Names, pod: &Pod) -> String {
    let subdomain = pod.spec.as_ref().and_then(|spec| spec.subdomain.as_deref()).unwrap_or_default();
    format!("{}.{subdomain}.{}.svc", pod.name_any(), names.namespace)
}

impl Surveyed {
    /// For a manifest that has no `podTemplate`, as those that release 0.1 printed do not. The Pods that run are then
    /// not held to differ from it, since an adoption restarts nothing.
    pub fn ignore_pod_template(&mut self) {
        self.spec.pod_template = None;
    }

    pub fn into_survey(self) -> Result<Survey> {
        Ok(Survey {
            running: read::wanted(&self.spec).map_err(|why| anyhow!(why))?,
            cluster_id: self.cluster_id,
            next: self.next_number,
            members: self.members,
            source: self.source,
            earlier_names: self.earlier_names,
        })
    }
}
